//! Launches in a loop: what is remembered, and what the quick search still finds.

use std::collections::BTreeMap;

use launch_dry_run::{History, Launch, Passed, Program, Report};
use launch_runtime::Dim3;
use launch_tests::changing;
use launch_tests::recorded::{Argument, IDIOMS, LAUNCHES, Recorded, arguments, launches, program, programs};

use crate::{builds, ptx, store};

/// The instructions that a quick search of these kernels may take. The benchmark tells what they cost.
const QUICK: u64 = 8000;

/// A kernel and its history. Its caller tells launches apart by a number.
struct Loop<'a> {
    program: &'a Program,
    history: History,
}

impl<'a> Loop<'a> {
    fn new(program: &'a Program) -> Self {
        Self { program, history: History::new(program) }
    }

    fn run(&mut self, number: u64, launch: &Recorded) -> Report {
        let arguments: Vec<Passed<'_>> = launch.arguments.iter().map(Argument::passed).collect();
        let &Recorded { grid, block, shared, .. } = launch;
        let launch =
            Launch { grid, block, cluster: None, cooperative: false, shared, arguments: &arguments, items: &[] };
        self.history.run(self.program, &launch, &[number])
    }

    /// Passes 100 launches that take no time, so that only `launch` itself needs a full search.
    fn warmed(program: &'a Program, launch: &Recorded) -> Self {
        let (mut own, empty) = (Self::new(program), Recorded { grid: Dim3::new(0, 1, 1), ..launch.clone() });
        (1..100).for_each(|number| _ = own.run(u64::MAX - number, &empty));
        assert_eq!(own.run(u64::MAX, launch).fault, None);
        own
    }
}

fn shortened(mut launch: Recorded, position: usize) -> Recorded {
    let Argument::Buffer { length, .. } = &mut launch.arguments[position] else { panic!("no buffer") };
    *length -= 1;
    launch
}

/// Whether each argument can make two keys differ, among some values that are neither small nor special.
fn is_read(program: &Program, count: usize) -> Vec<bool> {
    let mut history = History::new(program);
    let mut differs = |at: usize| {
        let [one, other] = [0x4100_1000, 0x4200_2000].map(|value| reduced(&mut history, at, &[value]));
        one != other
    };
    (0..count).map(&mut differs).collect()
}

/// The words that the key has for this value of the argument at `position`.
fn reduced(history: &mut History, position: usize, value: &[u64]) -> Vec<u64> {
    let Some(filter) = history.filters().get_mut(position) else { return Vec::new() };
    let mut words = value[..filter.words()].to_vec();
    filter.reduce(&mut words);
    words
}

#[test]
fn a_value_that_is_only_compared_with_constants_counts_by_the_outcomes() {
    let keys = |body: &str| {
        let mut history = History::new(&program(ptx("", &format!("{body} st.u32 [%a], 0;")).as_bytes(), "k"));
        [5, 6, 9, 10, 1 << 31, 3].map(|value| reduced(&mut history, 2, &[value])[0])
    };
    assert_eq!(keys("add.s32 %r4, %n, 1; setp.ge.s32 %p1, %r4, 10; @%p1 ret;"), [5, 5, 9, 9, 5, 5]);
    assert_eq!(keys("setp.ge.u32 %p1, %n, 10; @%p1 ret; setp.eq.u32 %p2, %n, 6; @%p2 ret;"), [5, 6, 5, 10, 10, 5]);
    for other in ["%i", "%ntid.x"] {
        let body =
            format!("mov.u32 %r4, {other}; setp.ge.s32 %p1, %n, 10; @%p1 ret; setp.eq.u32 %p2, %n, %r4; @%p2 ret;");
        assert_eq!(keys(&body), [5, 6, 9, 10, 1 << 31, 3]);
    }
}

#[test]
fn a_value_that_decides_no_access_is_no_part_of_the_key() {
    for (kernel, expected) in [
        ("adam", &[true, true, true, true, true, false, false][..]),
        ("gemm", &[true, true, true, true, false]),
        ("heat", &[true, true, true, false]),
        ("dropout", &[true; 5]),
    ] {
        for (build, program) in builds("changing_scalars", kernel).iter().enumerate() {
            assert_eq!(is_read(program, expected.len()), expected, "{kernel}, build {build}");
        }
    }
}

