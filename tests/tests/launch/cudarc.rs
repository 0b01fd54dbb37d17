//! What `launch-runtime` relies on in cudarc beyond its documentation. Each test calls cudarc alone, and names the
//! code that a change would break.

use std::sync::Arc;

use launch_runtime::cudarc::driver::sys::{CUevent_flags, CUmemAttach_flags, CUresult};
use launch_runtime::cudarc::driver::{
    CudaContext, CudaStream, DevicePtr, DevicePtrMut, DriverError, LaunchConfig, PushKernelArg, SyncOnDrop, result,
};
use launch_tests::kernel;
use launch_tests::stand_in::{Device, calls, context};

const STORED: DriverError = DriverError(CUresult::CUDA_ERROR_NOT_READY);
const ONE: LaunchConfig = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };

/// The first word of each call that `work` makes.
fn verbs(work: impl FnOnce()) -> String {
    Vec::from_iter(calls(work).iter().map(|line| line.split(' ').next().unwrap())).join(" ")
}

/// Takes the address as `args/buffer.rs` does.
fn forget_guard(access: (u64, SyncOnDrop<'_>)) -> u64 {
    std::mem::forget(access.1);
    access.0
}

/// `stream` through a new `CudaContext` value, as in `driver/proxy.rs`.
fn proxy(stream: &CudaStream) -> Arc<CudaStream> {
    let context = stream.context();
    let value = unsafe { CudaContext::from_raw_context(context.ordinal(), context.cu_device(), context.cu_ctx()) };
    unsafe { value.unwrap().wrap_borrowed_stream(stream.cu_stream()) }
}

/// `Proxy::muted`.
#[test]
fn a_stored_error_makes_device_ptr_skip_its_waits_and_stays_stored() {
    let context = context(Device::Sm90);
    let stream = context.new_stream().unwrap();
    let mut y = stream.alloc_zeros::<f32>(1).unwrap();
    let mut unified = unsafe { context.alloc_unified::<f32>(1, true) }.unwrap();
    let (address, muted) = (forget_guard(y.device_ptr(&stream)), proxy(&stream));
    muted.context().record_err(Err::<(), _>(STORED));
    let made = verbs(|| {
        let addresses = [y.device_ptr(&muted), y.as_view().device_ptr(&muted)].map(forget_guard);
        assert_eq!((addresses, forget_guard(y.device_ptr_mut(&muted))), ([address; 2], address));
        forget_guard(y.as_view_mut().device_ptr_mut(&muted));
        forget_guard(unified.device_ptr_mut(&muted));
    });
    assert_eq!((made.as_str(), muted.context().check_err(), context.check_err()), ("", Err(STORED), Ok(())));
}

/// `Proxy::muted` and `Proxy::waiting` report what `device_ptr` stores.
#[test]
fn device_ptr_stores_its_failure_in_the_context_value_of_its_stream() {
    let context = context(Device::Sm90);
    let [owner, other] = [0; 2].map(|_| context.new_stream().unwrap());
    let mut y = unsafe { context.alloc_unified::<f32>(1, true) }.unwrap();
    y.attach(&owner, CUmemAttach_flags::CU_MEM_ATTACH_SINGLE).unwrap();
    let ([allowed, forbidden], refusal) =
        ([&owner, &other].map(|stream| proxy(stream)), CUresult::CUDA_ERROR_NOT_PERMITTED);
    forbidden.context().record_err(Err::<(), _>(STORED));
    _ = [y.device_ptr(&allowed), y.device_ptr(&forbidden)].map(forget_guard);
    let stored = [allowed.context(), forbidden.context(), &context].map(|value| value.check_err());
    assert_eq!(stored, [Ok(()), Err(DriverError(refusal)), Ok(())]);
}

/// `Proxy::of` finds a proxy by `==`, and `Proxy::drop` frees only the memory of its context value.
#[test]
fn a_borrowed_stream_equals_its_original_and_only_its_context_value_destroys_anything() {
    let context = context(Device::Sm90);
    let (stream, other) = (context.new_stream().unwrap(), context.new_stream().unwrap());
    let borrowed = proxy(&stream);
    assert!(borrowed == stream && borrowed != other);
    let value = Arc::clone(borrowed.context());
    assert_eq!(verbs(|| drop(borrowed)), "");
    let value = Arc::try_unwrap(value).expect("nothing else holds the value");
    assert_eq!(verbs(|| drop(value)), "destroy");
    assert_eq!(verbs(|| drop(other)), "destroy");
}

/// `builder_waits` and `device_ptr_waits` in `launch/route.rs`.
#[test]
fn the_builder_asks_the_streams_context_value_whether_to_wait_and_device_ptr_asks_the_buffers() {
    let (single, tracking) = (context(Device::Sm90), context(Device::Sm90));
    let (f, streams) = (kernel(&single, "u64", "", ""), [single.default_stream(), tracking.new_stream().unwrap()]);
    for (own, used) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let (x, stream) = (streams[own].alloc_zeros::<f32>(1).unwrap(), &streams[used]);
        let by_builder = verbs(|| _ = unsafe { stream.launch_builder(&f).arg(&x).launch(ONE) }.unwrap());
        assert_eq!(by_builder, ["launch", "wait launch record"][used]);
        assert_eq!(verbs(|| _ = forget_guard(x.device_ptr(stream))), ["", "wait"][own]);
    }
}

