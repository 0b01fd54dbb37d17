//! What a safe launch refuses on the host, and how it orders its buffers.

use std::sync::Arc;

use launch_runtime::cudarc::driver::sys::CUdeviceptr;
use launch_runtime::cudarc::driver::{
    CudaContext, CudaSlice, CudaStream, DevicePtr, DeviceRepr, DeviceSlice, SyncOnDrop, ValidAsZeroBits,
};
use launch_runtime::cudarc::nvrtc::Ptx;
use launch_runtime::{
    ArgRef, Args, AsKernelArg, Checks, ErrorKind, LaunchAttribute, Loader, Rule, SafeFunction, kernels, launch,
};
use launch_tests::child::printed;
use launch_tests::stand_in::{Device, calls, calls_to, context, overrun_next};
use launch_tests::{CARVEOUT, attribute, violation};

use crate::guard::{STORE, captured};

kernels!(#[safe] mod faults = "kernels/guard/faults.ptx");

fn ptx(body: &str) -> String {
    format!(".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry k(.param .u64 p0) {{ {body} ret; }}")
}

fn storing(context: &Arc<CudaContext>) -> SafeFunction {
    Loader::new(ptx(STORE)).load_safe(context).unwrap().load_function("k").unwrap()
}

#[test]
fn a_safe_launch_is_strict_and_guarded_and_nothing_lifts_the_guard() {
    printed(&[("LAUNCH_CHECKS", "warn")], || {
        let context = context(Device::Sm90);
        let (f, mut y) = (storing(&context), context.default_stream().alloc_zeros::<u32>(25).unwrap());
        let ran = launch!(f, grid = 1, block = 1, args = (&mut y,)).unwrap().checks();
        assert!(ran.contains(Checks::STRICT | Checks::GUARD));
        let lifted = launch!(f, grid = 1, block = 1, strict = false, allow = [all, buffer_overrun], args = (&mut y,));
        assert_eq!(lifted.unwrap().checks(), Checks::GUARD);
        overrun_next(100);
        let stopped = launch!(f, grid = 1, block = 1, allow = [guard, buffer_overrun], args = (&mut y,));
        assert_eq!(violation(stopped).rule(), Rule::BufferOverrun);
    });
}

#[test]
fn a_typed_kernel_is_safe_if_it_can_be_guarded_whole() {
    let context = context(Device::Sm90);
    let (k, stream) = (faults::load(&context).unwrap(), context.default_stream());
    let (mut out, at) = (stream.alloc_zeros::<f32>(128).unwrap(), stream.alloc_zeros::<i32>(128).unwrap());
    let held = Arc::new(k.scatter.clone());
    let tuned = launch!(held, elements = 128, block = auto, tune = true, args = (&mut out, &at));
    assert!(tuned.unwrap().checks().contains(Checks::GUARD));
    let x = stream.alloc_zeros::<f32>(128).unwrap();
    let unguarded = unsafe { launch!(k.copy_bulk, grid = 1, block = 128, args = (&mut out, &at, &x)) };
    assert!(!unguarded.unwrap().checks().contains(Checks::GUARD));
    let written = launch!(k.scatter, grid = 1, block = 1, args = (ArgRef::read(&out), &at));
    assert_eq!(violation(written).rule(), Rule::WrittenBorrow);
}

#[test]
fn a_kernel_that_cannot_be_guarded_has_no_safe_function() {
    let context = context(Device::Sm90);
    for (loader, name, reason) in [
        (Loader::new(ptx(".reg .b64 %p; alloca.u64 %p, 8;")), "k", "it uses `alloca`"),
        (
            Loader::from(Ptx::from_binary([ptx("").as_bytes(), &[0]].concat())).allow(Checks::ALL),
            "k",
            "hides its bytes",
        ),
        (crate::loader::cubin(), "heavy", "the image has no PTX of it"),
    ] {
        let error = loader.load_safe(&context).unwrap().load_function(name).unwrap_err();
        assert_eq!((error.kind(), error.kernel()), (ErrorKind::NotGuardable, Some(name)));
        assert!(error.to_string().contains(reason), "{error}");
    }
    let module = Loader::new(ptx("")).load_safe(&context).unwrap();
    for name in ["missing", "k\0"] {
        assert!(module.load_function(name).unwrap_err().to_string().contains("the module has no such kernel"));
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Pair(u16, u16);

unsafe impl DeviceRepr for Pair {}
unsafe impl ValidAsZeroBits for Pair {}
unsafe impl bytemuck::Zeroable for Pair {}
unsafe impl bytemuck::Pod for Pair {}

#[test]
fn elements_that_no_type_shows_must_be_numbers_or_be_vouched_for() {
    let context = context(Device::Sm90);
    let (f, stream) = (storing(&context), context.default_stream());
    let (mut flags, mut pairs) = (stream.alloc_zeros::<bool>(8).unwrap(), stream.alloc_zeros::<Pair>(8).unwrap());
    let mut halves = stream.alloc_zeros::<half::bf16>(8).unwrap();
    macro_rules! run {
        ($args:expr) => {
            launch!(f, grid = 1, block = 1, strict = false, args = $args)
        };
    }
    assert_eq!(violation(run!((ArgRef::write(&mut flags),))).rule(), Rule::InvalidBits);
    assert_eq!(violation(run!((Some(ArgRef::write(&mut pairs)),))).rule(), Rule::InvalidBits);
    assert_eq!(violation(run!(Args::new().push(&mut flags))).argument(), Some(0));
    assert_eq!(violation(run!(Args::new().push(Some(pairs.as_view_mut())))).rule(), Rule::InvalidBits);

    run!((&mut pairs,)).unwrap();
    run!((&mut halves,)).unwrap();
    run!((&flags,)).unwrap();
    run!((ArgRef::write_pod(&mut pairs),)).unwrap();
    run!(Args::new().push(ArgRef::write_pod(&mut pairs))).unwrap();
    run!(Args::new().push(&mut halves)).unwrap();
    let mut unified = unsafe { context.alloc_unified::<u32>(8, true) }.unwrap();
    run!((ArgRef::write(&mut unified),)).unwrap();
}

/// Claims to be longer than it is.
struct Liar(CudaSlice<u32>);

impl DeviceSlice<u32> for Liar {
    fn len(&self) -> usize {
        1 << 40
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.0.stream()
    }
}

impl DevicePtr<u32> for Liar {
    fn device_ptr<'a>(&'a self, _: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        panic!("a safe launch asked for the address")
    }
}

impl AsKernelArg for Liar {
    fn as_kernel_arg(&self) -> ArgRef<'_> {
        ArgRef::read(self)
    }
}

#[test]
fn what_could_get_past_the_guard_never_reaches_the_driver() {
    let context = context(Device::Sm90);
    let (f, stream) = (storing(&context), context.new_stream().unwrap());
    let (mut y, liar) = (stream.alloc_zeros::<u32>(8).unwrap(), Liar(stream.alloc_zeros(8).unwrap()));
    let per_thread = context.per_thread_stream();
    let (mut z, is_on) = (per_thread.alloc_zeros::<u32>(8).unwrap(), true);
    let launches = calls_to("launch", || {
        for (outcome, rule) in [
            (launch!(f, grid = 1, block = 1, args = (ArgRef::read(&liar),)), Rule::ForeignBuffer),
            (launch!(f, grid = 1, block = 1, args = (&liar,)), Rule::ForeignBuffer),
            (
                launch!(f, grid = 1, block = 1, attributes = [attribute(CARVEOUT, 1)], args = (&mut y,)),
                Rule::RawAttribute,
            ),
            (launch!(f, grid = 1, block = 1, dependent = is_on, strict = false, args = (&mut y,)), Rule::UnsafeOverlap),
        ] {
            assert_eq!(violation(outcome).rule(), rule);
        }
        let mut errors = vec![
            (launch!(f, stream = per_thread, grid = 1, block = 1, args = (&mut y,)), "per_thread_stream"),
            (launch!(f, stream = stream, grid = 1, block = 1, args = (&mut z,)), "per_thread_stream"),
        ];
        let other = context.new_stream().unwrap();
        captured(&stream, || {
            errors.push((launch!(f, grid = 1, block = 1, args = (&mut y,)), "cannot be captured"));
            errors.push((launch!(f, stream = other, grid = 1, block = 1, args = (&mut y,)), "cannot be captured"));
        });
        for (outcome, words) in errors {
            let error = outcome.unwrap_err();
            assert!(error.kind() == ErrorKind::Stream && error.to_string().contains(words), "{error}");
        }
    });
    assert_eq!(launches, [""; 0]);
    launch!(f, grid = 1, block = 1, attributes = [LaunchAttribute::priority(-1)], args = (&mut y,)).unwrap();
    captured(&stream, || {
        _ = unsafe { launch!(f.function(), grid = 1, block = 1, checks = [guard], args = (&mut y,)) }.unwrap()
    });
}

#[test]
fn a_buffer_is_allocated_before_a_safe_launch_and_freed_after_it_whatever_cudarc_tracks() {
    let context = context(Device::Sm90);
    unsafe { context.disable_event_tracking() };
    let (f, own, other) = (storing(&context), context.new_stream().unwrap(), context.new_stream().unwrap());
    let mut y = own.alloc_zeros::<u32>(8).unwrap();
    launch!(f, grid = 1, block = 1, args = (&mut y,)).unwrap();
    let mut order = |stream: &Arc<CudaStream>| {
        let all =
            calls(|| _ = launch!(f, stream = stream, grid = 1, block = 1, sync = false, args = (&mut y,)).unwrap());
        let is_own = |call: &str| call.split(' ').any(|word| word == format!("stream={}", own.cu_stream().addr()));
        let short = |call: &String| {
            format!("{} {}", call.split(' ').next().unwrap(), if is_own(call) { "own" } else { "other" })
        };
        Vec::from_iter(all.iter().filter(|call| call.contains("stream=")).map(short))
    };
    assert_eq!(order(&own), ["launch own"]);
    assert_eq!(order(&other), ["record own", "wait other", "launch other", "record other", "wait own"]);
}

#[test]
fn a_closure_whose_kernel_is_not_yet_known_is_unsafe_as_before() {
    let context = context(Device::Sm90);
    let run = |f| unsafe { launch!(f, grid = 1, block = 1) };
    assert_eq!(run(launch_tests::kernel(&context, "", "", "")).unwrap().checks(), Checks::NONE);
}
