//! Cubins and fatbins.

use serde_json::Value;

use crate::{bad_input, json, run, with_args};

fn image(file: &str, flags: &str) -> String {
    format!("--image ../tests/kernels/images/{file} {flags}")
}

fn of_each_gpu(found: &Value, pointer: &str) -> Vec<Value> {
    found["gpus"].as_array().unwrap().iter().map(|gpu| gpu.pointer(pointer).cloned().unwrap_or_default()).collect()
}

#[test]
fn registers_come_from_the_cubin() {
    let found = json(&image("sm_90.cubin", "--kernel heavy --target sm_90 --block 128"), "");
    assert_eq!([&found["kernel"]["registers"], &found["blocks_per_sm"]], [168, 3]);
    assert!(!found["assumptions"].to_string().contains("--registers"));
    insta::assert_snapshot!(
        run(&image("sm_90.cubin", "--kernel heavy --target sm_90 --grid 8 --block 512"), "").stdout
    );
}

#[test]
fn each_gpu_has_its_own_code() {
    let flags = "--target sm_70 --target sm_86 --target sm_90 --target sm_120";
    let found = json(&image("lz4.fatbin", &format!("--kernel uneven --block 1024 {flags}")), "");
    assert_eq!(
        of_each_gpu(&found, "/violations/0/rule"),
        ["ptx_target".into(), Value::Null, "registers".into(), Value::Null]
    );
    assert_eq!(
        Vec::from_iter(of_each_gpu(&found, "/kernel/registers").iter().map(Value::is_null)),
        [true, false, false, true]
    );
    let found = json(&image("lz4.fatbin", "--kernel tiled --target sm_80 --target sm_90"), "");
    assert_eq!(of_each_gpu(&found, "/kernel/static_shared"), [8000, 40000]);
    assert_eq!(json(&image("lz4.fatbin", "--kernel pairs --grid 3 --target sm_80 --target sm_90"), "")["legal"], false);
}

#[test]
fn only_ptx_gives_a_dry_run() {
    let check = |file| {
        let flags = image(file, "--kernel axpy --target sm_90 --grid 1 --block 64 --json");
        with_args(&flags, "&mut [f32; 64], &[f32; 63], 1f32, 64i32").object()
    };
    assert_eq!(check("lz4.fatbin")["violations"][0]["rule"], "buffer_overrun");
    let without = check("zstd.fatbin");
    assert!(
        without["legal"] == true && without["assumptions"].to_string().contains("the dry run and the strict checks")
    );
}

#[test]
fn a_file_that_is_no_image_is_bad_input() {
    bad_input(&image("relocatable.cubin", "--target sm_90"), "", "relocatable.cubin: it is a relocatable cubin");
}

#[test]
fn a_kernel_may_exist_for_some_targets_alone() {
    let found = json(&image("lz4.fatbin", "--kernel newer --target sm_80 --target sm_90"), "");
    assert_eq!(of_each_gpu(&found, "/legal"), [false, true]);
    assert!(
        found["violations"][0]["message"].to_string().contains("has this kernel only in a cubin for sm_90 and PTX")
    );
}

#[test]
fn the_ptx_of_another_target_refuses_only_for_a_check_that_is_asked_for() {
    let check = |flags: &str, arguments| {
        with_args(&image("arch.fatbin", &format!("--block 256 --json {flags}")), arguments).object()
    };
    assert_eq!(check("--target sm_90", "&mut [f32; 1024]")["violations"][0]["rule"], "buffer_overrun");
    let right = check("--target sm_80", "&mut [f32; 1024]");
    assert_eq!(right["legal"], true);
    assert!(right["assumptions"].to_string().contains("may differ from the PTX for sm_90, in which thread"), "{right}");
    let asked = check("--target sm_80 --checks dry_run", "&mut [f32; 1024]");
    assert_eq!(asked["violations"][0]["rule"], "buffer_overrun");
    assert!(asked["assumptions"].to_string().contains("the cubin for sm_80 does what the PTX for sm_90 does"));
    let strict = check("--target sm_80 --strict", "&[f32; 1024]");
    assert_eq!(strict["violations"][0]["rule"], "written_borrow");
    assert!(strict["assumptions"].to_string().contains("the cubin for sm_80 does what the PTX for sm_90 does"));
}

#[test]
fn what_decides_whether_a_cubin_runs_is_assumed() {
    let assumes = |target, words| {
        json(&image("lz4.fatbin", &format!("--kernel axpy --target {target}")), "")["assumptions"]
            .to_string()
            .contains(words)
    };
    assert_eq!(["sm_86", "sm_87", "sm_110"].map(|target| assumes(target, "the Tegra chip")), [false, true, false]);
    assert_eq!(["sm_86", "sm_120"].map(|target| assumes(target, "CUDA_FORCE_PTX_JIT")), [true, false]);
}
