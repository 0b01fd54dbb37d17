//! The words of each finding, and its fix.

use launch_tests::csv;

use crate::{FRESH, LAUNCHES, prepared, violation, with_launch};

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

/// The message for the first launch of `kernel` in `fresh.csv`.
fn message(kernel: &str) -> String {
    let (rows, threads) = (csv::rows(FRESH), prepared("threads/fresh.ptx", kernel));
    let row = rows.iter().find(|row| row.text("kernel") == kernel).unwrap();
    with_launch(row, |launch| violation(&threads, launch)).to_string()
}

#[test]
fn the_block_of_a_fix_is_flat_if_the_kernel_reads_only_x() {
    let message = message("flat_double");
    assert!(message.contains("block = 32 with grid = 313 passes every check"), "{message}");
}

#[test]
fn no_grid_is_offered_that_may_pass_by_doing_less() {
    let message = message("grid_for_block");
    assert!(message.contains("help: the kernel's bounds test lets 250 blocks through"), "{message}");
}

#[test]
fn an_unused_axis_is_named_and_its_fix_keeps_the_other_axes() {
    let message = message("batch_forgotten");
    assert!(message.contains("the grid has 8 blocks on y, but the kernel never reads `blockIdx.y`"), "{message}");
    assert!(message.contains("grid = 4 passes every check"), "{message}");
}
