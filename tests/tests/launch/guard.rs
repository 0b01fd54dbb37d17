//! The host's part in a guarded launch. The stand-in reports a bad access when a test asks it to.

use std::sync::Arc;

use launch_runtime::cudarc::driver::sys::{CUgraphInstantiate_flags, CUresult, CUstreamCaptureMode};
use launch_runtime::cudarc::driver::{CudaContext, CudaFunction, CudaStream};
use launch_runtime::{Checks, ErrorKind, Loader, Rule, fault, launch};
use launch_tests::child::{alone, printed};
use launch_tests::stand_in::{Device, calls, calls_to, context, overrun_next, renew_contexts, set_attribute};
use launch_tests::{kernel, known_kernel};

use crate::notices::assert_lines;
use crate::seen;

/// Stores through its first parameter, at an index that the dry run cannot know.
pub(crate) const STORE: &str = ".reg .b64 %p, %at; ld.param.u64 %p, [p0]; mov.u64 %at, %clock64;
    mad.lo.s64 %p, %at, 4, %p; st.global.u32 [%p], 1;";

fn storing(context: &Arc<CudaContext>) -> CudaFunction {
    known_kernel(context, "u64", "", STORE)
}

/// The first word of each call that `work` makes.
pub(crate) fn verbs(work: impl FnOnce()) -> String {
    Vec::from_iter(calls(work).iter().filter_map(|call| call.split(' ').next())).join(" ")
}

pub(crate) fn captured(stream: &Arc<CudaStream>, work: impl FnOnce()) {
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
    work();
    stream.end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH).unwrap();
}

#[test]
fn a_kernel_is_guarded_once_for_all_sites_and_threads_and_is_told_its_lengths() {
    let context = context(Device::Sm90);
    let (f, mut y) = (storing(&context), context.default_stream().alloc_zeros::<u32>(25).unwrap());
    let mut run = |length: usize| unsafe {
        launch!(f, grid = 1, block = 8, checks = [guard], sync = false, args = (y.slice_mut(..length),))
    };
    assert_eq!(verbs(|| assert!(run(25).unwrap().checks().contains(Checks::GUARD))), "load launch");
    assert!(seen(|| run(3)).contains("0, 12, 0, 0, 0, 0, 0, 0, 0"));
    std::thread::scope(|scope| _ = scope.spawn(|| assert_eq!(verbs(|| _ = run(7).unwrap()), "launch")));
    let elsewhere = || _ = unsafe { launch!(f, grid = 1, block = 8, checks = [guard], args = (&mut y,)) }.unwrap();
    assert_eq!(verbs(elsewhere), "launch synchronize");
    // A view that is not aligned needs a copy with more checks.
    let view = || _ = unsafe { launch!(f, grid = 1, block = 8, checks = [guard], args = (y.slice_mut(1..),)) }.unwrap();
    assert_eq!(verbs(view), "load launch synchronize");
}

#[test]
fn a_launch_that_waits_returns_its_own_bad_access_and_the_next_one_works() {
    let context = context(Device::Sm90);
    let (f, mut y) = (storing(&context), context.default_stream().alloc_zeros::<u32>(25).unwrap());
    // More faults than there are slots.
    for _ in 0..100 {
        overrun_next(100);
        let (outcome, line) = (unsafe { launch!(f, grid = 1, block = 8, checks = [guard], args = (&mut y,)) }, line!());
        let error = outcome.unwrap_err();
        assert_eq!((error.kind(), error.has_run(), error.location().line()), (ErrorKind::Illegal, true, line));
        let found = error.violations()[0];
        assert_eq!((found.rule(), found.witness().unwrap().thread.x), (Rule::BufferOverrun, 7));
        let message = error.to_string();
        assert!(message.starts_with("the guard stopped `k`, launched at tests/"), "{message}");
        assert!(message.contains("writes element 25 of argument 1, which has 25") && !message.contains("lost"));
        assert_eq!(error.into_driver_error().0, CUresult::CUDA_ERROR_ILLEGAL_ADDRESS);
    }
    assert!(fault(&context).is_none());
    unsafe { launch!(f, grid = 1, block = 8, checks = [guard], args = (&mut y,)) }.unwrap();
    assert!(!unsafe { launch!(f, grid = 1, block = runtime(2048), args = (&mut y,)) }.unwrap_err().has_run());
}

#[test]
fn a_trap_is_the_error_of_each_later_launch_in_that_context_alone() {
    alone(|| {
        let (context, other) = (context(Device::Sm90), context(Device::Sm86));
        let (f, mut y) = (storing(&context), context.default_stream().alloc_zeros::<u32>(25).unwrap());
        let plain = kernel(&context, "", "", "");
        overrun_next(100);
        let line = line!() + 1;
        unsafe { launch!(f, grid = 1, block = 8, checks = [guard], sync = false, args = (&mut y,)) }.unwrap();
        for error in [fault(&context).unwrap(), unsafe { launch!(plain, grid = 1, block = 1) }.unwrap_err()] {
            assert_eq!((error.has_run(), error.location().line()), (true, line));
            assert!(error.to_string().ends_with("the context is lost, and each later call on it fails"));
        }
        assert!(fault(&other).is_none());
        unsafe { launch!(kernel(&other, "", "", ""), grid = 1, block = 1) }.unwrap();

        // A new context at the same address has no fault, and the handles of the old one do not reach the driver.
        renew_contexts();
        assert_eq!(calls_to("unload", || assert!(fault(&context).is_none())), [""; 0]);
        unsafe { launch!(storing(&context), grid = 1, block = 8, checks = [guard], args = (&mut y,)) }.unwrap();
    });
}

