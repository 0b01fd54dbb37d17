//! What launch sites and `kernels!` add to `cargo check`, and the crates to a clean build.

use std::process::Command;
use std::time::Instant;

use launch_tests::race::race;
use launch_tests::scratch::{Scratch, repeated_ptx};

const FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/build_time");

fn seconds(command: &mut Command) -> f64 {
    let start = Instant::now();
    assert!(command.env("CARGO_INCREMENTAL", "0").status().unwrap().success());
    start.elapsed().as_secs_f64()
}

fn check(scratch: &Scratch, source: &str) -> f64 {
    seconds(scratch.write("src/lib.rs", source).cargo().arg("check"))
}

/// `count` functions with `body`, in which `SIZE` is replaced by a different `size` each time.
fn sites(count: usize, body: &str, size: fn(usize) -> String) -> String {
    let mut source = String::from("#![allow(unused)]\nuse launch_runtime::{cudarc::driver::*, launch};\n");
    for at in 0..count {
        let parameters = "f: &CudaFunction, s: &CudaStream, y: &mut CudaSlice<f32>, x: &CudaSlice<f32>, n: usize";
        let body = body.replace("SIZE", &size(at));
        source += &format!("const BLOCK_{at}: u32 = {};\npub fn site_{at}({parameters}) {{ {body} }}\n", 1 + at % 1024);
    }
    source
}

fn per_site(scratch: &Scratch) {
    const OURS: &str = "_ = unsafe { launch!(f, stream = s, elements = n, block = SIZE, target = sm_75.., args = (y, x, x, 2f32, n)) };";
    let literal = |at: usize| (1 + at % 1024).to_string();
    for (count, rounds) in [(200, 21), (2000, 5)] {
        let sources =
            [sites(count, "", literal), sites(count, OURS, literal), sites(count, OURS, |at| format!("BLOCK_{at}"))];
        let [empty, literals, consts] = race(rounds, |contender| check(scratch, &sources[contender]));
        let added = |ours: f64, empty: f64| (ours - empty) * 1e3 / count as f64;
        let (literals, consts) = (literals.against(&empty, added), consts.against(&empty, added));
        println!("{count} sites, ms each: literals {literals}, named consts {consts}");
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

fn clean_build() {
    let others = "cudarc = { version = \"0.19\", features = [\"cuda-13000\"] }\n\
                  [build-dependencies]\nsyn = { version = \"3\", features = [\"full\"] }\n";
    let crates = ["without", "with"].map(|name| Scratch::new(&format!("{FOLDER}/{name}"), name));
    for (scratch, keeps_ours) in crates.iter().zip([false, true]) {
        let manifest = std::fs::read_to_string(scratch.path().join("Cargo.toml")).unwrap();
        let kept = manifest.lines().filter(|line| keeps_ours || !line.starts_with("launch-runtime"));
        scratch.write("Cargo.toml", &(kept.map(|line| format!("{line}\n")).collect::<String>() + others));
        scratch.write("src/lib.rs", "").write("build.rs", "fn main() {}");
    }
    let [without, with] = race(5, |contender| {
        seconds(crates[contender].cargo().arg("clean"));
        seconds(crates[contender].cargo().arg("build"))
    });
    println!(
        "clean build, s: {:.1} without, added {}",
        without.median(),
        with.against(&without, |with, without| with - without)
    );
}

fn main() {
    let scratch = Scratch::new(FOLDER, "sites");
    per_site(&scratch);
    large_module(&scratch);
    clean_build();
}
