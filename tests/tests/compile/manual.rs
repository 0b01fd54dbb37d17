//! The programs and the messages in the README and the guide are real. `BLESS=1` rewrites the guide's messages.

use std::fs;
use std::path::{Path, PathBuf};

use crate::libraries::scratch;

fn path(from_root: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(from_root)
}

fn read(from_root: &str) -> String {
    fs::read_to_string(path(from_root)).unwrap()
}

#[test]
fn the_readme_shows_the_error_as_the_compiler_prints_it() {
    let printed = include_str!("../../ui/block_too_many_threads.stderr").split("\n\n").next().unwrap();
    assert!(read("README.md").contains(printed), "{printed}");
}

#[test]
fn each_page_shows_every_source_of_its_example() {
    for (page, example) in [("README.md", "examples/quick-start/src"), ("docs/guide.md", "examples/guide/src")] {
        for file in fs::read_dir(path(example)).unwrap().map(|file| file.unwrap().path()) {
            let block = format!("\n{}```\n", fs::read_to_string(&file).unwrap());
            assert!(read(page).contains(&block), "{page} differs from {}", file.display());
        }
    }
}

/// What the guide's program prints on stderr after the change `diff`, up to the first blank line.
#[cfg(target_os = "linux")]
fn run_guide(diff: &str) -> String {
    let mut program = read("examples/guide/src/main.rs");
    if let Some((old, new)) = diff.split_once("\n+") {
        assert!(program.contains(&old[1..]), "{diff}");
        program = program.replace(&old[1..], new.trim_end());
    }
    // The stand-in runs no kernel, so it is told what the GPU finds if the last id is 100. The lines keep their numbers.
    let mut setup = "use launch_tests::stand_in::*; context(Device::Sm90);".to_owned();
    if diff.contains("1..=1000") {
        setup += "report_next(Overrun { site: 1, buffer: 1, bytes: 400, thread: 231, block: 3 });";
    }
    let scratch = scratch("guide");
    scratch.write("src/main.rs", &program.replace("Error>> {", &format!("Error>> {{ {setup}")));
    scratch.write("src/gather.cu", &read("examples/guide/src/gather.cu"));
    fs::create_dir_all(scratch.path().join("saved-kernels")).unwrap();
    for copy in fs::read_dir(path("examples/guide/saved-kernels")).unwrap().map(Result::unwrap) {
        fs::copy(copy.path(), scratch.path().join("saved-kernels").join(copy.file_name())).unwrap();
    }
    let output = scratch.cargo().arg("run").output().unwrap();
    let printed = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.success(), diff.is_empty(), "{printed}");
    let mut diagnostics = printed.split("\n\n").skip_while(|text| text.starts_with("warning"));
    format!("{}\n", diagnostics.next().unwrap_or_default().trim_end())
}

#[test]
#[cfg(target_os = "linux")]
fn each_slip_of_the_guide_gives_its_message() {
    assert_eq!(run_guide(""), "\n");
    let guide = read("docs/guide.md");
    // Code blocks are the odd parts. Each diff is followed by its message.
    let mut parts = Vec::from_iter(guide.split("```").map(String::from));
    let slips = Vec::from_iter((0..parts.len()).filter(|&at| parts[at].starts_with("diff\n")));
    assert_eq!(slips.len(), 5);
    for at in slips {
        parts[at + 2] = format!("text\n{}", run_guide(&parts[at]["diff\n".len()..]));
    }
    let real = parts.join("```");
    if std::env::var_os("BLESS").is_some_and(|value| value == "1") {
        fs::write(path("docs/guide.md"), real).unwrap();
    } else {
        assert!(guide == real, "BLESS=1 accepts this:\n{real}");
    }
}
