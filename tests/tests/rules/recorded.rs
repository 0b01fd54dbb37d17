//! Answers recorded from an H100's driver and from NVIDIA's `cuda_occupancy.h`.

use std::collections::HashMap;

use launch_core::__private::{Extent, KernelFacts, Request};
use launch_runtime::{Rule, Usage, occupancy};
use launch_tests::csv;

use crate::{gpu, judge, sized, target};

fn kernels() -> HashMap<&'static str, KernelFacts> {
    let kernel = |row: &csv::Row<'static>| KernelFacts {
        registers: row.number("registers"),
        static_shared: row.number("static_shared"),
        max_threads: row.size("maxntid").map(|size| size.volume() as u32),
        required_block: row.size("reqntid"),
        required_cluster: row.size("reqnctapercluster"),
        needs_cluster: row.number("explicitcluster") == 1,
        max_cluster: row.text("maxclusterrank").parse().ok(),
        ..KernelFacts::UNKNOWN
    };
    csv::rows(include_str!("../../data/h100-kernels.csv")).iter().map(|row| (row.text("kernel"), kernel(row))).collect()
}

#[test]
fn all_launches_of_the_h100_agree() {
    let (kernels, rows) = (kernels(), csv::rows(include_str!("../../data/h100-launches.csv")));
    assert_eq!(rows.len(), 3000);
    for row in rows {
        let size = |column| row.size(column).map(Extent::of);
        let request = Request {
            shared: Some(Extent::new([row.number("shared").into(), 1, 1])),
            cluster: size("cluster"),
            cooperative: row.number("cooperative") == 1,
            ..sized(size("grid").unwrap().axes(), size("block").unwrap().axes())
        };
        let case = judge(request, gpu("sm_90", 132), kernels[row.text("kernel")]);
        let rules: Vec<Rule> = case.violations().map(|violation| violation.rule()).collect();
        match row.text("driver") {
            "SUCCESS" => assert_eq!(rules, [], "{row:?}"),
            "LAUNCH_OUT_OF_RESOURCES" => assert!(rules.contains(&Rule::Registers), "{row:?} {rules:?}"),
            _ => assert_ne!(rules, [], "{row:?}"),
        }
    }
}

#[test]
fn the_largest_block_of_each_kernel_is_the_drivers() {
    let kernels = kernels();
    for row in csv::rows(include_str!("../../data/h100-kernels.csv")) {
        let kernel = KernelFacts {
            required_block: None,
            required_cluster: None,
            needs_cluster: false,
            ..kernels[row.text("kernel")]
        };
        let fits = |threads: u32| judge(sized([1; 3], [threads.into(), 1, 1]), gpu("sm_90", 132), kernel).is_legal();
        let most = row.number("driver_max_threads");
        assert!(fits(most) && !fits(most + 1), "{row:?}");
    }
}

#[test]
fn all_occupancies_of_the_h100_are_exact() {
    let (kernels, rows) = (kernels(), csv::rows(include_str!("../../data/h100-occupancy.csv")));
    assert_eq!(rows.len(), 1500);
    for row in rows {
        let kernel = kernels[row.text("kernel")];
        let usage = Usage::threads(row.number("threads")).registers(kernel.registers);
        let found = occupancy(target("sm_90").limits(), usage.shared(row.number("shared") + kernel.static_shared));
        assert_eq!(found.blocks_per_sm, row.number("blocks_per_sm"), "{row:?}");
    }
}

#[test]
fn all_occupancies_by_target_are_exact() {
    let rows = csv::rows(include_str!("../../data/occupancy-by-target.csv"));
    assert_eq!(rows.len(), 1040);
    for row in rows {
        let usage =
            Usage::threads(row.number("threads")).registers(row.number("registers")).shared(row.number("shared"));
        let found = occupancy(target(row.text("target")).limits(), usage);
        assert_eq!(found.blocks_per_sm, row.number("blocks_per_sm"), "{row:?}");
    }
}
