//! `libcuda.so` and `libcuda.so.1` as two copies of the driver, as on WSL.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;
use std::process::Command;

use launch_tests::scratch::workspace_cargo;

/// The program is `tests/linked`. It is built for the oldest CUDA that cudarc knows, whose `CUresult` lacks newer codes.
#[test]
fn a_program_that_links_the_driver_loads_no_second_copy() {
    let toolkit = Path::new(env!("CARGO_TARGET_TMPDIR")).join("linked");
    let lib = toolkit.join("lib");
    fs::create_dir_all(&lib).unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/stand-in/src/lib.rs");
    let flags = ["--edition=2024", "--crate-type=cdylib", "-Clink-arg=-Wl,-soname,libcuda.so.1", "-o"];
    assert!(Command::new("rustc").arg(source).args(flags).arg(lib.join("libcuda.so.1")).status().unwrap().success());
    for copy in ["libcuda.so", "libnvrtc.so"] {
        fs::copy(lib.join("libcuda.so.1"), lib.join(copy)).unwrap();
    }

    let mut cargo = workspace_cargo(env!("CARGO_TARGET_TMPDIR"));
    cargo.args(["run", "--package=launch-linked", "--features=cudarc/cuda-11040,cudarc/dynamic-linking"]);
    cargo.env("CUDA_HOME", toolkit).env("LIBRARY_PATH", &lib).env("LD_LIBRARY_PATH", &lib);
    let output = cargo.output().unwrap();
    let maps = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(maps.contains("libcuda.so.1\n") && !maps.contains("libcuda.so\n"), "{maps}");
}
