//! The check `threads`: its engine, and a launch that asks for it.

#[cfg(target_os = "linux")]
mod launches;
mod messages;
mod recorded;
#[cfg(target_os = "linux")]
mod tuning;

use std::collections::HashMap;

use launch_core::__private::{Allowed, Shape};
use launch_dry_run::{Launch, Threads};
use launch_ptx::Outline;
use launch_runtime::{Dim3, Rule, Violation};
use launch_tests::csv::{self, Row};
use launch_tests::recorded::{Argument, arguments};

/// The kernel `name` of a PTX file in `kernels/`.
fn prepared(file: &str, name: &str) -> Threads {
    let ptx = std::fs::read(format!("{}/kernels/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    Threads::new(Outline::read(&ptx).unwrap().decode(&ptx, name).unwrap())
}

fn rules(threads: &Threads, launch: &Launch<'_>) -> Vec<Rule> {
    threads.run(launch, Allowed::NONE).findings.iter().map(|finding| finding.rule()).collect()
}

/// Runs `work` on the launch in a `row` of a table in `kernels/threads`.
fn with_launch<R>(row: &Row<'_>, work: impl FnOnce(&Launch<'_>) -> R) -> R {
    let given = arguments(row.text("args"));
    let arguments: Vec<_> = given.iter().map(Argument::passed).collect();
    let (grid, block, shared) = (row.size("grid").unwrap(), row.size("block").unwrap(), row.number("shared"));
    work(&Launch { grid, block, cluster: None, cooperative: false, shared, arguments: &arguments, items: &[] })
}

/// The first violation of `launch`. Its fix may have any shape.
fn violation(threads: &Threads, launch: &Launch<'_>) -> Violation {
    let reshape = |block: Dim3, grid: Option<Dim3>| Some(Shape { grid: grid?, block, shared: launch.shared });
    threads.violation(launch, &threads.run(launch, Allowed::NONE).findings[0], Allowed::NONE, &reshape)
}

/// The rows of `table` whose first finding in the PTX `file` is not their `rule`.
fn misjudged(table: &str, file: &str) -> Vec<String> {
    let mut kernels = HashMap::new();
    let judge = |row: &Row<'_>| {
        let threads = kernels.entry(row.text("kernel").to_owned()).or_insert_with_key(|name| prepared(file, name));
        let found = with_launch(row, |launch| rules(threads, launch)).first().map_or("", |rule| rule.name());
        let launch = ["kernel", "grid", "block"].map(|column| row.text(column)).join(" ");
        (found != row.text("rule")).then(|| format!("{launch}: {found}"))
    };
    csv::rows(table).iter().filter_map(judge).collect()
}

const LAUNCHES: &str = include_str!("../../kernels/threads/launches.csv");
const FRESH: &str = include_str!("../../kernels/threads/fresh.csv");

#[test]
fn each_slip_breaks_its_rule_and_no_right_launch_breaks_one() {
    assert_eq!(misjudged(LAUNCHES, "threads/kernels.ptx"), [""; 0]);
}

#[test]
fn a_debug_build_of_the_kernels_gets_the_same_verdicts() {
    assert_eq!(misjudged(LAUNCHES, "threads/kernels-debug.ptx"), [""; 0]);
}

#[test]
fn everyday_slips_are_found_but_for_those_with_no_witness() {
    let missed = [
        "histogram_flush_slip 64 256: ",
        "lookup_slip 4 256: ",
        "count_positive_slip 4 256: ",
        "interleave_slip 4 256: ",
        "tally_slip 4 256: ",
    ];
    assert_eq!(misjudged(include_str!("../../kernels/threads/slips.csv"), "threads/slips.ptx"), missed);
}

#[test]
fn slips_in_later_kernels_are_found_unless_data_decides_an_address() {
    let missed = ["rank_sort 1 128: ", "embedding_gradient_slip 100 128: "];
    assert_eq!(misjudged(include_str!("../../kernels/threads/later.csv"), "threads/later.ptx"), missed);
}

#[test]
fn fresh_slips_are_found_but_for_the_kinds_that_the_manual_lists() {
    let missed = ["interior 3 256: ", "halving_sum 5 200: ", "flag_not_cleared 4 128: ", "smooth_in_place 4 256: "];
    assert_eq!(misjudged(FRESH, "threads/fresh.ptx"), missed);
}

#[test]
fn right_kernels_that_look_wrong_pass_but_for_the_kinds_that_need_allow() {
    let reported = [
        "chunk_down 4 256: short_grid",
        "spare_element 4 128: write_race",
        "padded_output 4 128: unwritten_shared",
        "floyd_min 1 16x16: missing_barrier",
    ];
    assert_eq!(misjudged(include_str!("../../kernels/threads/lookalikes.csv"), "threads/lookalikes.ptx"), reported);
}

#[test]
fn right_kernels_that_come_close_to_a_rule_pass() {
    assert_eq!(misjudged(include_str!("../../kernels/threads/right.csv"), "threads/right.ptx"), [""; 0]);
}
