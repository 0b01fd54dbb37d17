//! Printouts of every age, pasted in every way.

use serde_json::{Value, json as object};

use crate::{bad_input, json, run};

const RECENT: &str = include_str!("../printouts/cuda-13.txt");
const OLDEST: &str = include_str!("../printouts/cuda-2.txt");
const TWO: &str = include_str!("../printouts/cuda-3-and-4.txt");

/// A launch that is past each limit, so that the violations show them all.
fn limits(printout: impl AsRef<[u8]>) -> Value {
    json("--device-query - --grid 4294967295x70000x70000 --block 2048x2048x65 --shared 1MiB --cooperative", printout)
}

fn threads(printout: &str) -> Vec<Value> {
    let found = json("--device-query -", printout);
    found["gpus"].as_array().unwrap().iter().map(|gpu| gpu["max_resident_threads"].clone()).collect()
}

#[test]
fn old_printouts_take_threads_per_sm_from_the_table() {
    assert_eq!(threads(OLDEST), [12 * 768]);
    assert_eq!(
        threads(
            &OLDEST.replace("Major rev", "CUDA Capability Major rev").replace("Minor rev", "CUDA Capability Minor rev")
        ),
        [12 * 768]
    );
    assert_eq!(threads(TWO), [14 * 1536, 12 * 1024]);
    assert_eq!(json("--device-query - --device 1", TWO)["gpus"][0]["name"], "GeForce GT 240");
}

#[test]
fn a_device_is_judged_by_what_it_reports() {
    // The table allows a third axis on sm_20, and cooperative launches on sm_86.
    assert_eq!(json("--device-query - --device 0 --grid 1x1x2", TWO)["violations"][0]["limit"], 1);
    assert_eq!(json("--device-query - --cooperative", RECENT.replace("Yes", "No"))["legal"], false);
    assert_eq!(json("--device-query - --shared 99KiB", RECENT)["legal"], true);
    let future = json("--device-query -", RECENT.replace("8.6", "15.0"));
    assert_eq!(
        (&future["gpus"][0]["target"], &future["max_resident_threads"]),
        (&object!("sm_150"), &object!(82 * 1536))
    );
}

#[test]
fn the_way_of_pasting_changes_nothing() {
    let each_line = |change: fn(&str) -> String| RECENT.lines().map(change).collect::<String>();
    let clean = limits(RECENT);
    for pasted in [
        RECENT.replace('\n', "\r\n"),
        RECENT.replace('\n', "\r"),
        RECENT.replace('\n', "\n\n"),
        RECENT.replace('\n', " "),
        RECENT.replace(' ', "\u{a0}"),
        RECENT.replace(":  ", ":\n").replace("of threads", "of\nthreads"),
        RECENT.replace("0: \"GeForce RTX 3090\"", "0: “GeForce RTX 3090”"),
        RECENT.replace("2147483647, 65535, 65535", "2,147,483,647, 65,535, 65,535").replace("1536", "1,536"),
        RECENT.replace("(1024, 1024, 64)", "(1024,1024,64)").replace("49152 bytes", "48 KB").replace("65536", "65 536"),
        format!(
            "\u{feff}Why is the maximum number of threads per block so low on device 0: any idea?\n```\n{RECENT}```"
        ),
        each_line(|line| format!("{}\n", line.trim())),
        each_line(|line| format!("> {line}\n")),
    ] {
        assert_eq!(limits(&pasted), clean, "{pasted}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{RECENT}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(limits(utf16), clean);
    assert_eq!(limits(RECENT.to_uppercase())["violations"], clean["violations"]);
    assert_eq!(limits(RECENT.replace("49152 bytes", "zu bytes"))["violations"], clean["violations"]);
}

#[test]
fn devices_are_told_apart_without_their_headings() {
    let headless: String =
        TWO.lines().filter(|line| !line.starts_with("Device")).flat_map(|line| [line, "\n"]).collect();
    assert_eq!(threads(&headless), threads(TWO));
}

#[test]
fn a_name_stays_text() {
    let name = "A \"quoted\" \\ name\x1b[2J";
    let printout = RECENT.replacen("GeForce RTX 3090", name, 1);
    assert_eq!(json("--device-query -", &printout)["gpus"][0]["name"], name);
    assert!(run("--device-query -", &printout).stdout.contains("A \"quoted\" \\ name\u{fffd}[2J"));
}

#[test]
fn what_cannot_be_read_is_named() {
    for (printout, cause) in [
        (String::new(), "standard input: this is no deviceQuery printout"),
        ("cudaGetDeviceCount returned 35\nResult = FAIL".to_owned(), "this is no deviceQuery printout"),
        (RECENT.replace("1536", "lots"), "line 11: cannot read `lots` as the threads per multiprocessor"),
        (RECENT.replace("1536", "0"), "cannot read `0`"),
        (RECENT.replace("1536", "1.5"), "cannot read `1.5`"),
        (RECENT.replace("1536", "99999999999"), "cannot read `99999999999`"),
        (RECENT.replace("1024, 64)", "64)"), "cannot read `(1024, 64)` as the largest block"),
        (RECENT.replace("Major/Minor", ""), "line 4: device 0 lacks its `CUDA Capability` line"),
        (RECENT.replace("8.6", "9999.9999"), "which is no real GPU's"),
        (format!("{RECENT}Maximum number of threads per block: 512"), "a second, different threads per block"),
        (RECENT.repeat(2000), "larger than the limit of 1 MiB"),
    ] {
        bad_input("--device-query -", printout, cause);
    }
    bad_input("--device-query - --device 2", TWO, "it has no device 2, only 0, 1");
}