#[test]
fn a_captured_launch_never_waits() {
    let context = context(Device::Sm90);
    let stream = context.new_stream().unwrap();
    let (f, mut y) = (storing(&context), stream.alloc_zeros::<u32>(25).unwrap());
    captured(&stream, || {
        let run =
            || _ = unsafe { launch!(f, grid = 1, block = 8, checks = [guard], sync = true, args = (&mut y,)) }.unwrap();
        assert_eq!(calls_to("synchronize", run), [""; 0]);
    });
}

#[test]
fn guarded_code_is_freed_by_the_load_after_its_module_is_dropped() {
    alone(|| {
        let context = context(Device::Sm90);
        let (f, mut y) = (storing(&context), context.default_stream().alloc_zeros::<u32>(25).unwrap());
        unsafe { launch!(f, grid = 1, block = 8, checks = [guard], args = (&mut y,)) }.unwrap();
        let mut kept = Vec::new();
        assert_eq!(verbs(|| kept.push(storing(&context))), "load");
        assert_eq!(verbs(|| drop(f)), "unload");
        assert_eq!(verbs(|| kept.push(storing(&context))), "load unload");
        unsafe { launch!(kept[0], grid = 1, block = 8, checks = [guard], args = (&mut y,)) }.unwrap();
        drop((kept, y));
        assert_eq!(Arc::strong_count(&context), 1);
    });
}

#[test]
fn the_guarded_kernel_fits_each_launch_that_the_original_fits() {
    let context = context(Device::Sm90);
    let (f, mut y) = (storing(&context), context.default_stream().alloc_zeros::<u32>(25).unwrap());
    set_attribute(&f, 9, 50);
    let mut run = |grid: u32, block: u32, shared: u32, cooperative: bool| {
        let keys = || unsafe {
            launch!(
                f,
                grid = grid,
                block = block,
                shared = shared,
                cooperative = cooperative,
                checks = [guard],
                args = (&mut y,)
            )
        };
        let mut keys = keys;
        Vec::from_iter(calls(|| _ = keys().unwrap()).into_iter().filter(|call| !call.contains("stream=")))
    };
    // The stand-in gives a guarded kernel 128 registers unless they are limited.
    assert_eq!(run(1, 512, 0, false), ["load", "set attribute 9 to 50"]);
    assert_eq!(run(1, 1024, 0, false), ["load", "set attribute 9 to 50"]);
    assert_eq!(run(264, 1024, 0, true), [""; 0]);
    assert_eq!(run(1, 32, 100_000, false), ["set attribute 8 to 232448"; 2]);
}

#[test]
fn a_driver_that_cannot_compile_the_ptx_of_a_cubin_says_so() {
    let context = context(Device::Sm90);
    let source = ".version 99.0\n.target sm_90\n.address_size 64\n.visible .entry heavy() { ret; }";
    let f = crate::loader::cubin().source(source).load(&context).unwrap().load_function("heavy").unwrap();
    let error = unsafe { launch!(f, grid = 1, block = 32, checks = [guard]) }.unwrap_err();
    assert!(error.to_string().contains("the driver is too old to guard it, since its PTX is of ISA 99.0"), "{error}");
}

#[test]
fn a_kernel_that_cannot_be_guarded_says_why_and_the_launch_goes_on() {
    let lines = printed(&[("LAUNCH_CHECKS", "guard,warn")], || {
        let context = context(Device::Sm90);
        let mut y = context.default_stream().alloc_zeros::<u64>(1).unwrap();
        let moving = known_kernel(&context, "", "", ".reg .b64 %p; alloca.u64 %p, 8;");
        let chasing = ".reg .b64 %p; ld.param.u64 %p, [p0]; ld.global.u64 %p, [%p]; st.global.u8 [%p], 0;";
        let chasing = known_kernel(&context, "u64", "", chasing);
        for _ in 0..2 {
            for f in [&moving, &kernel(&context, "", "", "")] {
                assert!(!unsafe { launch!(f, grid = 1, block = 1) }.unwrap().checks().contains(Checks::GUARD));
            }
            let launched = unsafe { launch!(chasing, grid = 1, block = 1, dry_run = false, args = (&mut y,)) };
            assert_eq!(launched.unwrap().checks(), Checks::GUARD);
        }
        let allowing = Loader::new(crate::checks::PTX).allow(Checks::ALL).load(&context).unwrap();
        let scale = allowing.load_function("scale").unwrap();
        let launched = unsafe { launch!(scale, grid = 1, block = 1, args = (&mut y, None, 2f32, 0)) };
        assert_eq!(launched.unwrap().checks(), Checks::NONE);
    });
    assert_lines(
        &lines,
        &[
            "warning: kernel `k`: checked *. cannot run guard: it uses `alloca`, so its stack has no bound; change*",
            "warning: kernel `k`: checked shape, arguments. cannot run guard: it is a plain function*",
            "note: kernel `k`: checked shape, arguments, guard; the guard leaves out accesses whose address came from no*",
            "note: kernel `scale`: checked shape, arguments",
        ],
    );
}
