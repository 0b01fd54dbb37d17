//! Streams are chosen as documented, and buffers ordered across them as by cudarc's builder.

use std::sync::atomic::{AtomicBool, Ordering};

use launch_runtime::cudarc::driver::sys::{CUmemAttach_flags, CUresult};
use launch_runtime::cudarc::driver::{DriverError, LaunchConfig, PushKernelArg};
use launch_runtime::{Args, ErrorKind, LaunchError, Launched, Rule, launch};
use launch_tests::stand_in::{Device, calls, calls_to, context, green_context};
use launch_tests::{kernel, refused};

use crate::seen;

const ONE: LaunchConfig = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };

/// Launches by the builder, by a tuple and by a list, and gives the calls, which must be the same.
macro_rules! same_calls {
    ($f:ident, $stream:ident, $($argument:expr),+) => {{
        unsafe { launch!($f, stream = $stream, grid = 1, block = 1, args = ($($argument,)+)) }.unwrap();
        let by_builder = calls(|| _ = unsafe { $stream.launch_builder(&$f)$(.arg($argument))+.launch(ONE) }.unwrap());
        let by_tuple = calls(|| _ = unsafe { launch!($f, stream = $stream, grid = 1, block = 1, args = ($($argument,)+)) }.unwrap());
        let by_list = calls(|| _ = unsafe { launch!($f, stream = $stream, grid = 1, block = 1, args = Args::new()$(.push($argument))+) }.unwrap());
        assert_eq!((&by_tuple, &by_list), (&by_builder, &by_builder));
        by_builder.iter().map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>().join(" ")
    }};
}

#[test]
fn two_streams_sharing_buffers_wait_and_record_as_the_builder_does() {
    let context = context(Device::Sm90);
    let (f, first, second) =
        (kernel(&context, "u64 u64", "", ""), context.new_stream().unwrap(), context.new_stream().unwrap());
    let [mut y, mut x] = [0; 2].map(|_| first.alloc_zeros::<f32>(8).unwrap());
    assert_eq!(same_calls!(f, first, &mut y, &x), "wait wait wait launch record record");
    assert_eq!(same_calls!(f, second, &y, &mut x), "wait wait wait launch record record");
    assert_eq!(same_calls!(f, second, &mut y.slice_mut(1..), &x.slice(2..)), "wait wait wait launch record record");
    unsafe { context.disable_event_tracking() };
    assert_eq!(same_calls!(f, second, &mut y, &x), "launch");
}

#[test]
fn a_single_stream_needs_no_events() {
    let context = context(Device::Sm90);
    let (f, stream) = (kernel(&context, "u64 u64", "", ""), context.default_stream());
    let [mut y, x] = [0; 2].map(|_| stream.alloc_zeros::<f32>(8).unwrap());
    assert_eq!(same_calls!(f, stream, &mut y, &x), "launch");
}

#[test]
fn unified_memory_is_ordered_as_by_the_builder_with_one_stream_or_two() {
    let context = context(Device::Sm90);
    let f = kernel(&context, "u64 u64", "", "");
    let [mut y, x] = [0; 2].map(|_| unsafe { context.alloc_unified::<f32>(8, true) }.unwrap());
    for is_second in [false, true] {
        let stream = if is_second { context.new_stream().unwrap() } else { context.default_stream() };
        assert_eq!(same_calls!(f, stream, &mut y, &x), "wait wait launch record record");
        assert_eq!(same_calls!(f, stream, &mut y.slice_mut(1..), &x.slice(2..)), "wait wait launch record record");
    }
}

#[test]
fn unified_memory_attached_to_another_stream_is_refused_as_by_the_builder() {
    let context = context(Device::Sm90);
    let (f, owner, other) =
        (kernel(&context, "u64", "", ""), context.new_stream().unwrap(), context.new_stream().unwrap());
    let mut y = unsafe { context.alloc_unified::<f32>(8, true) }.unwrap();
    y.attach(&owner, CUmemAttach_flags::CU_MEM_ATTACH_SINGLE).unwrap();
    let launches = calls_to("launch", || {
        let error = unsafe { launch!(f, stream = other, grid = 1, block = 1, args = (&mut y,)) }.unwrap_err();
        assert_eq!(error.into_driver_error().0, CUresult::CUDA_ERROR_NOT_PERMITTED);
    });
    assert_eq!(launches, [""; 0]);
    unsafe { launch!(f, grid = 1, block = 1, args = (&mut y,)) }.unwrap();
}

