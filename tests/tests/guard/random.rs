//! Random kernels of one thread, whose guards must report exactly where the dry run finds a bad access.

use fastrand::Rng;
use launch_guard::Mode;
use launch_runtime::Dim3;
use launch_tests::recorded::{LAUNCHES, arguments, launches, program};

use crate::replay::Wired;

const EDGES: [i32; 6] = [i32::MAX, i32::MIN, i32::MAX - 1, 1 << 30, -(1 << 30), i32::MIN + 2];

fn number(rng: &mut Rng) -> i32 {
    match rng.u8(..12) {
        0 => rng.choice(EDGES).unwrap(),
        1 => rng.i32(-3..0),
        _ => rng.i32(0..5),
    }
}

/// Changes an index, a pointer or a predicate, or makes an access. `%p` is always a pointer into `%a`.
fn statement(rng: &mut Rng, labels: &mut u32) -> String {
    let [r, s, t] = [0; 3].map(|_| format!("%r{}", rng.u8(..3)));
    let (n, offset, sign) = (number(rng), 4 * rng.i32(-1..6), rng.choice(['s', 's', 'u']).unwrap());
    let when = rng.choice(["", "", "", "@%p1 ", "@!%p1 "]).unwrap();
    let access = |base: &str| match offset % 8 {
        0 => format!("{when}ld.volatile.global.u32 %v, [{base}+{offset}];"),
        _ => format!("{when}st.global.u32 [{base}+{offset}], 1;"),
    };
    *labels += 1;
    let (x, y) = (format!("%x{}", 2 * *labels), format!("%x{}", 2 * *labels + 1));
    match rng.u8(..14) {
        0 => format!("{when}add.s32 {r}, {r}, {n};"),
        1 => format!("add.s32 {r}, {s}, {t};"),
        2 => format!("mad.lo.s32 {r}, {s}, {n}, {t};"),
        3 => format!("setp.lt.{sign}32 %p1, {r}, {s};"),
        4 => format!("{when}add.s64 %p, %p, {};", 4 * i64::from(n)),
        5 => format!("mad.wide.{sign}32 %p, {r}, 4, %p;"),
        6 | 7 => access("%p"),
        8 => format!("mad.wide.{sign}32 {x}, {r}, 4, %a; add.s32 {s}, {s}, {n}; {}", access(&x)),
        9 => format!(
            "mul.wide.{sign}32 {x}, {r}, {}; add.s64 {y}, %a, {x}; {}",
            rng.choice([2, 4, 12]).unwrap(),
            access(&y)
        ),
        10 => format!("cvt.{sign}64.{sign}32 {x}, {r}; shl.b64 {x}, {x}, 2; add.s64 {y}, {x}, %a; {}", access(&y)),
        11 => format!("mov.u32 %s, tile; mad.lo.s32 %s, {r}, 4, %s; {when}st.shared.u32 [%s+{offset}], 1;"),
        _ => {
            let label = *labels;
            format!("@%p1 bra S{label}; {} S{label}:", statement(rng, labels))
        }
    }
}

fn kernel(rng: &mut Rng) -> String {
    let mut labels = 0;
    let [before, inside, after] =
        [3, 5, 3].map(|most| String::from_iter((0..rng.u8(..most)).map(|_| statement(rng, &mut labels) + "\n")));
    let (step, test) =
        rng.choice([(1, "lt.s32 %p2, %i, %n"), (2, "le.u32 %p2, %i, %n"), (1, "ne.s32 %p2, %n, %i")]).unwrap();
    format!(
        ".version 8.0\n.target sm_90\n.address_size 64\n.shared .align 4 .b8 tile[96];
        .visible .entry k(.param .u64 a, .param .u32 r0, .param .u32 r1, .param .u32 r2, .param .u32 n) {{
        .reg .pred %p<3>; .reg .b32 %r<3>, %i, %n, %s, %v; .reg .b64 %a, %p, %x<999>;
        ld.param.u64 %a, [a]; ld.param.u32 %n, [n]; mov.u64 %p, %a; mov.u32 %i, 0; setp.gt.u32 %p1, %n, 2;
        ld.param.u32 %r0, [r0]; ld.param.u32 %r1, [r1]; ld.param.u32 %r2, [r2];
        {before} L: {inside} add.s32 %i, %i, {step}; setp.{test}; @%p2 bra L; {after} ret; }}"
    )
}

#[test]
fn joined_and_hoisted_checks_give_the_verdicts_of_single_ones() {
    let (mut rng, mut launch, mut counts) = (Rng::with_seed(3), launches(LAUNCHES).remove(0), [0; 2]);
    (launch.kernel, launch.grid, launch.block) = ("k", Dim3::new(1, 1, 1), Dim3::new(1, 1, 1));
    for _ in 0..150 {
        let (ptx, mut wired) = (kernel(&mut rng), None);
        let original = program(ptx.as_bytes(), "k");
        for _ in 0..12 {
            let ([a, b, c], length, count) = ([0; 3].map(|_| number(&mut rng)), rng.u8(4..40), rng.u8(1..6));
            launch.arguments = arguments(&format!("&mut [u32; {length}], {a}i32, {b}i32, {c}i32, {count}i32"));
            let is_faulty = launch.dry_run(&original).fault.is_some();
            let wired = wired.get_or_insert_with(|| Wired::new(ptx.as_bytes(), &launch, Mode::Safe));
            assert_eq!(
                wired.reports(&launch),
                is_faulty,
                "{ptx}\n{a}, {b}, {c}: {length} elements, {count} iterations"
            );
            counts[usize::from(is_faulty)] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 300), "{counts:?}");
}
