//! What the compiler says of launches.

#[cfg(target_os = "linux")]
mod fragments;
mod levels;
mod libraries;
mod manual;
#[cfg(unix)]
mod nvcc;
mod ui;

use libraries::scratch;

/// This relies on how rustc treats coroutines: see `expansion/compile_time.rs` in `launch-runtime`.
#[test]
fn a_named_const_fails_cargo_check_outside_the_workspace() {
    let source = |tile: u32| {
        format!(
            "const TILE: usize = {tile};
             pub fn run(f: &launch_runtime::cudarc::driver::CudaFunction) {{
                 _ = unsafe {{ launch_runtime::launch!(f, grid = (300, 300), block = (TILE, TILE), target = sm_35) }};
             }}"
        )
    };
    let scratch = scratch("named_const");
    assert_eq!(scratch.write("src/lib.rs", &source(32)).check(), Ok(()));
    let errors = scratch.write("src/lib.rs", &source(64)).check().unwrap_err();
    assert!(errors.contains("block (64, 64, 1) has 4096 threads, but sm_35 allows 1024 per block"), "{errors}");
}

#[test]
fn a_changed_ptx_file_is_read_again() {
    let ptx = |most: u32| format!(".version 8.0\n.target sm_75\n.entry k() .maxntid {most} {{ ret; }}\n");
    let scratch = scratch("changed_ptx");
    scratch.write(
        "src/lib.rs",
        r#"launch_runtime::kernels!(pub mod ptx = "k.ptx");
           pub fn run(ptx: &ptx::Kernels) { _ = unsafe { launch_runtime::launch!(ptx.k, grid = 1, block = 256) }; }"#,
    );
    assert_eq!(scratch.write("k.ptx", &ptx(256)).check(), Ok(()));
    let errors = scratch.write("k.ptx", &ptx(128)).check().unwrap_err();
    assert!(errors.contains("but the kernel allows 128 per block"), "{errors}");
}

#[test]
fn a_size_past_the_limit_of_nesting_is_refused() {
    let scratch = scratch("nesting");
    let check = |grid: String| {
        scratch
            .write(
                "src/lib.rs",
                &format!("pub fn run() {{ _ = launch_runtime::launch_config!(grid = {grid}, block = 1); }}"),
            )
            .check()
    };
    let brackets = |depth| format!("{}1{}", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(check(brackets(128)), Ok(()));
    assert!(check(brackets(1000)).unwrap_err().contains("brackets nest at most 128 deep"));
    assert!(check(format!("1{}", " + 1".repeat(200))).unwrap_err().contains("a size nests at most 128 deep"));
}

#[test]
fn errors_that_do_not_fit_in_one_message_are_counted() {
    let parameters: Vec<_> = (0..40).map(|at| format!(".param .f32 p{at}")).collect();
    let scratch = scratch("many_errors");
    scratch.write("k.ptx", &format!(".version 8.0\n.target sm_75\n.entry k({}) {{ ret; }}\n", parameters.join(", ")));
    let launch = format!("launch_runtime::launch!(ptx.k, grid = 1, block = 1, args = ({}))", "1.0, ".repeat(40));
    let source = format!(
        "launch_runtime::kernels!(pub mod ptx = \"k.ptx\");\npub fn run(ptx: &ptx::Kernels) {{ _ = unsafe {{ {launch} }}; }}"
    );
    let errors = scratch.write("src/lib.rs", &source).check().unwrap_err();
    let shown = errors.matches("is a float of 8 bytes").count();
    assert!(errors.contains(&format!("also: {} more, shown once these are fixed", 40 - shown)), "{errors}");
}
