//! The dry run of guarded kernels: each stops where the original makes a bad access, and nowhere else.

use std::collections::HashMap;

use launch_dry_run::Program;
use launch_guard::{Guarded, LaunchId, Mode, Options, TableValues};
use launch_runtime::Dim3;
use launch_tests::recorded::{self, Argument, IDIOMS, LAUNCHES, Recorded, arguments, launches, program, programs};

use crate::{buffer, guard, options};

/// A guarded kernel in which each report starts with a bad access of its own, which the dry run then finds.
pub(crate) struct Wired {
    guarded: Guarded,
    program: Program,
}

fn buffers(launch: &Recorded) -> Vec<launch_guard::Buffer> {
    let each = |(at, argument): (usize, &Argument)| match *argument {
        Argument::Buffer { element_size, .. } => Some(buffer(at, element_size, true)),
        Argument::Null => Some(buffer(at, 1, true)),
        _ => None,
    };
    launch.arguments.iter().enumerate().filter_map(each).collect()
}

fn are_aligned(launch: &Recorded) -> bool {
    !launch.arguments.iter().any(
        |own| matches!(*own, Argument::Buffer { start, element_size, .. } if start * u64::from(element_size) % 16 != 0),
    )
}

impl Wired {
    pub(crate) fn new(ptx: &[u8], launch: &Recorded, mode: Mode) -> Self {
        let buffers = buffers(launch);
        let guarded =
            guard(ptx, launch.kernel, &Options { are_aligned: are_aligned(launch), ..options(mode, &buffers) })
                .unwrap();
        let wired = guarded.ptx.replace(".address_size 64", ".address_size 64 .shared .b32 tripwire;");
        let wired = wired.replace("$report:", "$report: st.shared.u32 [tripwire+4], 0; exit;");
        Self { program: program(wired.as_bytes(), launch.kernel), guarded }
    }

    /// Whether a thread of `launch` certainly reports a bad access. None may make one.
    pub(crate) fn reports(&self, launch: &Recorded) -> bool {
        let bytes = |argument: &Argument| match *argument {
            Argument::Buffer { length, start, element_size } => (length - start) * u64::from(element_size),
            _ => 0,
        };
        let (buffers, id) = (buffers(launch), LaunchId::leaving(1, 1));
        let bytes_of = |at: usize| bytes(&launch.arguments[buffers[at].field.parameter]);
        let values = TableValues { record: 0, id, tag: 0, is_cooperative: false, bytes_of };
        let mut with_table = launch.clone();
        with_table
            .arguments
            .push(Argument::Bytes(self.guarded.table.words(&values).flat_map(u64::to_le_bytes).collect()));
        let fault = with_table.dry_run(&self.program).fault;
        assert!(fault.as_ref().is_none_or(|fault| fault.array.as_deref() == Some("tripwire")), "{launch:?}: {fault:?}");
        fault.is_some()
    }
}

/// How many of every `nth` launch have a certain fault, and how many of those the guard is seen to report.
fn replay(table: &'static str, plain: &str, build: &str, mode: Mode, nth: usize) -> [usize; 2] {
    let launches: Vec<_> = launches(table).into_iter().step_by(nth).collect();
    let (originals, mut wired, mut counts) = (programs(&launches, plain, build), HashMap::new(), [0; 2]);
    for launch in &launches {
        let new = || Wired::new(&recorded::ptx(if launch.ptx == plain { build } else { launch.ptx }), launch, mode);
        let reports =
            wired.entry((launch.kernel, buffers(launch), are_aligned(launch))).or_insert_with(new).reports(launch);
        let is_faulty = launch.dry_run(&originals[launch.kernel]).fault.is_some();
        assert!(!reports || is_faulty || !launch.is_clean, "{launch:?}");
        counts = [counts[0] + usize::from(is_faulty), counts[1] + usize::from(is_faulty && reports)];
    }
    counts
}

#[test]
fn a_guarded_kernel_reports_where_the_original_makes_a_bad_access() {
    for (table, plain, build, mode, nth) in [
        (LAUNCHES, "kernels.ptx", "kernels.ptx", Mode::Checked, 1),
        (LAUNCHES, "kernels.ptx", "kernels-debug.ptx", Mode::Safe, 5),
        (IDIOMS, "idioms.ptx", "idioms.ptx", Mode::Safe, 3),
    ] {
        let [faults, reported] = replay(table, plain, build, mode, nth);
        // The search finds its threads by the addresses that they reach, which a guard keeps in bounds. So it misses some.
        assert!(faults > 50 && reported * 10 > faults * 8, "{build}: {reported} of {faults}");
    }
}

#[test]
fn the_test_before_a_loop_passes_no_loop_that_leaves_its_buffer() {
    let (ptx, mut rng, mut faults) = (include_bytes!("../../kernels/guard/faults.ptx"), fastrand::Rng::with_seed(7), 0);
    let (one, mut launch) = (Dim3::new(1, 1, 1), launches(LAUNCHES).remove(0));
    (launch.kernel, launch.grid, launch.block) = ("strided_sum", one, one);
    let mut wired = None;
    for _ in 0..400 {
        // With a stride of 2³⁰, every fourth index wraps back into the buffer.
        let stride = rng.choice([0, 1, 3, -1, -2, 1 << 30, i32::MIN, i32::MAX]).unwrap();
        let (first, count) = (rng.i32(-1..42), rng.i32(-1..22));
        launch.arguments = arguments(&format!("&mut [f32; 1], &[f32; 40], {first}i32, {stride}i32, {count}i32"));
        let is_faulty = (0..count).any(|at| !(0..40).contains(&(i64::from(first) + i64::from(at) * i64::from(stride))));
        assert_eq!(
            wired.get_or_insert_with(|| Wired::new(ptx, &launch, Mode::Safe)).reports(&launch),
            is_faulty,
            "{launch:?}"
        );
        faults += usize::from(is_faulty);
    }
    assert!((100..300).contains(&faults), "{faults}");
    assert!(wired.unwrap().guarded.ptx.contains(":\n\t.pragma \"nounroll\""));
}

#[test]
fn a_test_that_ignores_predicates_reports_only_the_accesses_that_are_made() {
    let load = |at: u32| {
        format!(
            "and.b32 %r1, %n, {}; setp.ne.u32 %p1, %r1, 0; @%p1 ld.global.u32 %r2, [%b+{}]; add.u32 %r3, %r3, %r2;",
            1 << at,
            4 * at
        )
    };
    let body = format!("mov.u32 %r3, 0; {} st.global.u32 [%a], %r3;", String::from_iter((0..4).map(load)));
    let (one, mut launch) = (Dim3::new(1, 1, 1), launches(LAUNCHES).remove(0));
    (launch.kernel, launch.grid, launch.block) = ("k", one, one);
    for (length, mask) in (0..5).flat_map(|length| (0..16).map(move |mask| (length, mask))) {
        launch.arguments = arguments(&format!("&mut [u32; 1], &[u32; {length}], {mask}u32"));
        let wired = Wired::new(crate::ptx("", &body).as_bytes(), &launch, Mode::Safe);
        assert_eq!(wired.reports(&launch), mask >> length != 0, "{launch:?}");
    }
}