#[track_caller]
fn stream_error(outcome: Result<Launched, LaunchError>, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == ErrorKind::Stream && error.to_string().contains(words), "{error}");
}

#[test]
fn the_stream_is_that_of_the_buffers_or_an_error() {
    let context = context(Device::Sm90);
    let (f, first, second) =
        (kernel(&context, "u64 u64", "", ""), context.new_stream().unwrap(), context.new_stream().unwrap());
    let (mut y, x) = (first.alloc_zeros::<f32>(1).unwrap(), second.alloc_zeros::<f32>(1).unwrap());
    let line = seen(|| unsafe { launch!(f, grid = 1, block = 1, args = (None, &x)) });
    assert!(line.contains(&format!("stream={} ", second.cu_stream().addr())), "{line}");
    stream_error(
        unsafe { launch!(f, grid = 1, block = 1, args = (&mut y, &x)) },
        "different streams\nhelp: add `stream = ",
    );
    stream_error(unsafe { launch!(f, grid = 1, block = 1, args = (None, 5u64)) }, "no buffer in `args`");

    // Each call of `default_stream` makes a new `Arc` of the same stream.
    let [a, b] = [0; 2].map(|_| context.default_stream().alloc_zeros::<f32>(1).unwrap());
    assert!(seen(|| unsafe { launch!(f, grid = 1, block = 1, args = (&a, &b)) }).contains("stream=0 "));
}

#[test]
fn each_kernel_runs_in_its_own_context() {
    let (ours, theirs) = (context(Device::Sm90), context(Device::Sm75));
    let (f, g) = (kernel(&ours, "", "", ""), kernel(&theirs, "", "", ""));
    // The stand-in refuses the default stream while another context is current.
    for kernel in [&f, &g, &f, &g] {
        seen(|| unsafe { launch!(kernel, grid = 1, block = 1) });
    }
    stream_error(unsafe { launch!(f, stream = theirs.default_stream(), grid = 1, block = 1) }, "another context");

    let (h, stream) = (kernel(&ours, "u64", "", ""), ours.new_stream().unwrap());
    let foreign = theirs.default_stream().alloc_zeros::<f32>(1).unwrap();
    stream_error(unsafe { launch!(h, grid = 1, block = 1, args = (&foreign,)) }, "the stream of the buffers belongs");
    stream_error(unsafe { launch!(h, stream = stream, grid = 1, block = 1, args = (&foreign,)) }, "a buffer belongs");
}

#[test]
fn a_foreign_buffer_is_refused_before_any_wait_unless_the_kernel_can_use_it() {
    let (ours, peer, far) = (context(Device::Sm86), context(Device::Sm89), context(Device::Sm75));
    let f = kernel(&ours, "u64 u64", "", "");
    let [mut y, near, foreign] = [&ours, &peer, &far].map(|of| of.default_stream().alloc_zeros::<f32>(1).unwrap());
    let single = ours.default_stream();
    seen(|| unsafe { launch!(f, stream = single, grid = 1, block = 1, args = (&mut y, &near)) });
    stream_error(
        unsafe { launch!(f, stream = single, grid = 1, block = 1, args = (&mut y, &foreign)) },
        "cannot reach",
    );

    let (second, _theirs) = (ours.new_stream().unwrap(), far.new_stream().unwrap());
    let made = calls(|| {
        let outcome =
            unsafe { launch!(f, stream = second, grid = 1, block = 1, shared = 65536, args = (&mut y, &foreign)) };
        stream_error(outcome, "a buffer belongs");
    });
    assert_eq!(made, [""; 0]);
}

