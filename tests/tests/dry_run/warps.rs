//! Votes and shuffles. The GPU's tests compare the same forms with the hardware.

use launch_runtime::Dim3;
use launch_tests::recorded::program;
use launch_tests::warps::{BLOCKS, Operands, forms, module, result};

use crate::{overruns, ptx, run, store};

const OPERANDS: Operands = Operands { seed: 7, threshold: 1 << 31, b: 3, c: 31, observer: 37 };

fn gives(form: &str, threads: u32, operands: Operands) -> Option<u32> {
    result(&program(module(&[form.to_owned()]).as_bytes(), "k0"), Dim3::new(threads, 1, 1), operands)
}

#[test]
fn an_overrun_behind_a_vote_or_a_scan_is_refused() {
    overruns("vote", [1, 256], "&mut [f32; #], &mut [i32; 256]", [256, 128]);
    // The second block votes against.
    overruns("vote", [2, 256], "&mut [f32; #], &mut [i32; 256]", [256, 255]);
    overruns("scan", [1, 64], "&mut [f32; #], &mut [i32; 1]", [63, 62]);
}

#[test]
fn a_shuffle_reads_the_lane_that_the_isa_names() {
    for (mode, b, c, rank) in [
        ("up", 3, 0, 34),
        ("up", 6, 0, 37),
        ("up", 2, 28 << 8, 37),
        ("down", 3, 31, 40),
        ("down", 3, 24 << 8 | 31, 37),
        ("bfly", 3, 31, 38),
        ("idx", 35, 31, 35),
        ("idx", 3, 28 << 8 | 31, 39),
    ] {
        let form = format!("shfl.sync.{mode}.b32 %r, %v, %b, %c, -1;");
        assert_eq!(gives(&form, 64, Operands { b, c, ..OPERANDS }), Some(OPERANDS.value(rank)), "{mode} {b} {c}");
    }
}

#[test]
fn a_vote_counts_the_lanes_of_its_mask_that_exist_and_have_not_exited() {
    let ballot = |lanes: u32| (0..lanes).map(|lane| u32::from(OPERANDS.value(32 + lane) < 1 << 31) << lane).sum();
    let vote = |mask| format!("vote.sync.ballot.b32 %r, %p, {mask};");
    assert_eq!(gives(&vote("-1"), 64, OPERANDS), Some(ballot(32)));
    assert_eq!(gives(&vote("%half"), 64, OPERANDS), Some(ballot(16)));
    assert_eq!(gives(&vote("-1"), 44, OPERANDS), Some(ballot(12)));
    assert_eq!(gives(&format!("setp.gt.u32 %q, %lane, 9; @%q ret; {}", vote("-1")), 64, OPERANDS), Some(ballot(10)));
    for (mode, expected) in [("any", [0, 1, 1]), ("all", [0, 0, 1]), ("uni", [1, 0, 1])] {
        let form = format!("vote.sync.{mode}.pred %q, %p, -1; selp.b32 %r, 1, 0, %q;");
        let results = [0, 1 << 31, u32::MAX].map(|threshold| gives(&form, 64, Operands { threshold, ..OPERANDS }));
        assert_eq!(results, expected.map(Some), "{mode}");
    }
}

#[test]
fn each_form_that_the_gpu_compares_is_known_for_some_operands() {
    let (forms, mut rng) = (forms(), fastrand::Rng::with_seed(1));
    for form in forms {
        let program = program(module(std::slice::from_ref(&form)).as_bytes(), "k0");
        let mut blocks = BLOCKS.into_iter().cycle().take(40);
        assert!(blocks.any(|block| result(&program, block, Operands::random(block, &mut rng)).is_some()), "{form}");
    }
}

#[test]
fn what_another_lane_may_have_or_do_is_unknown() {
    let is_refused = |before: &str, mask: &str| {
        let body = format!(
            "ld.global.u32 %r9, [%b]; setp.eq.u32 %p1, %r9, 0; setp.eq.u32 %p2, %r3, 9; and.pred %p3, %p1, %p2;
            {before} shfl.sync.idx.b32 %r5, %n, 9, 31, {mask}; @%p2 ret; {}",
            store("%r5")
        );
        run(&ptx("", &body), [1, 32], "&mut [u32; 4], &[u32; 4], 100i32").fault.is_some()
    };
    assert!(is_refused("", "-1"));
    for (before, mask) in [
        ("@%p2 mov.u32 %n, %r9;", "-1"),
        ("@%p2 ret;", "-1"),
        ("@%p3 ret;", "-1"),
        ("", "0xfffffdff"),
        ("activemask.b32 %r6;", "%r6"),
        // Lane 9 meets the others at a shuffle of its own.
        ("@%p2 shfl.sync.idx.b32 %r6, 0, 9, 31, -1;", "-1"),
        ("@!%p3 bra ON; shfl.sync.idx.b32 %r6, 0, 9, 31, -1; ON:", "-1"),
    ] {
        assert!(!is_refused(before, mask), "{before} {mask}");
    }
}
