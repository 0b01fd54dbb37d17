//! Snapshots of what the command prints.

use crate::{MEMORY, PTX, command, run, with_args};

#[test]
fn reports() {
    let printout = |name| format!("--device-query tests/printouts/{name}.txt");
    for (name, flags) in [
        ("too_many_threads", "--target sm_35 --grid 300x300 --block 1024x1024".to_owned()),
        ("threads_at_once", printout("cuda-11")),
        ("registers_bind", printout("cuda-13") + " --elements 1000000 --block 640 --registers 72"),
        ("out_of_registers", printout("cuda-2") + " --block 20x13 --registers 32"),
        ("several_devices", printout("cuda-3-and-4") + " --elements 1920x1080"),
        ("range_of_targets", "--target sm_80..=sm_90 --block 256 --shared 132KiB".to_owned()),
        ("required_block", format!("--target sm_90 --sms 132 --ptx {PTX} --kernel exactly_16x8x2 --grid 100")),
        ("json", "--target sm_35 --sms 2 --grid 300x300 --block 1024x1024 --json".to_owned()),
        ("help", "--help".to_owned()),
    ] {
        let outcome = run(&flags, "");
        insta::assert_snapshot!(
            name,
            format!("$ launch-check {flags}\n{}[exit {}]", outcome.stdout, outcome.status),
            ""
        );
    }
}

#[test]
fn dry_runs() {
    for (name, kernel, args) in [
        ("short_buffer", "saxpy", "&mut [f32; 1000], &[f32; 1000][1..], 2.0f32, 1000i32"),
        ("dry_run_passes", "gather", "&mut [f32; 1000], &[f32; 10], &[i32; 1000], 1000i32"),
    ] {
        let flags =
            format!("--target sm_90 --ptx {MEMORY}/kernels-lineinfo.ptx --kernel {kernel} --grid 4 --block 256");
        let outcome = with_args(&flags, args);
        let shown = format!("$ launch-check {flags} --args '{args}'\n{}[exit {}]", outcome.stdout, outcome.status);
        insta::assert_snapshot!(name, shown, "");
    }
}

#[test]
fn colour_is_there_only_when_wanted() {
    let plain = run("--target sm_90", "").stdout;
    let forced = command("--target sm_90").env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").output().unwrap().stdout;
    assert!(!plain.contains('\x1b') && forced.contains(&0x1b));
}

#[test]
fn a_closed_pipe_keeps_the_verdict() {
    for (flags, status) in [("--target sm_10..", 0), ("--target sm_10.. --block 2048 --json", 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command(flags).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(status), vec![]));
    }
}