#[test]
fn a_buffer_of_another_value_of_the_context_is_ordered_as_by_the_builder() {
    let (one, other) = (context(Device::Sm90), context(Device::Sm90));
    let (f, single, created) = (kernel(&one, "u64 u64", "", ""), one.default_stream(), other.new_stream().unwrap());
    let [mut y, mut x] = [0; 2].map(|_| single.alloc_zeros::<f32>(8).unwrap());
    let mut tracked = created.alloc_zeros::<f32>(8).unwrap();
    assert_eq!(same_calls!(f, created, &mut y, &x), "wait wait wait launch record record");
    assert_eq!(same_calls!(f, created, &mut tracked, &x.slice(1..)), "wait wait wait launch record record");
    assert_eq!(same_calls!(f, single, &mut tracked, &x), "launch");

    // The builder has no clusters, and takes no `&CudaViewMut`.
    let plain = calls(|| _ = unsafe { created.launch_builder(&f).arg(&mut y).arg(&x).launch(ONE) }.unwrap());
    let view = x.slice_mut(..);
    assert_eq!(
        calls(|| _ = unsafe { launch!(f, stream = created, grid = 1, block = 1, args = (&mut y, &view)) }.unwrap()),
        plain
    );
    let mut clustered =
        || unsafe { launch!(f, stream = created, grid = 1, block = 1, cluster = 1, args = (&mut y, &view)) };
    clustered().unwrap();
    assert_eq!(calls(|| _ = clustered().unwrap()).join("\n").replace(" cluster=[1, 1, 1]", ""), plain.join("\n"));
}

#[test]
fn no_wait_is_lost_to_the_errors_of_another_thread() {
    let context = context(Device::Sm90);
    let (f, stream, is_done) = (kernel(&context, "u64", "", ""), context.new_stream().unwrap(), AtomicBool::new(false));
    let x = stream.alloc_zeros::<f32>(1).unwrap();
    let made = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                context.record_err(Err::<(), _>(DriverError(CUresult::CUDA_ERROR_INVALID_VALUE)));
                _ = context.check_err();
            }
        });
        let made = calls(|| (0..50_000).for_each(|_| _ = unsafe { launch!(f, grid = 1, block = 1, args = (&x,)) }));
        is_done.store(true, Ordering::Relaxed);
        made
    });
    let [waits, launches] = ["wait", "launch"].map(|word| made.iter().filter(|call| call.starts_with(word)).count());
    assert!(launches > 0 && waits == launches, "{waits} waits for {launches} launches");
}

#[test]
fn many_streams_leave_their_context_alone() {
    let context = context(Device::Sm90);
    let f = kernel(&context, "u64", "", "");
    let made = calls(|| {
        for _ in 0..100 {
            let x = context.new_stream().unwrap().alloc_zeros::<f32>(1).unwrap();
            unsafe { launch!(f, grid = 1, block = 1, args = (&x,)) }.unwrap();
        }
    });
    assert!(!made.iter().any(|call| call.contains("context")), "{made:?}");
}

#[test]
fn a_green_context_runs_the_kernels_of_its_gpu_on_its_own_sms() {
    let primary = context(Device::Sm90);
    let (f, green) = (kernel(&primary, "", "", ""), green_context(&primary));
    let (stream, many) = (green.new_stream().unwrap(), 65);
    assert_eq!(
        unsafe { launch!(f, stream = stream, grid = auto, block = 256, cooperative = true) }.unwrap().grid().x,
        64
    );
    let outcome = unsafe { launch!(f, stream = stream, grid = many, block = 256, cooperative = true) };
    refused(outcome, Rule::CooperativeGrid, 65, 64);
    for (on, blocks) in [(&green, 64), (&primary, 1056), (&green, 64)] {
        assert_eq!(
            unsafe { launch!(f, stream = on.default_stream(), grid = auto, block = 256) }.unwrap().grid().x,
            blocks
        );
    }
    let of_green = kernel(&green, "", "", "");
    seen(|| unsafe { launch!(of_green, stream = primary.new_stream().unwrap(), grid = 1, block = 1) });
}
