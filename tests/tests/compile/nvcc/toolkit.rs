//! With the real nvcc on `PATH`: `cargo test --workspace --test compile -- --ignored`.

use std::process::Command;

use base64::Engine;
use launch_image::Image;

use crate::nvcc::project::{Project, fails, passes};

fn real(project: &Project) -> Command {
    let mut cargo = project.cargo("check");
    cargo.env("PATH", std::env::var_os("PATH").unwrap());
    cargo
}

const KERNEL: &str = r#"
    #include <cuda_fp16.h>
    #include <cuda/std/cstdint>
    #include "threads.cuh"
    #include "für alle.cuh"
    #if __CUDA_ARCH__ >= 900
    #include "hopper.cuh"
    #endif
    __device__ float result;
    extern "C" __global__ void __launch_bounds__(THREADS) k() { result = twice(__half2float(__half(result))); }"#;

fn project(name: &str) -> Project {
    let project = Project::new(name);
    project.write("src/k.cu", KERNEL).write("src/hopper.cuh", "");
    project.write("include/für alle.cuh", "__device__ inline float twice(float x) { return 2 * x + 1; }\n");
    project
}

fn saved_sources(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| Some(line.strip_prefix("source ")?.split_once(' ')?.1)).collect()
}

#[test]
#[ignore = "needs nvcc"]
fn ptx_follows_its_headers_and_holds_no_path() {
    let project = project("real_ptx");
    passes(real(project.write_call(r#"#[nvcc(flags("-Iinclude"))]"#, 128)).env("LAUNCH_KERNELS", "save"));
    let text = project.read(&project.saved()[0]);
    assert_eq!(saved_sources(&text), ["src/k.cu", "include/für alle.cuh", "src/threads.cuh"]);
    assert!(
        text.contains(".loc") && text.contains(r#""include/f\303\274r alle.cuh""#) && !text.contains("\"/"),
        "{text}"
    );
    fails(&mut real(project.write("src/threads.cuh", "#define THREADS 64\n")), "allows 64 per block");
    fails(&mut real(project.write("src/threads.cuh", "#define THREADS 64\nint x = y;\n")), "src/threads.cuh(2): error");
    fails(&mut real(project.write("src/k.cu", "int no_kernel;")), "`src/k.cu`: in nvcc's output: line ");
}

#[test]
#[ignore = "needs nvcc"]
fn a_fatbin_has_a_cubin_and_ptx_for_each_target_and_holds_no_path() {
    for (targets, contents) in [
        ("sm_90a, sm_80", "cubins for sm_80, sm_90a and PTX for compute_80, compute_90a"),
        ("sm_90", "a cubin for sm_90 and PTX for compute_90"),
    ] {
        let project = project("real_fatbin");
        let attribute = format!(r#"#[nvcc(target({targets}), flags("-Iinclude", "-Xfatbin=--compress=false"))]"#);
        passes(real(project.write_call(&attribute, 128)).env("LAUNCH_KERNELS", "save"));
        passes(&mut project.cargo("check"));

        let text = project.read(&project.saved()[0]);
        assert_eq!(saved_sources(&text), ["src/k.cu", "include/für alle.cuh", "src/hopper.cuh", "src/threads.cuh"]);
        let encoded = String::from_iter(text.lines().skip_while(|line| !line.starts_with("fatbin ")).skip(1));
        let fatbin = base64::engine::general_purpose::STANDARD.decode(encoded).unwrap();
        assert_eq!(Image::read(&fatbin).unwrap().contents(), contents);
        let strings = String::from_utf8_lossy(&fatbin);
        assert!(strings.contains("src/k.cu"));
        for path in ["real_fatbin", "launch-kernels", "/bin/"] {
            assert!(!strings.contains(path), "{path}");
        }
    }
}

#[test]
#[ignore = "needs nvcc"]
fn each_kind_of_value_reaches_the_source_as_written() {
    let project = Project::new("real_values");
    let source = r#"
        static_assert(N == 4000000000 && 1 - LOW == 4 && YES && sizeof(T) == 8, "integers and names");
        static_assert(sizeof(HALF) == 4 && HALF == 0.5 && TWO / 4 == 0.5 && sizeof(TINY) == 8 && TINY < 0, "floats");
        constexpr int list[] = {LIST};
        static_assert(sizeof(list) == 12 && sizeof(TEXT) == sizeof("$HOME `id` \\"), "text");
        #ifdef SWITCH
        extern "C" __global__ void k() { int unused; }
        #endif"#;
    let attribute = r#"#[nvcc(define(N = 4_000_000_000, LOW = -3, YES = true, T = double, HALF = 0.5f, TWO = 2f32,
                                     TINY = -1e-9, LIST = "1, 2, 3", TEXT = "\"$HOME `id` \\\\\"", SWITCH))]"#;
    let printed = passes(&mut real(project.write("src/k.cu", source).write_call(attribute, 1)));
    assert!(printed.contains("src/k.cu(7): warning"), "{printed}");
}

#[test]
#[ignore = "needs nvcc"]
fn a_header_behind_a_system_header_and_one_that_shadows_it_are_followed() {
    let (project, flags) = (project("real_unlisted"), r#"#[nvcc(flags("-Iinclude"))]"#);
    project.write("src/threads.cuh", "#pragma GCC system_header\n#include \"n.cuh\"\n");
    passes(&mut real(project.write("include/n.cuh", "#define THREADS 128\n").write_call(flags, 128)));
    fails(&mut real(project.write("include/n.cuh", "#define THREADS 64\n")), "allows 64 per block");
    fails(&mut real(project.write("src/n.cuh", "#define THREADS 32\n")), "allows 32 per block");
}
