//! `--checks`, `--allow`, and `--args @FILE`.

use serde_json::json as object;

use crate::{MEMORY, bad_input, run, with_args};

fn saxpy(flags: &str) -> String {
    format!("--target sm_90 --ptx {MEMORY}/kernels.ptx --kernel saxpy --grid 1 --block 4x4 {flags}")
}

#[test]
fn checks_are_asked_for_allowed_and_listed() {
    let slips = "&[f32; 2], &[f64; 64], 2.0f32, 4i32";
    for (flags, rules, ran) in [
        ("", &["buffer_overrun"][..], &["dry_run"][..]),
        ("--checks strict", &["unused_axis", "written_borrow", "element_type"], &["strict"]),
        ("--checks strict --allow written_borrow", &["unused_axis", "element_type"], &["strict"]),
        (
            "--strict --allow unused_axis,written_borrow --allow element_type",
            &["buffer_overrun"],
            &["dry_run", "strict"],
        ),
        ("--checks dry_run,strict --allow strict,buffer_overrun", &[], &["dry_run"]),
        ("--checks all --allow all", &[], &[]),
    ] {
        let outcome = with_args(&saxpy(&format!("--json {flags}")), slips);
        let found = outcome.object();
        let broken = found["violations"].as_array().unwrap().iter().map(|found| found["rule"].as_str().unwrap());
        assert_eq!((Vec::from_iter(broken), &found["checks"], &*outcome.stderr), (rules.to_vec(), &object!(ran), ""));
    }
}

#[test]
fn a_check_that_cannot_run_says_so() {
    let outcome = run(&saxpy("--json --checks dry_run"), "");
    assert_eq!((outcome.status, &outcome.object()["checks"]), (0, &object!([])));
    assert!(outcome.stderr.contains("cannot run dry_run on this kernel: its arguments are not known"));

    let cubin = "--target sm_90 --ptx ../tests/kernels/images/sm_90.cubin --kernel heavy --json";
    let outcome = with_args(&format!("{cubin} --strict"), "");
    assert_eq!((outcome.stderr.lines().count(), &outcome.object()["checks"]), (1, &object!([])));
    assert!(outcome.stderr.contains("cannot run strict on this kernel: its cubin comes with no PTX"));
    assert_eq!(with_args(cubin, "").stderr, "");
}

#[test]
fn a_list_of_names_reads_as_the_variable_does() {
    let ran = |checks: &str, allow: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_launch-check"));
        command.args(saxpy("--json").split_whitespace()).args(["--args", "&mut [f32; 4], &[f32; 4], 2f32, 4i32"]);
        let output = command.args(["--checks", checks, "--allow", allow]).output().unwrap();
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["checks"].take()
    };
    assert_eq!(ran("", ""), object!(["dry_run"]));
    assert_eq!(ran(" Strict  dry_run,\r", "unused_axis dry_run,"), object!(["strict"]));
}

#[test]
fn a_wrong_name_gets_the_nearest() {
    bad_input(&saxpy("--checks strict,thread"), "", "did you mean `threads`?");
    bad_input(&saxpy("--allow written-borrow"), "", "did you mean `written_borrow`?");
    bad_input(&saxpy("--checks memory"), "", "the names are `dry_run`, `strict`, `threads`, `guard`, `all`");
    bad_input(&saxpy("--checks element_type"), "", "ask for `strict`");
    bad_input(&saxpy("--allow grid_axis"), "", "`grid_axis` is always checked");
    bad_input(&saxpy("--checks WARN"), "", "`LAUNCH_CHECKS=warn`");
}

#[test]
fn arguments_come_from_a_file() {
    let path = format!("{}/arguments.txt", env!("CARGO_TARGET_TMPDIR"));
    let from_file = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        with_args(&saxpy("--json"), &format!("@{path}"))
    };
    let saved = "\u{feff}// y, x\r\n(\r\n  &mut [f32; 3], // y[..]\r\n\r\n  &[f32; 4], 2.0f32,\r\n  4i32,\r\n)\r\n";
    let inline = with_args(&saxpy("--json"), "&mut [f32; 3], &[f32; 4], 2.0f32, 4i32").object();
    assert_eq!((from_file(saved.as_bytes()).object(), &inline["legal"]), (inline.clone(), &object!(false)));

    // Linux takes no more than 128 KiB in one argument.
    let large = format!("[{}]", "255u8, ".repeat(30_000));
    assert_eq!(from_file(large.as_bytes()).object()["violations"][0]["rule"], "argument_count");
    for (bytes, cause) in [
        (format!("{large}]").into_bytes(), "`]` closes nothing"),
        (vec![0xff, 0xfe, b'1', 0], "not UTF-8"),
        (vec![b'1', 0], "not UTF-8"),
        (b"&[f32; 3]\r\n&[f32; 4]".to_vec(), "put a comma after each argument"),
        (b"saxpy\n\n&[f32; 4], 1i32".to_vec(), "`//` before a comment"),
        (vec![b' '; (16 << 20) + 1], "larger than the limit of 16 MiB"),
    ] {
        let outcome = from_file(&bytes);
        assert!(outcome.status == 2 && outcome.stderr.contains(cause) && outcome.stderr.len() < 1000, "{cause}");
    }
    bad_input(&saxpy("--args @missing.txt"), "", "missing.txt");
}
