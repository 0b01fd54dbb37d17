//! `checks = [threads]`, over the stand-in driver.

use launch_runtime::cudarc::driver::{CudaFunction, CudaSlice, DeviceRepr, ValidAsZeroBits};
use launch_runtime::{Checks, Dim3, ErrorKind, Rule, kernels, launch, load_module};
use launch_tests::stand_in::{Device, calls_to, context};
use launch_tests::{known_kernel, refused, violation};

kernels!(mod plain = "kernels/threads/kernels.ptx");
kernels!(#[checks(threads, allow(short_grid))] mod in_chunks = "kernels/threads/kernels.ptx");

pub(crate) const PTX: &str = include_str!("../../kernels/threads/kernels.ptx");

pub(crate) fn zeros<T: DeviceRepr + ValidAsZeroBits>(len: usize) -> CudaSlice<T> {
    context(Device::Sm90).default_stream().alloc_zeros(len).unwrap()
}

#[test]
fn a_short_grid_is_refused_only_where_the_check_is_asked_for() {
    let k = plain::load(&context(Device::Sm90)).unwrap();
    let (mut out, table, ids) = (zeros::<f32>(5050), zeros::<f32>(50_000), zeros::<i32>(101));
    macro_rules! gather {
        ($($keys:tt)+) => { unsafe { launch!(k.gather, block = 256, args = (&mut out, &table, &ids, 101, 50), $($keys)+) } };
    }
    assert!(!gather!(grid = 19).unwrap().checks().contains(Checks::THREADS));
    // The second round has the verdicts from memory.
    for _ in 0..2 {
        let launches = calls_to("launch", || {
            let error = gather!(grid = 19, checks = [threads]).unwrap_err();
            let words = "block 19 would write elements from 4864 of argument 1, but the grid has 19 blocks\n\
                         help: grid = 20 covers all that the kernel's bounds test lets through";
            assert!(error.to_string().contains(words) && error.kind() == ErrorKind::Illegal, "{error}");
            let witness = error.violations()[0].witness().unwrap();
            assert_eq!((witness.block, witness.argument, witness.offset), (Dim3::new(19, 0, 0), Some(0), 4 * 4864));
            refused(Err::<(), _>(error), Rule::ShortGrid, 19, 20);
        });
        assert_eq!(launches, [""; 0]);
        assert!(gather!(grid = 20, checks = [threads]).unwrap().checks().contains(Checks::THREADS));
        assert!(
            gather!(grid = 19, checks = [threads], allow = [short_grid]).unwrap().checks().contains(Checks::THREADS)
        );
        assert!(!gather!(grid = 19, checks = [threads], allow = [threads]).unwrap().checks().contains(Checks::THREADS));
    }
}

#[test]
fn a_verdict_is_not_kept_for_other_values() {
    let k = plain::load(&context(Device::Sm90)).unwrap();
    let (mut out, x) = (zeros::<f32>(512), zeros::<f32>(512));
    for (pitch, is_right) in [(128, true), (100, false), (128, true)] {
        let outcome = unsafe {
            launch!(k.rows_with_pitch, grid = 4, block = 128, checks = [threads], args = (&mut out, &x, pitch))
        };
        assert_eq!(outcome.is_ok(), is_right, "{pitch}");
    }
}

#[test]
fn an_allowed_rule_hides_no_other() {
    let k = in_chunks::load(&context(Device::Sm90)).unwrap();
    let (mut c, a, b) = (zeros::<f32>(61_103), zeros::<f32>(17_157), zeros::<f32>(11_571));
    let mut product = |side: u32| unsafe {
        launch!(k.matmul, grid = (2, 2), block = (side, side), args = (&mut c, &a, &b, 301, 203, 57))
    };
    product(16).unwrap();
    assert_eq!(violation(product(8)).rule(), Rule::UnwrittenShared);
}

#[test]
fn the_fix_keeps_to_the_other_keys_of_the_launch() {
    let f = load_module(&context(Device::Sm90), PTX).unwrap().load_function("matmul").unwrap();
    let (mut c, a, b) = (zeros::<f32>(61_103), zeros::<f32>(17_157), zeros::<f32>(11_571));
    let found = violation(unsafe {
        launch!(f, elements = (203, 301), block = (8, 8), checks = [threads], args = (&mut c, &a, &b, 301, 203, 57))
    });
    assert!(found.to_string().contains("help: block = (16, 16) with grid = (13, 19) passes every check"), "{found}");
}

#[test]
fn a_refused_auto_block_is_given_one_that_passes() {
    let k = plain::load(&context(Device::Sm90)).unwrap();
    let (mut c, a, b) = (zeros::<f32>(61_103), zeros::<f32>(17_157), zeros::<f32>(11_571));
    let found = violation(unsafe {
        launch!(k.matmul, elements = (203, 301), block = auto, dry_run = true, args = (&mut c, &a, &b, 301, 203, 57))
    });
    assert_eq!(found.rule(), Rule::SharedOverrun);
    assert!(found.to_string().contains("block = (16, 16) passes every check"), "{found}");
}

#[test]
fn no_block_is_offered_for_a_buffer_that_is_short_with_any() {
    let (k, mut out) = (plain::load(&context(Device::Sm90)).unwrap(), zeros::<f32>(999));
    let found =
        violation(unsafe { launch!(k.no_guard, elements = 1000, block = auto, dry_run = true, args = (&mut out,)) });
    assert!(!found.to_string().contains("passes every check"), "{found}");
}

#[test]
fn blocks_that_cannot_tell_each_other_apart_are_reported_unless_they_have_an_atomic() {
    let (context, mut out) = (context(Device::Sm90), zeros::<u32>(32));
    let address = ".reg .b32 %r0; .reg .b64 %rd<2>; ld.param.u64 %rd0, [p0]; mov.u32 %r0, %tid.x;
        mad.wide.u32 %rd1, %r0, 4, %rd0;";
    let [stores, adds] = ["st.global.u32", "red.global.add.u32"]
        .map(|op| known_kernel(&context, "u64", "", &format!("{address} {op} [%rd1], %r0;")));
    let mut launch = |f: &CudaFunction, grid: u32| unsafe {
        launch!(f, grid = grid, block = 32, checks = [threads], args = (&mut out,))
    };
    assert!(refused(launch(&stores, 4), Rule::UnusedAxis, 4, 1).contains("never reads `blockIdx`"));
    launch(&stores, 1).unwrap();
    launch(&adds, 4).unwrap();
}
