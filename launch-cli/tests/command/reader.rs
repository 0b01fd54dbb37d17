//! What the reader of PTX assumes reaches the report.

use crate::{json, run};

const HELPERS: &str = "--target sm_90 --ptx ../tests/kernels/reader/shared_helpers.ptx";
const UNCERTAIN: &str = "--target sm_90 --ptx ../tests/kernels/reader/uncertain.ptx";

#[test]
fn twins_get_one_verdict() {
    for kernel in ["k0", "k99"] {
        let found = json(&format!("{HELPERS} --kernel {kernel} --shared 200000"), "");
        assert_eq!(found["violations"][0]["rule"], "shared_memory", "{kernel}");
    }
}

#[test]
fn assumptions_are_listed_in_text_and_in_json() {
    let (text, object) = (run(UNCERTAIN, "").stdout, json(UNCERTAIN, ""));
    let (_, listed) = text.split_once("Assumed").unwrap();
    for words in ["the size of `image` is not certain", "functions reached through a pointer"] {
        assert!(listed.contains(words) && object["assumptions"].to_string().contains(words), "{text}");
    }
}

#[test]
fn a_given_figure_of_shared_memory_needs_no_assumption() {
    let assumed = json(&format!("{UNCERTAIN} --static-shared 400"), "")["assumptions"].to_string();
    assert!(assumed.contains("`image`") && !assumed.contains("pointer"), "{assumed}");
}
