//! `checks` and `allow` for a launch and for a module, and what `Launched::checks` tells.

use launch_runtime::cudarc::driver::{CudaFunction, CudaSlice, DeviceRepr, ValidAsZeroBits};
use launch_runtime::{Checks, LaunchError, Launched, Loader, Rule, kernels, launch};
use launch_tests::stand_in::{Device, context};
use launch_tests::{kernel, known_kernel};

kernels!(#[checks(strict, allow(written_borrow, unused_axis))] mod borrowing = "kernels/slips.ptx");
kernels!(#[strict] mod strict = "kernels/slips.ptx");
kernels!(#[checks(all)] #[checks(allow(strict, threads, guard))] mod only_dry_run = "kernels/slips.ptx");

pub(crate) const PTX: &str = include_str!("../../kernels/slips.ptx");

/// The checks that are on by default in this build.
const BY_DEFAULT: Checks = if cfg!(debug_assertions) { Checks::DRY_RUN } else { Checks::NONE };

pub(crate) fn zeros<T: DeviceRepr + ValidAsZeroBits>() -> CudaSlice<T> {
    context(Device::Sm90).default_stream().alloc_zeros(64).unwrap()
}

pub(crate) fn function(loader: Loader, name: &str) -> CudaFunction {
    loader.load(&context(Device::Sm90)).unwrap().load_function(name).unwrap()
}

pub(crate) fn rules(outcome: Result<Launched, LaunchError>) -> Vec<Rule> {
    outcome.err().map_or(Vec::new(), |error| error.violations().iter().map(|found| found.rule()).collect())
}

#[test]
fn a_launch_asks_for_checks_and_is_told_which_ran() {
    let (f, mut y) = (function(Loader::new(PTX), "waiting"), zeros::<f32>());
    macro_rules! ran {
        ($($keys:tt)*) => { unsafe { launch!(f, grid = 1, block = 1, args = (&mut y,), $($keys)*) }.unwrap() };
    }
    assert_eq!(ran!().checks(), BY_DEFAULT);
    assert_eq!(ran!(checks = [], allow = []).checks(), BY_DEFAULT);
    assert_eq!(ran!(checks = [strict]).checks(), BY_DEFAULT | Checks::STRICT);
    assert_eq!(ran!(checks = dry_run).checks(), Checks::DRY_RUN);
    assert_eq!(
        ran!(
            checks = [
                dry_run,
                #[cfg(any())]
                strict
            ]
        )
        .checks(),
        Checks::DRY_RUN
    );
    assert_eq!(ran!(strict = true, dry_run = false).checks(), Checks::STRICT);
    assert_eq!(ran!(checks = [all], allow = [dry_run, threads, guard]).checks(), Checks::STRICT);
    assert_eq!(ran!(strict = true, dry_run = true, allow = [all]).checks(), Checks::NONE);
    assert_eq!(ran!(checks = [strict, dry_run], strict = false, dry_run = false).checks(), Checks::NONE);
    assert_eq!(ran!(checks = [strict]), ran!(allow = [all]));

    let skipped = unsafe { launch!(f, elements = y.len() - 64, block = 1, checks = [dry_run], args = (&mut y,)) };
    assert_eq!(skipped.unwrap().checks(), Checks::NONE);
    let plain = kernel(&context(Device::Sm90), "", "", "");
    assert_eq!(unsafe { launch!(plain, grid = 1, block = 1) }.unwrap().checks(), Checks::NONE);
}

#[test]
fn an_allowed_rule_hides_no_other_and_vouches_for_no_other_launch() {
    let (f, y, wide) = (function(Loader::new(PTX).checks(Checks::STRICT), "scale"), zeros::<f32>(), zeros::<f64>());
    macro_rules! broken {
        ($($allowed:ident),*) => {
            rules(unsafe { launch!(f, grid = 1, block = (2, 2), allow = [$($allowed),*], args = (&wide, &y, 2, 1)) })
        };
    }
    use Rule::{ArgumentType, ElementType, UnusedAxis, WrittenBorrow};
    for _ in 0..2 {
        assert_eq!(broken!(unused_axis, element_type, written_borrow, argument_type), []);
        assert_eq!(broken!(), [UnusedAxis, ElementType, WrittenBorrow, ArgumentType]);
        assert_eq!(broken!(element_type), [UnusedAxis, WrittenBorrow, ArgumentType]);
        assert_eq!(broken!(unused_axis, written_borrow, argument_type), [ElementType]);
        assert_eq!(broken!(strict), []);
    }
    let outcome = unsafe { launch!(f, grid = 1, block = 1, allow = [all], args = (&y, &y, 2f32, 1u64)) };
    assert_eq!(rules(outcome), [Rule::ArgumentSize]);
}

#[test]
fn an_allowed_access_hides_no_other() {
    let write =
        |past: u32| format!(".reg .b64 %a; .reg .b32 %v; ld.param.u64 %a, [p0]; st.global.u32 [%a+{past}], %v;");
    let body = format!("{} .shared .align 4 .b8 tile[8]; st.shared.u32 [tile+8], %v;", write(4096));
    let (context, y) = (context(Device::Sm90), zeros::<f32>());
    let (two_overruns, odd_overrun) =
        (known_kernel(&context, "u64", "", &body), known_kernel(&context, "u64", "", &write(4097)));
    macro_rules! broken {
        ($f:ident: $($allowed:ident),*) => {
            rules(unsafe { launch!($f, grid = 1, block = 1, dry_run = true, allow = [$($allowed),*], args = (&y,)) })
        };
    }
    for _ in 0..2 {
        assert_eq!(broken!(two_overruns: buffer_overrun, shared_overrun), []);
        assert_eq!(broken!(two_overruns: buffer_overrun), [Rule::SharedOverrun]);
        assert_eq!(broken!(two_overruns: shared_overrun), [Rule::BufferOverrun]);
        assert_eq!(broken!(odd_overrun: buffer_overrun, misaligned), []);
        assert_eq!(broken!(odd_overrun: buffer_overrun), [Rule::Misaligned]);
        assert_eq!(broken!(odd_overrun:), [Rule::BufferOverrun]);
    }
}

#[test]
fn a_typed_module_allows_in_the_compiler_and_at_the_launch() {
    let (context, y, wide) = (context(Device::Sm90), zeros::<f32>(), zeros::<f64>());
    let (k, strict) = (borrowing::load(&context).unwrap(), strict::load(&context).unwrap());
    let launched = unsafe { launch!(k.waiting, grid = 1, block = (2, 2), strict = true, args = (&y,)) };
    assert_eq!(launched.unwrap().checks(), BY_DEFAULT | Checks::STRICT);
    let by_name = unsafe { launch!(k.scale.function(), grid = 1, block = (2, 2), args = (&y, &wide, 2f32, 1)) };
    assert_eq!(rules(by_name), [Rule::ElementType]);

    const ROWS: u32 = 2;
    unsafe { launch!(strict.waiting, grid = 1, block = (2, 2), allow = [written_borrow, unused_axis], args = (&y,)) }
        .unwrap();
    unsafe { launch!(strict.waiting, grid = 1, block = (2, ROWS), allow = [strict], args = (&y,)) }.unwrap();

    let k = only_dry_run::load(&context).unwrap();
    let launched = unsafe { launch!(k.waiting, grid = 1, block = 1, checks = [strict], args = (&y,)) };
    assert_eq!(launched.unwrap().checks(), Checks::DRY_RUN);
}
