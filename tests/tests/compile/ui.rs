//! Compiles each program in `tests/ui`, and compares rustc's errors with the `.stderr` file beside it.
//!
//! `BLESS=1` rewrites those files.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Mutex;

use crate::libraries::FLAGS;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// What `cargo check` asks of rustc.
const CHECK: &str = "--emit=metadata";
/// What `cargo build` asks of rustc.
const BUILD: &str = "--emit=link";

#[test]
fn errors_under_cargo_check() {
    for_each_program("ui", |program| expect_errors(program, CHECK));
}

#[test]
fn errors_of_generic_code_under_cargo_build() {
    for_each_program("ui/build", |program| expect_errors(program, BUILD));
}

#[test]
fn legal_programs_build_and_run() {
    for_each_program("ui/pass", |program| {
        succeeded(rustc(program, BUILD))?;
        succeeded(Command::new(output_path(program)).output().unwrap())
    });
}

/// Runs `test` on each `.rs` file of `folder`, on all cores, and reports all failures together.
fn for_each_program(folder: &str, test: impl Fn(&Path) -> Result<(), String> + Sync) {
    let files = fs::read_dir(Path::new(ROOT).join(folder)).unwrap();
    let files = files.map(|file| Path::new(folder).join(file.unwrap().file_name()));
    let programs = Vec::from_iter(files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")));
    assert!(!programs.is_empty(), "{folder} has no programs");

    let failures = Mutex::new(Vec::new());
    let run = |program: &PathBuf| {
        if let Err(failure) = test(program) {
            failures.lock().unwrap().push(format!("==== {}\n{failure}", program.display()));
        }
    };
    let cores = std::thread::available_parallelism().unwrap().get();
    std::thread::scope(|scope| {
        for share in programs.chunks(programs.len().div_ceil(cores)) {
            scope.spawn(|| share.iter().for_each(run));
        }
    });
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn output_path(program: &Path) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(program.with_extension("out"))
}

fn rustc(program: &Path, emit: &str) -> Output {
    let output = output_path(program);
    fs::create_dir_all(output.parent().unwrap()).unwrap();
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    // rustc quotes the sources of our libraries, whose paths are relative to the workspace.
    rustc.current_dir(Path::new(ROOT).parent().unwrap());
    rustc.env("CARGO_MANIFEST_DIR", ROOT).env("FIXTURES", format!("{ROOT}/kernels"));
    // `--verbose` keeps long type names in the message, and not in a file of a random name.
    rustc.args(["--edition=2024", "--verbose", "--diagnostic-width=140", "-Adead_code", emit]).args(&*FLAGS);
    rustc.arg(Path::new("tests").join(program)).arg("-o").arg(output).output().unwrap()
}

fn succeeded(output: Output) -> Result<(), String> {
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
}

fn expect_errors(program: &Path, emit: &str) -> Result<(), String> {
    let Err(printed) = succeeded(rustc(program, emit)) else { return Err("it compiles, but must not".into()) };
    let (found, path) = (normalize(&printed), Path::new(ROOT).join(program).with_extension("stderr"));
    if std::env::var_os("BLESS").is_some_and(|value| value == "1") {
        fs::write(&path, &found).unwrap();
    }
    match fs::read_to_string(&path).unwrap_or_default() {
        expected if expected == found => Ok(()),
        expected => Err(format!("---- expected\n{expected}---- found (BLESS=1 accepts this)\n{found}")),
    }
}

/// rustc's output without its closing summary, this machine's paths, and line numbers within our libraries.
fn normalize(printed: &str) -> String {
    let printed = printed.replace(ROOT, "$DIR").replace(" tests/ui/", " ui/");
    let printed = printed.replace("--> launch-", "--> $WORKSPACE/launch-");
    let diagnostics = printed.split("\n\n").take_while(|text| !text.starts_with("error: aborting due to"));
    Vec::from_iter(diagnostics.map(without_library_lines)).join("\n")
}

/// One diagnostic, with a margin only as wide as the line numbers of the test program need.
fn without_library_lines(diagnostic: &str) -> String {
    let Some(width) = diagnostic.lines().find_map(|line| line.find("--> ")) else { return format!("{diagnostic}\n") };
    let mut is_in_library = false;
    let blank_numbers = |line: &str| match line.split_at_checked(width) {
        Some((_, rest)) if rest.starts_with("--> ") || rest.starts_with("::: ") => {
            is_in_library = rest.contains("$WORKSPACE");
            if is_in_library { line.rsplitn(3, ':').last().unwrap() } else { line }.to_owned()
        }
        Some((margin, rest)) if is_in_library && margin.trim().parse::<u32>().is_ok() => " ".repeat(width) + rest,
        _ => line.to_owned(),
    };
    let lines = Vec::from_iter(diagnostic.lines().map(blank_numbers));
    let numbers = lines.iter().filter_map(|line| line.get(..width)?.trim().parse::<u32>().ok());
    let excess = " ".repeat(width - numbers.max().unwrap_or(1).to_string().len());
    let message_lines = lines.iter().take_while(|line| !line.contains("--> ")).count();
    let narrowed = lines.iter().enumerate().map(|(at, line)| match at < message_lines {
        true => line,
        false => line.strip_prefix(&excess).unwrap_or(line),
    });
    narrowed.map(|line| format!("{}\n", line.trim_end())).collect()
}
