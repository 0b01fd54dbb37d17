//! `--emit-guarded`, and `guardable` in the JSON.

use crate::{bad_input, json, run};

const KERNELS: &str = "../tests/kernels";

#[test]
fn small_kernels_are_guarded_as_before() {
    for (file, kernel) in
        [("guard/faults", "gathered_sum"), ("guard/faults", "strided_sum"), ("guard/holes", "dead_frame")]
    {
        let out = format!("{}/{kernel}.ptx", env!("CARGO_TARGET_TMPDIR"));
        let outcome = crate::Outcome::of(
            crate::command(&format!("--ptx {KERNELS}/{file}.ptx --kernel {kernel} --emit-guarded"))
                .arg(&out)
                .output()
                .unwrap(),
        );
        assert_eq!((outcome.status, &*outcome.stderr), (0, ""));
        insta::assert_snapshot!(kernel, std::fs::read_to_string(out).unwrap());
    }
}

#[test]
fn a_kernel_that_cannot_be_guarded_says_why() {
    let guardable =
        |flags: &str| json(&format!("--target sm_90 --ptx {KERNELS}/{flags}"), "")["kernel"]["guardable"].clone();
    assert_eq!(guardable("zoo.ptx --kernel structs"), true);
    assert!(guardable("zoo.ptx --kernel recursive").as_str().unwrap().starts_with("it is recursive"));
    assert_eq!(guardable("images/sm_90.cubin --kernel axpy"), "the image has no PTX of it");
    bad_input(
        &format!("--ptx {KERNELS}/zoo.ptx --kernel recursive --emit-guarded out.ptx"),
        "",
        "cannot guard `recursive`: it is",
    );
    bad_input(
        &format!("--ptx {KERNELS}/zoo.ptx --kernel structs --emit-guarded no/such/out.ptx"),
        "",
        "cannot write no/such/out.ptx",
    );
}

#[test]
fn the_command_does_not_claim_to_have_run_a_guard() {
    let outcome = run(&format!("--target sm_90 --ptx {KERNELS}/zoo.ptx --kernel structs --checks guard --json"), "");
    assert!(outcome.stderr.contains("cannot run guard") && outcome.object()["checks"].as_array().unwrap().is_empty());
}
