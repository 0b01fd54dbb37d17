//! Long loops, which are skipped by arithmetic.

use launch_dry_run::Gap;

use crate::{element, needs, ptx, run, store};

fn counted(step: &str, body: &str) -> String {
    format!("mov.u32 %r4, %i; L: {body} add.s32 %r4, %r4, {step}; setp.lt.s32 %p1, %r4, %n; @%p1 bra L;")
}

#[test]
fn a_billion_iterations_cost_no_more_than_a_thousand() {
    let kernel = ptx("", &counted("1", &store("%r4")));
    let cost = |iterations: u32| needs(iterations.into(), &kernel, [1, 1], iterations).instructions;
    assert_eq!(cost(1_000_000_000), cost(1000));
}

#[test]
fn the_thread_with_the_last_iteration_of_a_grid_stride_loop_is_found() {
    let kernel =
        ptx("", &format!("mov.u32 %r5, %nctaid.x; mul.lo.s32 %r5, %r5, %r2; {}", counted("%r5", &store("%r4"))));
    let access = needs(1_000_000_007, &kernel, [132, 256], 1_000_000_007).fault.unwrap().access;
    assert_eq!(access.block.x * 256 + access.thread.x, 1_000_000_006 % (132 * 256));
}

#[test]
fn nested_loops_pointers_and_counters_on_the_stack_reach_their_last_iteration() {
    let inner = format!(
        "mov.u32 %r5, 0; M: mad.lo.s32 %r6, %r4, %n, %r5; {} add.s32 %r5, %r5, 1; setp.lt.s32 %p2, %r5, %n; @%p2 bra M;",
        store("%r6")
    );
    needs(900_000_000, &ptx("", &counted("1", &inner)), [1, 1], 30_000);

    let bumping = "mov.u32 %r5, 0; M: st.u32 [%a], 0; add.s64 %a, %a, 4; add.s32 %r5, %r5, 1; setp.lt.s32 %p2, %r5, 100; @%p2 bra M;";
    needs(100_000_000, &ptx("", &counted("1", bumping)), [1, 1], 1_000_000);

    let pointers =
        "mad.wide.u32 %rd1, %n, 4, %a; L: st.u32 [%a], 0; add.s64 %a, %a, 4; setp.ne.u64 %p1, %a, %rd1; @%p1 bra L;";
    needs(1 << 30, &ptx("", pointers), [1, 1], 1 << 30);

    let on_stack = format!(
        ".local .align 4 .b8 depot[4]; st.local.u32 [depot], 0;
        L: ld.local.u32 %r4, [depot]; {} add.s32 %r4, %r4, 1; st.local.u32 [depot], %r4; setp.lt.s32 %p1, %r4, %n; @%p1 bra L;",
        store("%r4")
    );
    needs(1 << 30, &ptx("", &on_stack), [1, 1], 1 << 30);
}

#[test]
fn a_skip_stops_where_a_guard_in_the_loop_changes() {
    let guarded = format!("setp.ge.s32 %p2, %r4, 777777; @%p2 bra SKIP; {} SKIP:", store("%r4"));
    needs(777_777, &ptx("", &counted("1", &guarded)), [1, 1], 1_000_000_000);
}

#[test]
fn what_only_starts_like_a_straight_line_is_not_taken_for_one() {
    for index in [
        "rem.u32 %r5, %r4, 100;",
        "and.b32 %r5, %r4, 63;",
        "min.s32 %r5, %r4, 99;",
        "cvt.u8.u32 %r5, %r4; shr.u32 %r5, %r5, 2;",
    ] {
        let kernel = ptx("", &counted("1", &format!("{index} {}", store("%r5"))));
        assert_eq!(run(&kernel, [1, 1], "&mut [u32; 100], None, 1000000i32").fault, None, "{index}");
    }
}

#[test]
fn a_loop_that_data_may_end_is_certain_only_of_its_first_iteration() {
    let searching = |start| {
        counted(
            "1",
            &format!(
                "add.s32 %r6, %r4, {start}; {} ld.u32 %r5, [%b]; setp.eq.u32 %p2, %r5, 0; @%p2 ret;",
                store("%r6")
            ),
        )
    };
    assert_eq!([element(&searching(3), 1000), element(&searching(4), 1000)], [None, Some(4)]);
}

