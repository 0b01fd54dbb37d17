//! `libcuda.so` and `libcuda.so.1` as two copies of the driver, as on WSL.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::Command;

use launch_tests::scratch::Scratch;

const PROGRAM: &str = r#"fn main() {
    launch_runtime::gpu(0).unwrap();
    let context = launch_runtime::cudarc::driver::CudaContext::new(0).unwrap();
    let f = context.load_module(".entry k() { ret; }".into()).unwrap().load_function("k").unwrap();
    unsafe { launch_runtime::launch!(f, grid = 1, block = 1) }.unwrap();

    let ranked = ".entry k() .reqnctapercluster 8 .maxclusterrank 4 { ret; }";
    let f = context.load_module(ranked.into()).unwrap().load_function("k").unwrap();
    let error = unsafe { launch_runtime::launch!(f, grid = 8, block = 1) }.unwrap_err();
    assert!(error.to_string().contains("error 912"), "{error}");
    assert_eq!(error.into_driver_error().0, launch_runtime::cudarc::driver::sys::CUresult::CUDA_ERROR_UNKNOWN);
    print!("{}", std::fs::read_to_string("/proc/self/maps").unwrap());
}"#;

/// It is also the oldest version that cudarc builds for, whose `CUresult` lacks newer codes.
#[test]
fn a_program_that_links_the_driver_loads_no_second_copy() {
    let scratch = Scratch::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/linked"), "linked");
    let (manifest, lib) = (fs::read_to_string(scratch.path().join("Cargo.toml")).unwrap(), scratch.path().join("lib"));
    let cudarc =
        r#"cudarc = { version = "0.19", default-features = false, features = ["cuda-11040", "dynamic-linking"] }"#;
    scratch.write("Cargo.toml", &format!("{manifest}{cudarc}\n")).write("src/main.rs", PROGRAM);

    fs::create_dir_all(&lib).unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/stand-in/src/lib.rs");
    let flags = ["--edition=2024", "--crate-type=cdylib", "-Clink-arg=-Wl,-soname,libcuda.so.1", "-o"];
    assert!(Command::new("rustc").arg(source).args(flags).arg(lib.join("libcuda.so.1")).status().unwrap().success());
    for copy in ["libcuda.so", "libnvrtc.so"] {
        fs::copy(lib.join("libcuda.so.1"), lib.join(copy)).unwrap();
    }

    let mut cargo = scratch.cargo();
    cargo
        .arg("run")
        .env("CUDA_HOME", scratch.path())
        .env("LD_LIBRARY_PATH", &lib)
        .env("RUSTFLAGS", format!("-L{}", lib.display()));
    let output = cargo.output().unwrap();
    let maps = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(maps.contains("libcuda.so.1\n") && !maps.contains("libcuda.so\n"), "{maps}");
}
