//! The table of targets, and their names.

use launch_runtime::{Capability, Dim3, RegisterAllocation, Target, Targets, targets};
use launch_tests::csv;

use crate::target;

#[test]
fn the_table_equals_the_published_limits() {
    let rows = csv::rows(include_str!("../../data/targets.csv"));
    assert_eq!(rows.len(), 32);
    assert!(Target::all().take(32).eq(rows.iter().map(|row| target(row.text("target")))));
    for row in rows {
        let limits = target(row.text("target")).limits();
        let size = |name: &str| ["x", "y", "z"].map(|axis| row.number(&format!("{name}_{axis}")));
        let axes = |size: Dim3| [size.x, size.y, size.z];
        assert_eq!([axes(limits.max_block), axes(limits.max_grid)], [size("max_block"), size("max_grid")], "{row:?}");
        macro_rules! columns {
            ($($column:ident)+) => {
                $(assert_eq!(u32::from(limits.$column), row.number(stringify!($column)), "{} {row:?}", stringify!($column));)+
            };
        }
        columns!(max_threads_per_block max_threads_per_sm max_blocks_per_sm registers_per_sm registers_per_block);
        columns!(max_registers_per_thread register_allocation_unit warp_allocation_granularity shared_per_sm);
        columns!(shared_per_block shared_per_block_optin shared_reserved_per_block shared_allocation_unit);
        columns!(max_param_bytes max_portable_cluster cooperative_launch);
        let per_block = limits.register_allocation == RegisterAllocation::PerBlock;
        assert_eq!(per_block, row.text("register_allocation_granularity") == "block");
    }
}

#[test]
fn each_row_is_consistent() {
    for target in Target::all() {
        let limits = target.limits();
        assert_eq!(Target::new(target.capability()), Some(target));
        assert!(limits.max_threads_per_block <= limits.max_threads_per_sm, "{target}");
        assert!(limits.registers_per_block <= limits.registers_per_sm, "{target}");
        assert!(limits.shared_per_block <= limits.shared_per_block_optin, "{target}");
        assert!(limits.shared_per_block_optin + limits.shared_reserved_per_block <= limits.shared_per_sm, "{target}");
        assert!(limits.max_portable_cluster <= limits.max_cluster, "{target}");
    }
}

#[test]
fn a_minor_number_past_9_is_not_the_next_major() {
    let odd = Capability::new(8, 10);
    assert_eq!((Target::new(odd), odd.to_string()), (None, "sm_8.10".to_owned()));
    let device = launch_core::__private::device(0, odd);
    assert_eq!((&device.limits, device.owner().to_string()), (target("sm_89").limits(), "GPU 0 (sm_8.10)".to_owned()));
    assert!(!launch_core::__private::PtxTarget::parse("sm_90").unwrap().runs_on(odd));
}

fn names(targets: Targets) -> String {
    targets.iter().map(|target| target.to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn names_lists_and_ranges_mean_these_rows() {
    assert_eq!(names(targets!(sm_90a)), "sm_90");
    assert_eq!(names(targets!(compute_80)), "sm_80");
    assert_eq!(names(targets!(sm_100f)), "sm_100 sm_103 sm_107");
    assert_eq!(names(targets!(sm_110f, compute_120f)), "sm_101 sm_110 sm_120 sm_121");
    assert_eq!(names(targets!([sm_90, sm_35,])), "sm_35 sm_90");
    assert_eq!(names(targets!(sm_75..=sm_87)), "sm_75 sm_80 sm_86 sm_87");
    assert_eq!(names(targets!(sm_11, sm_110..)), "sm_11 sm_110 sm_120 sm_121");
    assert_eq!(targets!(sm_10..).iter().count(), 32);
    assert_eq!(" [sm_11, sm_110.. ]".parse(), Ok(targets!(sm_11).union(targets!(sm_110..))));
}

#[test]
fn a_wrong_name_suggests_the_nearest() {
    for (wrong, nearest) in
        [("sm_91", 90), ("sm86", 86), ("8.6", 86), ("sm_9", 90), ("sm_355", 35), ("sm_+75", 75), ("sm_90f", 90)]
    {
        let message = wrong.parse::<Targets>().unwrap_err().to_string();
        assert!(message.ends_with(&format!("did you mean `sm_{nearest}`?")), "{wrong}: {message}");
    }
    for wrong in ["", "[]", ",", "..", "sm_", "sm_99999999999999", "sm_75..=", "é"] {
        assert!(wrong.parse::<Targets>().is_err(), "{wrong}");
    }
}
