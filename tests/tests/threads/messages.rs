//! The words of each finding, and its fix.

use launch_tests::csv;

use crate::{LAUNCHES, prepared, violation, with_launch};

#[test]
fn each_slip_has_its_witness_and_its_fix() {
    let mut all = String::new();
    for row in csv::rows(LAUNCHES).iter().filter(|row| !row.text("rule").is_empty()) {
        let threads = prepared("threads/kernels.ptx", row.text("kernel"));
        let launch = ["kernel", "grid", "block"].map(|column| row.text(column)).join(" ");
        all += &format!("# {launch}\n{}\n\n", with_launch(row, |launch| violation(&threads, launch)));
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/threads/messages.txt");
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(path, &all).unwrap();
    }
    assert_eq!(all, std::fs::read_to_string(path).unwrap().replace('\r', ""));
}