#[test]
fn a_value_is_in_the_key_by_whichever_way_it_decides_an_access() {
    let depot = ".local .align 8 .b8 depot[8]; mov.u64 %rd2, depot; cvta.local.u64 %rd1, %rd2;";
    let function = ".func (.reg .b32 %y) twice(.reg .b32 %x) { add.s32 %y, %x, %x; ret; }";
    for (body, expected) in [
        ("setp.eq.u32 %p1, %n, %i; @%p1 bra END; mov.u32 %r4, 9; END: st.u32 [%a], %r4;".to_owned(), false),
        (format!("setp.eq.u32 %p1, %n, %i; @%p1 bra END; mov.u32 %r4, 9; END: {}", store("%r4")), true),
        ("setp.eq.u32 %p1, %n, %i; @%p1 ret; st.u32 [%a], 0;".to_owned(), true),
        (format!("{depot} st.u32 [%rd1], %n; st.u32 [%rd1+4], %i; ld.u32 %r4, [%rd1+4]; {}", store("%r4")), false),
        (format!("{depot} st.u32 [%rd1], %n; st.u32 [%rd1+4], %i; ld.u32 %r4, [%rd1]; {}", store("%r4")), true),
        ("call (%r4), twice, (%n); st.u32 [%a], %r4;".to_owned(), false),
        (format!("call (%r4), twice, (%n); {}", store("%r4")), true),
    ] {
        assert_eq!(is_read(&program(ptx(function, &body).as_bytes(), "k"), 3)[2], expected, "{body}");
    }
}

#[test]
fn only_the_fields_of_a_struct_that_decide_an_access_are_in_the_key() {
    let text = ptx("", "mov.u64 %rd1, n; ld.param.u16 %r4, [%rd1+10]; ld.param.u32 %r5, [n+16]; st.u32 [%b], %r5;")
        .replace(".param .u32 n", ".param .align 8 .b8 n[24]")
        .replace("ret;", &format!("{} ret;", store("%r4")));
    let field = u64::from_ne_bytes([0, 0, 255, 255, 0, 0, 0, 0]);
    assert_eq!(reduced(&mut History::new(&program(text.as_bytes(), "k")), 2, &[u64::MAX; 3]), [0, field]);
}

#[test]
fn a_new_seed_or_size_is_quick_and_a_buffer_that_is_one_short_is_still_refused() {
    for [kernel, _] in changing::KERNELS {
        let program = program(changing::PTX.as_bytes(), kernel);
        let mut own = Loop::warmed(&program, &changing::launch(kernel, 0, 0));
        let is_slow = |number: &u32| {
            let report = own.run((*number).into(), &changing::launch(kernel, *number, (*number).into()));
            assert_eq!(report.fault, None, "{kernel} {number}");
            report.instructions > QUICK
        };
        let slow: Vec<u32> = (1..40).filter(is_slow).collect();
        assert!(slow.is_empty(), "{kernel}: {slow:?}");
        // No search can tell which thread of `sample` reads the last element of `x`, and `dropout` may leave it out.
        let buffers = [("adam", 4), ("gemm", 3), ("heat", 2)].into_iter().find(|&(name, _)| name == kernel);
        for position in 0..buffers.map_or(1, |(_, count)| count) {
            let number = 5000 + position as u32;
            let short = shortened(changing::launch(kernel, number, number.into()), position);
            let fault = own.run(number.into(), &short).fault.unwrap_or_else(|| panic!("{kernel} {position}"));
            assert_eq!(fault.access.witness().argument, Some(position));
            assert_eq!(own.run(number.into(), &short).fault, Some(fault));
        }
    }
}

#[test]
fn a_kernel_whose_threads_are_slow_to_follow_is_still_checked_in_a_loop() {
    for (kernel, [grid, block], list) in [
        ("tiles", [33, 32], "&mut [f32; 131072], &[f32; 32768], 64i32, 64i32, 32i32"),
        ("rows", [256, 128], "&mut [f32; 1024], &[f32; 786432], 768i32"),
        ("scan", [1, 64], "&mut [f32; 63], &[i32; 1]"),
    ] {
        let (grid, block, arguments) = (Dim3::new(grid, 1, 1), Dim3::new(block, 1, 1), arguments(list));
        let launch = Recorded { grid, block, arguments, ..changing::launch("adam", 0, 0) };
        for (build, program) in builds("overruns", kernel).iter().enumerate() {
            let report = Loop::warmed(program, &launch).run(0, &shortened(launch.clone(), 0));
            assert!(report.fault.is_some(), "{kernel}, build {build}");
        }
    }
}

