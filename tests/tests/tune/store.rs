//! The file of results, which each test reads and writes through processes of its own.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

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
    if let Some(path) = std::env::var_os("UNPRIVILEGED") {
        unsafe extern "C" {
            safe fn setuid(user: u32) -> i32;
        }
        // Root may write any file, so it becomes `nobody`. For other users this fails, and is not needed.
        setuid(65534);
        set_tuning_file(path);
    }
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
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// What the process printed. Its error, if it has one, must be on stderr too, and only once.
fn finish(child: Child) -> Vec<String> {
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{stderr}");
    let lines = Vec::from_iter(stdout.lines().filter_map(|line| Some(line.split_once("> ")?.1.to_owned())));
    let error = lines.last().filter(|line| line.starts_with("tuning results are not kept"));
    assert_eq!(stderr, error.map_or(String::new(), |error| format!("warning: launch-runtime: {error}\n")));
    lines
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
    for text in [
        VERSION_1.to_owned(),
        format!("\u{feff}\r\n{}", VERSION_1.replace('\n', "\r\n")),
        VERSION_1.replace("]\n", "],\n"),
    ] {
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
fn whole_lines_can_be_deleted_and_moved() {
    let path = fresh("edited");
    for (kept, starts) in [
        (&[4][..], ["found", "stored"]),
        (&[5], ["stored", "found"]),
        (&[], ["found", "found"]),
        (&[5, 4], ["stored", "stored"]),
        (&[4, 5, 5], ["stored", "stored"]),
    ] {
        for end in ["\n", "\r\n", " \n\n"] {
            let lines = Vec::from_iter(VERSION_1.lines());
            let edited = [&[0, 1, 2, 3], kept, &[6, 7]].concat().into_iter().map(|at| lines[at].to_owned() + end);
            fs::write(&path, edited.collect::<String>()).unwrap();
            let expected = [format!("{} (4, 64, 1)", starts[0]), format!("{} (128, 2, 1)", starts[1])];
            assert_eq!(run(&path, "4, 64;128, 2"), expected);
            // What is written is plain JSON again, as earlier releases need.
            assert!(!starts.contains(&"found") || fs::read_to_string(&path).unwrap() == VERSION_1);
        }
    }
}

#[test]
fn processes_lose_none_of_each_others_results() {
    let path = fresh("together");
    // The spaces make each kernel's code differ, so each has a result of its own.
    let lists = Vec::from_iter((0..32).map(|spaces| format!("4, 64{0};8, 8{0};", " ".repeat(spaces))));
    let children = Vec::from_iter(lists.iter().map(|blocks| start("LAUNCH_TUNING", &path, blocks)));
    children.into_iter().for_each(|child| assert_eq!(finish(child).len(), 2));
    assert_eq!(run(&path, &lists.concat()).iter().filter(|line| line.starts_with("stored")).count(), 64);
}

#[test]
fn the_wait_for_the_lock_lasts_while_others_write() {
    let path = fresh("queue");
    let [file, lock] = [path.clone(), path.with_added_extension("lock")].map(|path| fs::File::create(path).unwrap());
    lock.lock().unwrap();
    let child = start("LAUNCH_TUNING", &path, "4, 64;128, 2");
    for _ in 0..12 {
        std::thread::sleep(Duration::from_millis(500));
        file.set_modified(SystemTime::now()).unwrap();
    }
    lock.unlock().unwrap();
    assert_eq!(finish(child).len(), 2);
    assert_eq!(fs::read_to_string(&path).unwrap(), VERSION_1);
}

#[test]
fn leftovers_that_cannot_be_written_are_no_obstacle() {
    // Another user may be unable to reach the target folder.
    let folder = std::env::temp_dir().join(format!("launch-tuning-{}", std::process::id()));
    let set_mode = |path: &Path, mode| fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
    fs::create_dir_all(&folder).unwrap();
    set_mode(&folder, 0o777);
    let path = folder.join("tuning.json");
    let [lock, unfinished] = ["lock", "unfinished"].map(|extension| path.with_added_extension(extension));
    for leftover in [&lock, &unfinished] {
        fs::write(leftover, "").unwrap();
        set_mode(leftover, 0o444);
    }
    assert_eq!(finish(start("UNPRIVILEGED", &path, "4, 64;128, 2")).len(), 2);
    assert_eq!(fs::read_to_string(&path).unwrap(), VERSION_1);

    set_mode(&lock, 0);
    let lines = finish(start("UNPRIVILEGED", &path, "8, 8"));
    assert!(lines[1].contains(&format!("cannot lock `{}`: Permission denied", lock.display())), "{lines:?}");
    fs::remove_dir_all(folder).unwrap();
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
        let lines = run(&path, "8, 8;16, 8");
        assert!(lines[0] == "found (8, 8, 1)" && lines[2].contains(cause), "{lines:?}");
        assert_eq!((fs::read(&path).unwrap(), fs::read_dir(path.parent().unwrap()).unwrap().count()), (bytes, 1));
    }
}

#[test]
fn a_chain_of_links_is_followed_and_a_read_only_file_is_kept() {
    let path = fresh("linked");
    let second = path.with_file_name("links").join("second.json");
    fs::create_dir(second.parent().unwrap()).unwrap();
    symlink("links/second.json", &path).unwrap();
    symlink("../new/target.json", &second).unwrap();
    run(&path, "4, 64;128, 2");
    assert_eq!(fs::read_to_string(path.with_file_name("new").join("target.json")).unwrap(), VERSION_1);
    assert!(second.is_symlink());

    fs::set_permissions(&path, PermissionsExt::from_mode(0o444)).unwrap();
    assert!(run(&path, "8, 8")[1].ends_with("it is read-only") && path.is_symlink());
    assert_eq!(fs::read_to_string(&path).unwrap(), VERSION_1);
}

#[test]
fn a_loop_of_links_is_reported() {
    let path = fresh("loop");
    symlink(&path, &path).unwrap();
    assert!(run(&path, "8, 8")[1].contains("symbolic links") && path.is_symlink());
}

#[test]
fn a_lock_that_is_held_fails_no_launch() {
    let path = fresh("locked");
    let lock = fs::File::create(path.with_added_extension("lock")).unwrap();
    lock.lock().unwrap();
    assert!(run(&path, "8, 8")[1].contains("tuning.json.lock`: another process holds the lock"));
}
