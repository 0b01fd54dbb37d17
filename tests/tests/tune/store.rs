//! The file of results, which each test reads and writes through processes of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use launch_runtime::{set_tuning_file, tuning_error};
use launch_tests::known_kernel;
use launch_tests::stand_in::{Device, context};

use crate::{Tuned, fastest_with, settle};

/// A file as the first release with tuning wrote it. It must open in every later one.
const VERSION_1: &str = include_str!("../../data/tuning-1.json");

/// Tunes a kernel for each of `BLOCKS`, and prints how each started and ended.
#[test]
#[ignore = "the other tests run it"]
fn process() {
    std::env::var_os("BY_FUNCTION").into_iter().for_each(set_tuning_file);
    let context = context(Device::Sm90);
    for block in std::env::var("BLOCKS").unwrap_or_default().split_terminator(';') {
        let tuned =
            Tuned { function: known_kernel(&context, "", &fastest_with(block), ""), stream: context.default_stream() };
        let start = if tuned.launch([4000, 3000, 1]).is_settled() { "stored" } else { "found" };
        println!("> {start} {:?}", settle(|| tuned.launch([4000, 3000, 1])));
    }
    tuning_error().into_iter().for_each(|error| println!("> {error}"));
}

fn start(variable: &str, path: &Path, blocks: &str) -> Child {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["store::process", "--exact", "--ignored", "--nocapture"]).env_remove("LAUNCH_TUNING");
    command
        .env(variable, path)
        .env("BLOCKS", blocks)
        .current_dir(path.parent().unwrap())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

fn finish(child: Child) -> Vec<String> {
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .filter_map(|line| Some(line.split_once("> ")?.1.to_owned()))
        .collect()
}

fn run(path: &Path, blocks: &str) -> Vec<String> {
    finish(start("LAUNCH_TUNING", path, blocks))
}

/// A path in an empty folder.
fn fresh(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tuning").join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder.join("tuning.json")
}

#[test]
fn a_second_process_starts_with_the_stored_block_unless_the_code_changed() {
    let path = fresh("second");
    assert_eq!(run(&path, "4, 64;128, 2"), ["found (4, 64, 1)", "found (128, 2, 1)"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), VERSION_1);
    assert_eq!(finish(start("BY_FUNCTION", &path, "4, 64;8, 8")), ["stored (4, 64, 1)", "found (8, 8, 1)"]);
}

#[test]
fn a_file_of_version_1_opens_however_it_was_saved() {
    let path = fresh("saved");
    for text in [VERSION_1.to_owned(), format!("\u{feff}\r\n{}", VERSION_1.replace('\n', "\r\n"))] {
        fs::write(&path, &text).unwrap();
        assert_eq!(run(&path, "4, 64;128, 2"), ["stored (4, 64, 1)", "stored (128, 2, 1)"]);
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}

#[test]
fn an_illegal_stored_block_is_not_launched() {
    let path = fresh("illegal");
    fs::write(&path, VERSION_1.replace("[4, 64, 1]", "[64, 64, 1]").replace("[128, 2, 1]", "[16, 2, 2]")).unwrap();
    assert_eq!(run(&path, "4, 64;128, 2"), ["found (4, 64, 1)", "found (128, 2, 1)"]);
}

#[test]
fn nothing_is_written_unless_a_file_is_named() {
    let path = fresh("unnamed");
    assert_eq!(finish(start("UNREAD", &path, "4, 64")), ["found (4, 64, 1)"]);
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 0);
}

#[test]
fn processes_lose_none_of_each_others_results() {
    let path = fresh("together");
    let lists = [4, 8, 16, 32].map(|x| [8, 16, 32].map(|y| format!("{x}, {y};")).concat());
    lists
        .each_ref()
        .map(|blocks| start("LAUNCH_TUNING", &path, blocks))
        .into_iter()
        .for_each(|child| _ = finish(child));
    assert_eq!(run(&path, &lists.concat()).iter().filter(|line| line.starts_with("stored")).count(), 12);
}

#[test]
fn a_bad_file_fails_no_launch_and_is_left_as_it_is() {
    let path = fresh("bad");
    for (bytes, cause) in [
        (VERSION_1.as_bytes()[..200].to_vec(), "it is torn"),
        (r#"["\\\"]]","#.repeat(100_000).into(), "deeper than the limit of 32"),
        (b"{\"name\": \"app\"}".into(), "no file of tuning results"),
        (VERSION_1.replace("\"version\": 1", "\"version\": 2").into(), "it has version 2"),
        (VERSION_1.replace("[4, 64, 1]", "[4, 0, 1]").into(), "is malformed"),
        (VERSION_1.replace("\"gpu\"", "\"note\": 1, \"gpu\"").into(), "its result 1 is malformed"),
        (vec![0xff, 0xfe, b'{', 0], "UTF-8"),
    ] {
        fs::write(&path, &bytes).unwrap();
        let lines = run(&path, "8, 8");
        assert!(lines[0] == "found (8, 8, 1)" && lines[1].contains(cause), "{lines:?}");
        assert_eq!((fs::read(&path).unwrap(), fs::read_dir(path.parent().unwrap()).unwrap().count()), (bytes, 1));
    }
}

#[test]
fn a_link_stays_one_and_a_read_only_file_is_kept() {
    let path = fresh("linked");
    std::os::unix::fs::symlink("target.json", &path).unwrap();
    run(&path, "4, 64;128, 2");
    assert_eq!(fs::read_to_string(path.with_file_name("target.json")).unwrap(), VERSION_1);

    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o444)).unwrap();
    assert!(run(&path, "8, 8")[1].ends_with("it is read-only") && path.is_symlink());
    assert_eq!(fs::read_to_string(&path).unwrap(), VERSION_1);
}

#[test]
fn a_lock_that_is_held_fails_no_launch() {
    let path = fresh("locked");
    let lock = fs::File::create(path.with_added_extension("lock")).unwrap();
    lock.lock().unwrap();
    assert!(run(&path, "8, 8")[1].ends_with("another process holds its lock"));
}

#[test]
fn the_tests_of_overruns_hold_with_the_dry_run_off() {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command.arg("a_block_that_overruns").env("LAUNCH_DRY_RUN", "0").output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("1 passed"));
}
