//! `launch-check`, run as a user runs it. `INSTA_UPDATE=always` rewrites the snapshots.
//!
//! The printouts are written for these tests, in the wording of each CUDA version.

mod advice;
mod arguments;
mod checks;
mod guard;
mod images;
mod printouts;
mod reader;
mod reports;
mod strict;
mod threads;
mod verdicts;

use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

const PTX: &str = "../tests/kernels/directives.ptx";
const MEMORY: &str = "../tests/kernels/memory";

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn of(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// What `--json` printed, which must agree with the exit status.
    #[track_caller]
    fn object(&self) -> Value {
        let object: Value = serde_json::from_str(&self.stdout).expect(&self.stderr);
        assert_eq!(self.status, i32::from(object["legal"] == false));
        object
    }
}

fn command(flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_launch-check"));
    command.args(flags.split_whitespace()).current_dir(env!("CARGO_MANIFEST_DIR"));
    command.env_remove("CLICOLOR_FORCE").env_remove("COLUMNS");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn run(flags: &str, input: impl AsRef<[u8]>) -> Outcome {
    let mut child = command(flags).spawn().unwrap();
    // The command may stop reading at its limit.
    _ = child.stdin.take().unwrap().write_all(input.as_ref());
    Outcome::of(child.wait_with_output().unwrap())
}

fn with_args(flags: &str, args: &str) -> Outcome {
    Outcome::of(command(flags).args(["--args", args]).output().unwrap())
}

#[track_caller]
fn json(flags: &str, input: impl AsRef<[u8]>) -> Value {
    run(&format!("{flags} --json"), input).object()
}

#[track_caller]
fn bad_input(flags: &str, input: impl AsRef<[u8]>, cause: &str) {
    let Outcome { status, stdout, stderr } = run(flags, input);
    assert!(status == 2 && stdout.is_empty() && stderr.contains(cause), "{flags}: {status} {stderr}");
}
