//! The verdicts of `compute-sanitizer`.

use std::collections::BTreeMap;

use launch_tests::recorded::{IDIOMS, LAUNCHES, Recorded, is_clean_in_debug_build, launches, programs};

/// The faults that are refused, and for each kernel those that are not. No other launch may be refused.
fn replay(launches: &[Recorded], plain: &str, build: &str) -> (usize, BTreeMap<&'static str, usize>) {
    let (programs, mut refused, mut missed) = (programs(launches, plain, build), 0, BTreeMap::new());
    for launch in launches {
        match launch.dry_run(&programs[launch.kernel]).fault {
            fault if launch.is_clean || launch.depends_on_data => assert_eq!(fault, None, "{build}: {launch:?}"),
            Some(_) => refused += 1,
            None => *missed.entry(launch.kernel).or_default() += 1,
        }
    }
    (refused, missed)
}

#[test]
fn every_certain_fault_of_everyday_kernels_is_refused_in_every_build() {
    for build in ["kernels.ptx", "kernels-debug.ptx", "kernels-lineinfo.ptx", "kernels-sm120.ptx"] {
        assert_eq!(replay(&launches(LAUNCHES), "kernels.ptx", build), (416, BTreeMap::new()), "{build}");
    }
}

#[test]
fn other_idioms_are_refused_but_for_an_address_from_two_pointers() {
    assert_eq!(replay(&launches(IDIOMS), "idioms.ptx", "idioms.ptx"), (526, [("copy_by_distance", 5)].into()));
}

#[test]
fn other_idioms_are_refused_in_a_debug_build() {
    let mut launches = launches(IDIOMS);
    launches.iter_mut().for_each(|launch| launch.is_clean |= is_clean_in_debug_build(launch, "idioms-debug.ptx"));
    assert_eq!(replay(&launches, "idioms.ptx", "idioms-debug.ptx"), (524, [("copy_by_distance", 5)].into()));
}

#[test]
fn a_fault_has_its_source_line_if_the_ptx_has_lines() {
    let launches = launches(LAUNCHES);
    let short = launches.iter().find(|launch| launch.kernel == "saxpy" && !launch.is_clean).unwrap();
    let line = |build| short.dry_run(&programs(&launches, "kernels.ptx", build)["saxpy"]).fault.unwrap().line;
    assert_eq!(line("kernels.ptx"), None);
    let source = include_str!("../../kernels/memory/kernels.cu");
    for line in [line("kernels-lineinfo.ptx").unwrap(), line("kernels-debug.ptx").unwrap()] {
        assert!(line.file.ends_with("kernels.cu"), "{line:?}");
        assert!(source.lines().nth(line.line as usize - 1).unwrap().contains("saxpy"), "{line:?}");
    }
}