#[test]
fn another_length_alone_needs_no_search_while_it_is_enough() {
    let program = program(changing::PTX.as_bytes(), "adam");
    let (mut own, mut launch) = (Loop::new(&program), changing::launch("adam", 0, 0));
    launch.arguments[0] = arguments("&mut [f32; 2000000]").remove(0);
    assert_eq!(own.run(0, &launch).fault, None);
    let has_passed =
        |first: u64| own.history.has_passed(&[0], &[first, 1_000_003, 1_000_003, 1_000_003].map(|n| 4 * n));
    assert_eq!([3_000_000, 1_000_003, 1_000_002].map(has_passed), [true, true, false]);
    assert!(own.run(0, &shortened(changing::launch("adam", 0, 0), 0)).fault.is_some());
}

#[test]
fn a_launch_that_takes_another_path_or_layout_gets_the_full_search() {
    // Only an odd `n` makes the second store, whose largest index no aiming finds.
    let body = "st.u32 [%a], 0; and.b32 %r4, %n, 1; setp.eq.u32 %p1, %r4, 0; @%p1 ret;
        mul.lo.u32 %r5, %i, %i; rem.u32 %r5, %r5, 1009; mul.wide.u32 %rd1, %r5, 4; add.s64 %rd1, %b, %rd1; st.u32 [%rd1], 0;";
    let program = program(ptx("", body).as_bytes(), "k");
    let launch = |grid: u32, n: u32| Recorded {
        grid: Dim3::new(grid, 1, 1),
        block: Dim3::new(8, 1, 1),
        arguments: arguments(&format!("&mut [u32; 1], &mut [u32; 1008], {n}u32")),
        ..changing::launch("adam", 0, 0)
    };
    assert!(Loop::warmed(&program, &launch(100, 2)).run(0, &launch(100, 3)).fault.is_some());
    assert!(Loop::warmed(&program, &launch(1, 3)).run(0, &launch(100, 3)).fault.is_some());
}

#[test]
fn a_kernel_that_swizzles_its_blocks_loses_no_fault_in_a_loop() {
    // Block `b` takes the place of block `b % 8 * (gridDim.x / 8) + b / 8`.
    let body = "mov.u32 %r4, %nctaid.x; shr.u32 %r4, %r4, 3; and.b32 %r5, %r1, 7; shr.u32 %r6, %r1, 3;
        mad.lo.s32 %r7, %r5, %r4, %r6; mad.lo.s32 %i, %r7, %r2, %r3; setp.ge.s32 %p1, %i, %n; @%p1 ret;";
    let program = program(ptx("", &format!("{body} {}", store("%i"))).as_bytes(), "k");
    let launch = |n: u32| Recorded {
        grid: Dim3::new(n.div_ceil(2048) * 8, 1, 1),
        arguments: arguments(&format!("&mut [u32; {n}], None, {n}i32")),
        ..changing::launch("adam", 0, 0)
    };
    let (mut own, mut rng, mut refused) = (Loop::new(&program), fastrand::Rng::with_seed(1), 0);
    for number in 0..130 {
        let right = launch(rng.u32(1000..60_000));
        if number < 110 {
            assert_eq!(own.run(number, &right).fault, None);
        } else if shortened(right.clone(), 0).dry_run(&program).fault.is_some() {
            assert!(own.run(number, &shortened(right, 0)).fault.is_some(), "launch {number}");
            refused += 1;
        }
    }
    assert!(refused >= 10, "{refused}");
}

/// The faults that the full search finds, and by kernel those of them that a kernel in a loop then passes.
fn replay(table: &'static str, build: &str) -> (usize, BTreeMap<&'static str, usize>) {
    let launches = launches(table);
    let (programs, mut found, mut missed) =
        (programs(&launches, &build.replace("-debug", ""), build), 0, BTreeMap::new());
    for (kernel, program) in &programs {
        let own: Vec<&Recorded> = launches.iter().filter(|launch| launch.kernel == *kernel).collect();
        let mut history = Loop::warmed(program, own.iter().find(|launch| launch.is_clean).unwrap());
        for (number, launch) in own.iter().enumerate().filter(|(_, launch)| launch.is_clean) {
            assert_eq!(history.run(number as u64, launch).fault, None, "{launch:?}");
        }
        for (number, launch) in own.iter().enumerate().filter(|(_, launch)| !launch.is_clean) {
            if history.run(number as u64, launch).fault.is_some() {
                found += 1;
            } else if launch.dry_run(program).fault.is_some() {
                *missed.entry(*kernel).or_default() += 1;
            }
        }
    }
    (found, missed)
}

#[test]
fn the_quick_search_refuses_nearly_all_recorded_faults() {
    for (table, build, least) in
        [(LAUNCHES, "kernels.ptx", 416), (LAUNCHES, "kernels-debug.ptx", 415), (IDIOMS, "idioms.ptx", 524)]
    {
        let (found, missed) = replay(table, build);
        assert!(found >= least, "{build}: {found}, {missed:?}");
    }
}
