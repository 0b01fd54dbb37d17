//! What launch sites and `kernels!` add to `cargo check`, and the crates to a clean build.
//! `-- sites`, `generic`, `module`, `linear` or `clean` runs one part.

use std::process::Command;
use std::time::Instant;

use launch_tests::race::race;
use launch_tests::scratch::{Scratch, repeated_ptx};

const FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/build_time");

/// The processor time of the finished children of this process, in seconds.
fn children_time() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").expect("this benchmark needs Linux");
    let fields: Vec<&str> = stat.rsplit_once(") ").unwrap().1.split(' ').collect();
    // `cutime` and `cstime`, in hundredths.
    fields[13..15].iter().map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}

fn run(command: &mut Command) {
    assert!(command.env("CARGO_INCREMENTAL", "0").status().unwrap().success());
}

fn seconds(command: &mut Command) -> f64 {
    let start = Instant::now();
    run(command);
    start.elapsed().as_secs_f64()
}

fn processor_time(scratch: &Scratch, source: &str, arguments: &[&str]) -> f64 {
    let before = children_time();
    run(scratch.write("src/lib.rs", source).cargo().args(arguments));
    children_time() - before
}

fn check(scratch: &Scratch, source: &str) -> f64 {
    processor_time(scratch, source, &["check"])
}

const OURS: &str =
    "unsafe { launch!(f, stream = s, elements = n, block = SIZE, target = sm_75.., args = (y, x, x, a, n)) }.is_ok()";
const BUILDER: &str = "let config = LaunchConfig { grid_dim: ((n as u32).div_ceil(SIZE), 1, 1), block_dim: (SIZE, 1, 1), shared_mem_bytes: 0 };
    unsafe { s.launch_builder(f).arg(y).arg(x).arg(x).arg(&a).arg(&n).launch(config) }.is_ok()";

/// `count` functions over `element` with `body`, in which `SIZE` is replaced by a different `size` each time.
fn sites(count: usize, element: &str, body: &str, size: fn(usize) -> String) -> String {
    let generics = if element == "T" { "<T: DeviceRepr>" } else { "" };
    let parameters = format!(
        "f: &CudaFunction, s: &CudaStream, y: &mut CudaSlice<{element}>, x: &CudaSlice<{element}>, a: {element}, n: usize"
    );
    let mut source = String::from("#![allow(warnings)]\nuse launch_runtime::{cudarc::driver::*, launch};\n");
    for at in 0..count {
        let body = body.replace("SIZE", &size(at));
        source += &format!(
            "const BLOCK_{at}: u32 = {};\npub fn site_{at}{generics}({parameters}) -> bool {{ {body} }}\n",
            literal(at)
        );
    }
    source
}

fn literal(at: usize) -> String {
    (1 + at % 1024).to_string()
}

fn named(at: usize) -> String {
    format!("BLOCK_{at}")
}

fn many_sites(scratch: &Scratch) {
    let sources = [(BUILDER, literal as fn(_) -> _), (OURS, literal), (OURS, named)]
        .map(|(body, size)| sites(1000, "f32", body, size));
    let [builder, literals, consts] = race(5, |contender| check(scratch, &sources[contender]));
    println!("cargo check of 1000 sites: the builder takes {:.2} s", builder.median());
    println!("  ratio with literals {}, with named consts {}", literals.over(&builder), consts.over(&builder));
}

fn generic_sites(scratch: &Scratch) {
    let types = "u8 i8 u16 i16 u32 i32 u64 i64 usize isize f32 f64".split(' ');
    let uses: String = types
        .map(|element| {
            let all: String = (0..30).map(|at| format!("site_{at}::<{element}>, ")).collect();
            let site = format!("fn(&CudaFunction, &CudaStream, &mut CudaSlice<{element}>, &CudaSlice<{element}>, {element}, usize) -> bool");
            format!("pub static OF_{element}: [{site}; 30] = [{all}];\n")
        })
        .collect();
    let sources = [BUILDER, OURS].map(|body| sites(30, "T", body, literal) + &uses);
    for arguments in [&["build"][..], &["build", "--release"]] {
        let [builder, ours] = race(7, |contender| processor_time(scratch, &sources[contender], arguments));
        let (command, time) = (arguments.join(" "), builder.median());
        println!(
            "cargo {command} of 30 sites over 12 types: the builder takes {time:.2} s, ratio {}",
            ours.over(&builder)
        );
    }
}

fn large_module(scratch: &Scratch) {
    let ptx = repeated_ptx(include_str!("../kernels/work.ptx"), 42);
    scratch.write("large.ptx", &ptx);
    let [empty, ours] = race(5, |contender| {
        check(scratch, ["", "launch_runtime::kernels!(pub mod large = \"large.ptx\");"][contender])
    });
    let kernels = ptx.matches(".entry").count();
    println!(
        "kernels! of {kernels} kernels and {} bytes, s: {}",
        ptx.len(),
        ours.against(&empty, |ours, empty| ours - empty)
    );
}

fn optimised_modules(scratch: &Scratch) {
    let source = "launch_runtime::kernels!(#[strict] pub mod many = \"many.ptx\");
        pub fn twice(kernels: &many::Kernels) { std::hint::black_box(kernels.clone()); }";
    let counts = [500, 1000, 2000, 4000];
    let laps: [_; 4] = race(3, |contender| {
        let kernel = |at| format!(".entry k{at}(.param .u64 y, .param .f32 a, .param .u32 n) {{ ret; }}\n");
        let kernels: String = (0..counts[contender]).map(kernel).collect();
        scratch.write("many.ptx", &format!(".version 8.0\n.target sm_75\n.address_size 64\n{kernels}"));
        processor_time(scratch, source, &["build", "--release"])
    });
    println!("cargo build --release of {counts:?} kernels, s: {:.1?}", laps.map(|laps| laps.median()));
}

fn clean_build() {
    let others = "cudarc = { version = \"0.19\", features = [\"cuda-13000\"] }\n\
                  [build-dependencies]\nsyn = { version = \"3\", features = [\"full\"] }\n";
    let crates = ["without", "default", "lean"].map(|name| {
        let scratch = Scratch::new(&format!("{FOLDER}/{name}"), name);
        let manifest = std::fs::read_to_string(scratch.path().join("Cargo.toml")).unwrap();
        let kept = manifest.lines().filter(|line| name != "without" || !line.starts_with("launch-runtime"));
        let features = if name == "lean" { "launch-runtime.default-features = false\n" } else { "" };
        scratch.write("Cargo.toml", &(kept.map(|line| format!("{line}\n")).collect::<String>() + features + others));
        scratch.write("src/lib.rs", "").write("build.rs", "fn main() {}");
        scratch
    });
    let [without, default, lean] = race(5, |contender| {
        seconds(crates[contender].cargo().arg("clean"));
        seconds(crates[contender].cargo().arg("build"))
    });
    println!("clean build: cudarc and syn take {:.1} s", without.median());
    println!("  ratio with default features {}, with none {}", default.over(&without), lean.over(&without));
}

fn main() {
    let scratch = Scratch::new(FOLDER, "sites");
    let parts: [(&str, &dyn Fn()); 5] = [
        ("sites", &|| many_sites(&scratch)),
        ("generic", &|| generic_sites(&scratch)),
        ("module", &|| large_module(&scratch)),
        ("linear", &|| optimised_modules(&scratch)),
        ("clean", &clean_build),
    ];
    let named: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    parts
        .iter()
        .filter(|(name, _)| named.is_empty() || named.iter().any(|word| word == name))
        .for_each(|(_, part)| part());
}
