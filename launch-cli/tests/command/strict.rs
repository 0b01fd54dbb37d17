//! Signatures, and `--strict`.

use serde_json::json as object;

use crate::{MEMORY, run, with_args};

fn rules(flags: &str, args: &str) -> Vec<String> {
    let found = with_args(&format!("--target sm_90 --json {flags}"), args).object();
    found["violations"].as_array().unwrap().iter().map(|found| found["rule"].as_str().unwrap().into()).collect()
}

#[test]
fn a_signature_is_printed_and_listed() {
    let flags = format!("--target sm_90 --ptx {MEMORY}/kernels.ptx");
    assert!(run(&format!("{flags} --kernel saxpy"), "").stdout.contains("\n  (&mut [f32], &[f32], f32, i32)\n"));
    let listed = run(&flags, "").stderr;
    assert!(listed.contains("\n  convolve  (&mut [f32], &[f32], &[f32], i32, i32)"), "{listed}");
    let found = crate::json(&format!("{flags} --kernel gather"), "");
    assert_eq!(found["kernel"]["signature"], object!(["&mut [_]", "&[_]", "&[i32]", "i32"]));
}

#[test]
fn slips_are_refused_only_on_request() {
    let flags = format!("--ptx {MEMORY}/kernels.ptx --kernel saxpy --grid 1 --block 4x4");
    let args = "&[f32; 64], &[f64; 64], 2.0f32, 4i32";
    assert_eq!(rules(&flags, args), [""; 0]);
    assert_eq!(rules(&format!("{flags} --strict"), args), ["unused_axis", "written_borrow", "element_type"]);
    let flags = format!("--ptx {MEMORY}/kernels.ptx --kernel block_sum --block 32 --strict --dependent");
    assert_eq!(rules(&flags, "&mut [f32; 1], 32usize, 32i32"), ["missing_shared", "missing_wait", "pointer_expected"]);
}

#[test]
fn no_right_launch_is_refused() {
    for table in ["launches.csv", "idioms.csv"] {
        let rows = std::fs::read_to_string(format!("{MEMORY}/{table}")).unwrap();
        let right: Vec<_> = rows.lines().filter(|row| row.contains(",none,clean")).collect();
        assert!(right.len() >= 78, "{table}");
        for row in right {
            let [ptx, kernel, grid, block, shared, rest] = row.splitn(6, ',').collect::<Vec<_>>()[..] else {
                panic!("{row}")
            };
            let args = rest.split_once(",none,clean").unwrap().0.trim_matches('"');
            let shared = if shared == "0" { String::new() } else { format!("--shared {shared}") };
            let flags =
                format!("--strict --ptx {MEMORY}/{ptx} --kernel {kernel} --grid {grid} --block {block} {shared}");
            assert_eq!(rules(&flags, args), [""; 0], "{row}");
        }
    }
}

#[test]
fn swapped_buffers_and_the_size_of_a_missing_shared_are_named() {
    let flags = format!("--target sm_90 --strict --ptx {MEMORY}/kernels.ptx --kernel block_sum --block 64");
    let report = with_args(&flags, "&[f32; 64], &mut [f32; 64], 64i32").stdout;
    assert!(report.contains("argument 2 is a `&mut` buffer that the kernel only reads, so the two look"), "{report}");
    assert!(report.contains("this launch needs at least shared = 256 for"), "{report}");
    assert!(with_args(&flags, "&mut [f32; 64]").stdout.contains("add `shared = BYTES`"));
}
