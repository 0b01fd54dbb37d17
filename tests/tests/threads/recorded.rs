//! The launches of `kernels/memory`, which ran on a GPU.

use std::collections::HashMap;

use launch_tests::recorded::{IDIOMS, LAUNCHES, launches};

use crate::{prepared, rules};

/// The kernels that have a finding in one of their right launches.
fn reported(table: &'static str, plain: &str, build: &str) -> Vec<String> {
    let (mut seen, mut reported) = (HashMap::new(), Vec::new());
    for launch in launches(table).iter().filter(|launch| launch.slip == "none") {
        let file = format!("memory/{}", if launch.ptx == plain { build } else { launch.ptx });
        let threads = seen.entry(launch.kernel).or_insert_with(|| prepared(&file, launch.kernel));
        let found = launch.with_launch(|launch| rules(threads, launch));
        reported.extend(
            found.iter().map(|rule| format!("{} {} {}: {}", launch.kernel, launch.grid, launch.block, rule.name())),
        );
    }
    reported
}

#[test]
fn no_right_launch_of_everyday_kernels_is_reported() {
    for build in ["kernels.ptx", "kernels-debug.ptx"] {
        assert_eq!(reported(LAUNCHES, "kernels.ptx", build), [""; 0], "{build}");
    }
}

#[test]
fn no_right_launch_of_other_idioms_is_reported() {
    for build in ["idioms.ptx", "idioms-debug.ptx"] {
        assert_eq!(reported(IDIOMS, "idioms.ptx", build), [""; 0], "{build}");
    }
}