#[test]
fn an_endless_loop_ends_its_thread() {
    for body in [
        "L: ld.volatile.u32 %r4, [%b]; bra L;",
        "L: ld.volatile.u32 %r4, [%b]; mad.lo.s32 %n, %n, 5, 2; setp.ne.s32 %p1, %n, 1; @%p1 bra L;",
    ] {
        let report = run(&ptx("", &format!("{body} st.u32 [%a], 0;")), [1, 1], "None, &[u32; 1], 0i32");
        assert_eq!((report.fault, report.gaps), (None, vec![Gap::Budget]), "{body}");
    }
}

/// Each verdict on a random loop is that of following it iteration by iteration, or else a miss.
#[test]
fn a_skip_agrees_with_following_every_iteration() {
    type Apply = fn(i32, i32) -> i32;
    let operations: [(&str, Apply); 10] = [
        ("add.s32", i32::wrapping_add),
        ("sub.s32", i32::wrapping_sub),
        ("mul.lo.s32", i32::wrapping_mul),
        ("min.s32", i32::min),
        ("max.u32", |a, b| (a as u32).max(b as u32) as i32),
        ("and.b32", |a, b| a & b),
        ("or.b32", |a, b| a | b),
        ("xor.b32", |a, b| a ^ b),
        ("shl.b32", |a, b| a.unbounded_shl(b as u32)),
        ("shr.s32", |a, b| a.unbounded_shr(b as u32)),
    ];
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(5), 0);
    for _ in 0..1500 {
        // The registers from `%r4` on: the counter, two that are carried, and two constants.
        let start =
            [0, rng.i32(-9..9), rng.i32(0..999), rng.i32(0..5), rng.choice([-4, 7, 256, 1000, 1 << 22]).unwrap()];
        let steps: Vec<_> = (0..rng.usize(1..4))
            .map(|_| (rng.choice(operations).unwrap(), [rng.usize(1..3), rng.usize(..5), rng.usize(..5)]))
            .collect();
        let (stride, n, [left, right]) = (rng.i32(1..5), rng.i32(1..3000), [rng.usize(..5), rng.usize(..5)]);

        let (mut values, mut touched) = (start, Vec::new());
        while values[0] < n {
            steps.iter().for_each(|&((_, apply), [to, a, b])| values[to] = apply(values[a], values[b]));
            touched.extend((values[left] <= values[right]).then_some(i64::from(values[1])));
            values[0] += stride;
        }
        let setup: String =
            start.iter().enumerate().map(|(at, value)| format!("mov.u32 %r{}, {value};", at + 4)).collect();
        let body: String = steps
            .iter()
            .map(|((name, _), [to, a, b])| format!("{name} %r{}, %r{}, %r{};", to + 4, a + 4, b + 4))
            .collect();
        let guarded =
            format!("{body} setp.gt.s32 %p2, %r{}, %r{}; @%p2 bra SKIP; {} SKIP:", left + 4, right + 4, store("%r5"));
        let kernel = ptx("", &(setup + &counted(&stride.to_string(), &guarded)));
        let length = (touched.iter().max().unwrap_or(&0) + rng.i64(0..2)).max(0);
        if let Some(fault) = run(&kernel, [1, 1], &format!("&mut [u32; {length}], None, {n}i32")).fault {
            assert!(touched.contains(&(fault.access.offset / 4)), "{kernel}\n{n}: {fault:?}");
            refused += 1;
        }
    }
    assert!(refused > 500, "{refused}");
}

#[test]
fn an_access_that_the_very_last_iteration_skips_is_found() {
    let even = format!("rem.s32 %r5, %r4, 6; setp.ne.s32 %p2, %r5, 0; @%p2 bra SKIP; {} SKIP:", store("%r4"));
    needs(999_997, &ptx("", &counted("1", &even)), [1, 1], 1_000_000);
}

#[test]
fn a_loop_that_no_skip_describes_is_followed_iteration_by_iteration_if_the_budget_allows() {
    let kernel = ptx("", &counted("1", &format!("rem.u32 %r5, %r4, 700; {}", store("%r5"))));
    needs(700, &kernel, [1, 1], 1000);
    let report = run(&kernel, [1, 1], "&mut [u32; 700], None, 1000000i32");
    assert_eq!((report.fault, report.gaps), (None, vec![Gap::Budget]));
}