/// `access` in `args/buffer.rs` takes the event out of the guard.
#[test]
fn the_guard_holds_the_event_that_the_builder_records() {
    let context = context(Device::Sm90);
    let (f, stream) = (kernel(&context, "u64", "", ""), context.new_stream().unwrap());
    let mut y = stream.alloc_zeros::<f32>(1).unwrap();
    let event = |guard: SyncOnDrop<'_>| match &guard {
        SyncOnDrop::Record(Some((event, _))) => format!("event={}", event.cu_event().addr()),
        _ => panic!("the guard has no event"),
    };
    let read = calls(|| _ = unsafe { stream.launch_builder(&f).arg(&y).launch(ONE) }.unwrap());
    assert!(read.last().unwrap().ends_with(&event(y.device_ptr(&stream).1)), "{read:?}");
    let write = calls(|| _ = unsafe { stream.launch_builder(&f).arg(&mut y).launch(ONE) }.unwrap());
    assert!(write.last().unwrap().ends_with(&event(y.device_ptr_mut(&stream).1)), "{write:?}");
}

/// `Submission::wait_by_builder`.
#[test]
fn the_builder_stops_after_its_waits_if_it_cannot_create_the_event_that_times_it() {
    let context = context(Device::Sm90);
    let (f, stream) = (kernel(&context, "u64", "", ""), context.new_stream().unwrap());
    let (mut y, mut builder) = (stream.alloc_zeros::<f32>(1).unwrap(), stream.launch_builder(&f));
    builder.arg(&mut y).record_kernel_launch(CUevent_flags::CU_EVENT_INTERPROCESS);
    let made = verbs(|| assert_eq!(unsafe { builder.launch(ONE) }.unwrap_err().0, CUresult::CUDA_ERROR_INVALID_VALUE));
    assert_eq!((made.as_str(), context.check_err()), ("wait wait", Ok(())));
}

/// `Route::bind`, and `LoadedKernel::read`.
#[test]
fn binding_reports_a_stored_error_and_reading_an_attribute_binds_the_functions_context() {
    let (ours, theirs) = (context(Device::Sm90), context(Device::Sm75));
    let f = kernel(&ours, "", "", "");
    theirs.record_err(Err::<(), _>(STORED));
    assert_eq!([theirs.bind_to_thread(), theirs.bind_to_thread()], [Err(STORED), Ok(())]);
    f.num_regs().unwrap();
    assert_eq!(result::ctx::get_current().unwrap(), Some(ours.cu_ctx()));
}
