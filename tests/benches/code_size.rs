//! The bytes of machine code that one launch site adds in a release build. It needs `nm`.

use std::process::Command;

use launch_tests::scratch::Scratch;

const SOURCE: &str = r#"
use launch_runtime::{cudarc::driver::*, launch, launch_config};
type Buffer = CudaSlice<f32>;

#[unsafe(no_mangle)]
pub fn site_builder(f: &CudaFunction, s: &CudaStream, y: &mut Buffer, a: &Buffer, b: &Buffer, n: usize) -> Result<(), DriverError> {
    let config = LaunchConfig { grid_dim: (n.div_ceil(256) as u32, 1, 1), block_dim: (256, 1, 1), shared_mem_bytes: 0 };
    unsafe { s.launch_builder(f).arg(y).arg(a).arg(b).arg(&2f32).arg(&n).launch(config) }.map(drop)
}

#[unsafe(no_mangle)]
pub fn site_launch(f: &CudaFunction, s: &CudaStream, y: &mut Buffer, a: &Buffer, b: &Buffer, n: usize) -> Result<(), launch_runtime::LaunchError> {
    unsafe { launch!(f, stream = s, elements = n, block = 256, target = sm_75.., args = (y, a, b, 2f32, n)) }.map(drop)
}

#[unsafe(no_mangle)]
pub fn site_constant_config() -> Option<LaunchConfig> {
    const TILE: usize = 16;
    launch_config!(grid = (300, 300), block = (TILE, TILE), target = sm_35..).ok()
}
"#;

fn main() {
    let scratch = Scratch::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/code_size"), "sites");
    let mut cargo = scratch.write("src/lib.rs", SOURCE).cargo();
    assert!(
        cargo
            .args(["rustc", "--release", "--", "--emit=obj=sites.o,asm=sites.s", "-Ccodegen-units=1"])
            .status()
            .unwrap()
            .success()
    );
    let symbols = Command::new("nm")
        .args(["--print-size", "--radix=d", "--demangle"])
        .arg(scratch.path().join("sites.o"))
        .output()
        .unwrap();
    let mut shared = 0;
    for line in String::from_utf8_lossy(&symbols.stdout).lines() {
        let [_, size, "T" | "t", name, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else { continue };
        let size: u64 = size.parse().unwrap();
        if name.starts_with("site_") {
            println!("{name}: {size} bytes");
        } else if line.contains("launch_runtime") {
            shared += size;
        }
    }
    println!("shared by all sites with these argument types: {shared} bytes");
    println!("assembly: {}", scratch.path().join("sites.s").display());
}
