//! `kernels!` of a `.cu` file. `mock-nvcc` stands in for the toolkit, except in `toolkit.rs`.

mod project;
mod rebuilds;
mod saved;
mod toolkit;

use std::fs;

use project::{Project, fails, passes};

#[test]
fn an_integer_define_reaches_nvcc_and_is_a_constant() {
    let project = Project::new("define");
    project.write("src/threads.cuh", "").write(
        "src/lib.rs",
        r#"#![deny(warnings)]
           launch_runtime::kernels!(#[nvcc(define(THREADS = 0x40u32, IMAGE = 1, r#type = 2, NDEBUG))] mod k = "src/k.cu");
           const _: [(); 64] = [(); k::THREADS];
           pub fn run(context: &std::sync::Arc<launch_runtime::cudarc::driver::CudaContext>) {
               _ = unsafe { launch_runtime::launch!(k::load(context).unwrap().k, grid = 1, block = k::THREADS) };
           }"#,
    );
    passes(&mut project.with_nvcc("check"));
    let [arguments] = &project.runs()[..] else { panic!("{:?}", project.runs()) };
    assert!(arguments.contains(" -lineinfo -DNDEBUG "), "{arguments}");
    project.write_call("#[nvcc(define(THREADS = 64))]", 65);
    fails(&mut project.with_nvcc("check"), "the kernel allows 64 per block");
}

#[test]
fn an_error_of_nvcc_is_one_compile_error_with_its_line() {
    let project = Project::new("error");
    project.write("src/k.cu", "// A kernel.\n#error no such thing\n");
    project.write(
        "src/lib.rs",
        r#"launch_runtime::kernels!(#[nvcc(define(TILE = 4))] pub mod k = "src/k.cu");
           pub fn run(k: &k::Kernels) { _ = unsafe { launch_runtime::launch!(k.k, grid = 1, block = k::TILE) }; }"#,
    );
    let printed = fails(&mut project.with_nvcc("check"), "src/k.cu(2): error: no such thing");
    assert!(printed.contains("due to 1 previous error"), "{printed}");
}

#[test]
fn a_missing_nvcc_is_one_error_that_says_what_to_do() {
    let project = Project::new("missing");
    let printed =
        fails(&mut project.cargo("check"), "nvcc was not found, and the crate has no saved copy of this file");
    for text in ["install the CUDA toolkit", "LAUNCH_KERNELS=save cargo check", "due to 1 previous error"] {
        assert!(printed.contains(text), "{printed}");
    }
    fs::remove_file(project.root.join("src/k.cu")).unwrap();
    fails(&mut project.cargo("check"), "the path starts at the crate's root");
}

#[test]
fn nvcc_is_found_by_its_variables_and_then_on_the_path() {
    let project = Project::new("found");
    let (toolkit, nowhere) = (project.folder.join("toolkit"), project.folder.join("nowhere"));
    let path = format!("{}/bin:{}", toolkit.display(), project::path_without_nvcc().display());
    for variable in ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDA_TOOLKIT_ROOT_DIR"] {
        passes(project.cargo("check").env(variable, &toolkit));
    }
    fails(project.cargo("check").env("CUDA_PATH", &nowhere), "nvcc was not found");
    passes(project.cargo("check").env("CUDA_PATH", &nowhere).env("PATH", &path));
    passes(project.cargo("check").env("NVCC", "nvcc").env("PATH", &path));
    // A program that was asked for by name is not replaced by another.
    fails(
        project.cargo("check").env("NVCC", "nvcc-99").env("PATH", &path),
        "`NVCC` names `nvcc-99`, which was not found",
    );
    assert_eq!(project.runs().len(), 1);
}

#[test]
fn a_source_with_another_extension_is_not_taken_for_bad_ptx() {
    let project = Project::new("extension");
    project.write("src/lib.rs", r#"launch_runtime::kernels!(pub mod k = "src/threads.cuh");"#);
    fails(&mut project.with_nvcc("check"), "nvcc is run only on a file whose name ends in `.cu`");
}

#[test]
fn a_wrong_mode_is_an_error() {
    let project = Project::new("mode");
    fails(project.with_nvcc("check").env("LAUNCH_KERNELS", "safe"), "is `safe`, but must be `save`, `check` or unset");
}
