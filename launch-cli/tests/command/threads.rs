//! `--checks threads`.

use serde_json::json;

use crate::{run, with_args};

const MATMUL: &str = "--target sm_90 --ptx ../tests/kernels/threads/kernels.ptx --kernel matmul";
const ARGS: &str = "&mut [f32; 61103], &[f32; 17157], &[f32; 11571], 301i32, 203i32, 57i32";

#[test]
fn a_block_that_the_kernel_was_not_written_for_is_illegal_and_has_a_fix() {
    let object =
        |flags: &str| with_args(&format!("{MATMUL} --elements 203x301 --block 8x8 --json {flags}"), ARGS).object();
    assert_eq!((&object("")["legal"], &object("")["threads"]), (&json!(true), &json!(null)));
    let refused = object("--checks threads");
    assert_eq!(refused["checks"], json!(["dry_run", "threads"]));
    let found = &refused["violations"][0];
    assert_eq!((&found["rule"], &found["witness"]["access"]), (&json!("unwritten_shared"), &json!("read")));
    assert!(found["message"].as_str().unwrap().contains("block = (16, 16) with grid = (13, 19)"), "{found}");
    assert_eq!(object("--checks threads --allow unwritten_shared")["legal"], true);
}

#[test]
fn a_right_launch_tells_how_many_blocks_were_followed() {
    let object = with_args(&format!("{MATMUL} --grid 13x19 --block 16x16 --checks threads --json"), ARGS).object();
    assert!(object["legal"] == true && object["threads"]["blocks"] == 2, "{object}");
}

#[test]
fn with_no_arguments_it_says_that_it_cannot_run() {
    let outcome = run(&format!("{MATMUL} --checks threads --json"), "");
    assert!(outcome.stderr.contains("cannot run threads on this kernel: its arguments are not known"));
    assert_eq!(outcome.object()["checks"], json!([]));
}

#[test]
fn a_recommended_block_that_the_dry_run_refuses_is_given_one_that_passes() {
    let outcome = with_args(&format!("{MATMUL} --elements 203x301"), ARGS);
    assert!(
        outcome.status == 1 && outcome.stdout.contains("block = (16, 16) passes every check"),
        "{}",
        outcome.stdout
    );
}
