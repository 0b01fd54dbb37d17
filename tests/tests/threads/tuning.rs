//! `tune = true` keeps to the blocks that the kernel was written for, with no `checks` asked for.

use std::collections::HashSet;
use std::process::Command;

use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::{Dim3, Launched, Rule, launch, load_module};
use launch_tests::stand_in::{Device, context};
use launch_tests::{known_kernel, violation};

use crate::launches::{PTX, zeros};

/// The kernel `name`, which the stand-in runs fastest with `block`.
fn fastest_with(ptx: &str, name: &str, block: &str) -> CudaFunction {
    let body = ptx.find(&format!(".entry {name}(")).and_then(|at| Some(at + ptx[at..].find('{')?)).unwrap();
    let ptx = format!("{}.pragma \"fastest {block}\";\n{}", &ptx[..body], &ptx[body..]);
    load_module(&context(Device::Sm90), ptx).unwrap().load_function(name).unwrap()
}

/// 100 tuned launches of the product with tiles of 16×16.
fn products(is_checked: bool) -> Vec<Launched> {
    let (f, mut c, a, b) =
        (fastest_with(PTX, "matmul", "8, 16"), zeros::<f32>(64 * 64), zeros::<f32>(1024), zeros::<f32>(1024));
    macro_rules! product {
        ($($keys:tt)*) => {
            unsafe { launch!(f, elements = (64, 64), block = auto, tune = true, args = (&mut c, &a, &b, 64, 64, 16), $($keys)*) }
        };
    }
    (0..100).map(|_| if is_checked { product!() } else { product!(allow = [threads]) }.unwrap()).collect()
}

#[test]
#[ignore = "another test runs it"]
fn process() {
    let all = products(std::env::var_os("UNCHECKED").is_none());
    let blocks: HashSet<Dim3> = all.iter().map(Launched::block).collect();
    let start = if all[0].is_settled() { "stored" } else { "found" };
    println!("> {start} {} of {} <", all[99].block(), if blocks.len() == 1 { "one" } else { "several" });
}

#[test]
fn a_misfit_is_never_launched_and_a_stored_one_is_tuned_again() {
    let path = format!("{}/misfit.json", env!("CARGO_TARGET_TMPDIR"));
    _ = std::fs::remove_file(&path);
    let run = |variables: &[(&str, &str)]| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["tuning::process", "--ignored", "--nocapture"]).env("LAUNCH_TUNING", &path);
        let output = command.envs(variables.to_vec()).output().unwrap();
        String::from_utf8(output.stdout).unwrap().split(['>', '<']).nth(1).unwrap().trim().to_owned()
    };
    assert_eq!(run(&[("UNCHECKED", "1")]), "found (8, 16, 1) of several");
    assert_eq!(run(&[]), "found (16, 16, 1) of one");
    assert_eq!(run(&[]), "stored (16, 16, 1) of one");
}

#[test]
fn a_kernel_with_its_block_built_in_is_launched_with_no_other() {
    let f = fastest_with(include_str!("../../kernels/threads/slips.ptx"), "built_in_block", "32");
    let (mut y, x) = (zeros::<f32>(10_000), zeros::<f32>(10_000));
    for _ in 0..100 {
        let launched = unsafe { launch!(f, elements = 10_000, block = auto, tune = true, args = (&mut y, &x, 10_000)) };
        assert_eq!(launched.unwrap().block(), Dim3::new(256, 1, 1));
    }
}

#[test]
fn a_finding_that_every_candidate_has_drops_none() {
    let (f, mut out, x) = (fastest_with(PTX, "copy_to_local_index", "64"), zeros::<f32>(4096), zeros::<f32>(4096));
    let mut copy = || unsafe { launch!(f, elements = 4096, block = auto, tune = true, args = (&mut out, &x, 4096)) };
    let settled = (0..100).map(|_| copy().unwrap()).find(Launched::is_settled);
    assert_eq!(settled.unwrap().block(), Dim3::new(64, 1, 1));
}

#[test]
fn a_misfit_is_not_launched_where_every_other_block_is_refused() {
    // Each block writes one row of 64, with no guard. The block of `auto` has more threads, and they race.
    let body = ".reg .b32 %r<3>; .reg .b64 %rd<2>; ld.param.u64 %rd0, [p0]; mov.u32 %r0, %ctaid.x; mov.u32 %r1, %tid.x;
        mad.lo.u32 %r2, %r0, 64, %r1; mad.wide.u32 %rd1, %r2, 4, %rd0; st.global.u32 [%rd1], %r1;";
    let f = known_kernel(&context(Device::Sm90), "u64", "", body);
    let rows = |length: usize| {
        let mut out = zeros::<u32>(length);
        unsafe { launch!(f, elements = 1 << 20, block = auto, tune = true, args = (&mut out,)) }
    };
    assert!((0..100).all(|_| rows(1 << 21).unwrap().block().x <= 64));
    // Larger blocks make a smaller grid, which stays within this buffer.
    assert_eq!(violation(rows(1 << 19)).rule(), Rule::WriteRace);
}

#[test]
fn a_winner_that_is_too_small_for_a_longer_row_is_not_launched_for_it() {
    // Each block writes one row, with a thread for each column.
    let body = ".reg .b32 %r<4>; .reg .b64 %rd<2>; .reg .pred %p; ld.param.u64 %rd0, [p0]; ld.param.u32 %r3, [p1];
        mov.u32 %r0, %ctaid.x; mov.u32 %r1, %tid.x; setp.ge.u32 %p, %r1, %r3; @%p ret;
        mad.lo.u32 %r2, %r0, %r3, %r1; mad.wide.u32 %rd1, %r2, 4, %rd0; st.global.u32 [%rd1], %r1;";
    let f = known_kernel(&context(Device::Sm90), "u64 u32", ".pragma \"fastest 32\";", body);
    let mut all = zeros::<u32>(8 * 200);
    let mut block_for = |columns: u32| {
        let mut out = all.slice_mut(..8 * columns as usize);
        unsafe { launch!(f, grid = 8, block = auto, tune = true, args = (&mut out, columns)) }.unwrap().block().x
    };
    let blocks = [20; 100].map(&mut block_for);
    assert_eq!(blocks[99], 32, "{blocks:?}");
    assert_eq!([200, 20, 100, 200].map(block_for), [256, 32, 128, 256]);
}

#[test]
fn allowing_a_rule_keeps_the_candidates_that_break_it_for_that_launch_alone() {
    // The kernel adds up the sums of four warps.
    let f = fastest_with(include_str!("../../kernels/threads/fresh.ptx"), "four_warps", "64");
    let (mut sums, x) = (zeros::<f32>(8), zeros::<f32>(8000));
    macro_rules! blocks {
        ($($keys:tt)*) => {
            HashSet::<u32>::from_iter((0..100).map(|_| {
                let launched = unsafe { launch!(f, grid = 8, block = auto, tune = true, args = (&mut sums, &x, 1000), $($keys)*) };
                launched.unwrap().block().x
            }))
        };
    }
    assert!(blocks!(allow = [unwritten_shared]).contains(&64));
    assert_eq!(blocks!(), HashSet::from([128]));
    assert_eq!(blocks!(allow = [write_race]), HashSet::from([128]));
}
