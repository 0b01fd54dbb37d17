//! Views by value, buffers in generic code, tensor maps, 16-bit floats, and a program's own types.

use std::sync::Arc;

use half::{bf16, f16};
use launch_runtime::cudarc::driver::{
    CudaFunction, CudaSlice, CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop, sys,
};
use launch_runtime::{ArgRef, Args, AsKernelArg, AsKernelArgMut, LaunchError, Launched, Rule, kernels, launch};
use launch_tests::stand_in::{Device, calls, context};
use launch_tests::{kernel, refused};

use crate::seen;

kernels!(#[strict] mod slips = "kernels/slips.ptx");

#[test]
fn a_view_by_value_is_the_same_as_by_reference() {
    let context = context(Device::Sm90);
    let (f, stream) = (kernel(&context, "u64 u64 u64", "", ""), context.new_stream().unwrap());
    let [mut y, x] = [0; 2].map(|_| stream.alloc_zeros::<f32>(8).unwrap());
    let expected = calls(|| {
        _ = unsafe { launch!(f, grid = 1, block = 1, args = (&mut y.slice_mut(2..), &x.slice(1..), 8usize)) }.unwrap()
    });
    let effects = |lines: Vec<String>| Vec::from_iter(lines.into_iter().filter(|line| !line.starts_with("get ")));
    let expected = effects(expected);
    let in_tuple = calls(|| {
        _ = unsafe { launch!(f, grid = 1, block = 1, args = (y.slice_mut(2..), x.slice(1..), y.len())) }.unwrap()
    });
    let in_list = calls(|| {
        let mut list = Args::new();
        list.push(y.slice_mut(2..)).push(Some(x.slice(1..))).push(8usize);
        // The views were in this frame, and are overwritten.
        std::hint::black_box([usize::MAX; 64]);
        unsafe { launch!(f, grid = 1, block = 1, args = list) }.unwrap();
    });
    assert_eq!([effects(in_tuple), effects(in_list)], [expected.clone(), expected]);
}

fn generic<T>(
    f: &CudaFunction,
    on: &CudaStream,
    y: &mut impl DevicePtrMut<T>,
    x: &impl DevicePtr<T>,
) -> Result<Launched, LaunchError> {
    unsafe {
        launch!(f, stream = on, grid = 1, block = 1, args = (ArgRef::write(y), (y.len() > 1).then(|| ArgRef::read(x))))
    }
}

#[test]
fn generic_code_orders_cudarcs_buffers_as_any_other_does() {
    // The stream's `CudaContext` value tracks events, and the buffers' does not.
    let (context, other) = (context(Device::Sm90), context(Device::Sm90));
    let (f, stream) = (kernel(&context, "u64 u64", "", ""), other.new_stream().unwrap());
    let [mut y, x] = [0; 2].map(|_| context.default_stream().alloc_zeros::<f32>(8).unwrap());
    generic(&f, &stream, &mut y, &x).unwrap();
    let expected =
        calls(|| _ = unsafe { launch!(f, stream = stream, grid = 1, block = 1, args = (&mut y, &x)) }.unwrap());
    assert!(expected.iter().any(|line| line.starts_with("wait")));
    assert_eq!(calls(|| _ = generic(&f, &stream, &mut y, &x).unwrap()), expected);
    assert_eq!(calls(|| _ = generic(&f, &stream, &mut y.as_view_mut(), &x.as_view()).unwrap()), expected);
}

/// Memory of the program's own, which the host reads as soon as a launch returns.
struct Mapped(Arc<CudaStream>);

impl DeviceSlice<f32> for Mapped {
    fn len(&self) -> usize {
        31
    }

    fn stream(&self) -> &Arc<CudaStream> {
        &self.0
    }
}

impl DevicePtr<f32> for Mapped {
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (sys::CUdeviceptr, SyncOnDrop<'a>) {
        (0x4200, SyncOnDrop::sync_stream(stream))
    }
}

#[test]
fn a_foreign_buffer_is_checked_and_gets_what_its_guard_asks() {
    let context = context(Device::Sm90);
    let (k, stream) = (slips::load(&context).unwrap(), context.default_stream());
    let (mut y, x) = (stream.alloc_zeros::<f32>(32).unwrap(), Mapped(stream));
    let mut with = |n: i32| unsafe {
        launch!(k.scale, grid = 1, block = 32, dry_run = true, args = (&mut y, ArgRef::read(&x), 2f32, n))
    };
    let lines = calls(|| _ = with(31).unwrap());
    assert!(
        matches!(&lines[..], [.., launch, last] if launch.contains("[0, 66, 0") && last.starts_with("synchronize")),
        "{lines:?}"
    );
    let lines = calls(|| _ = refused(with(32), Rule::BufferOverrun, 128, 124));
    assert!(!lines.iter().any(|line| line.starts_with("synchronize")));
}

/// A buffer whose `device_ptr` first runs a closure.
struct Hooked<F>(CudaSlice<f32>, F);

impl<F> DeviceSlice<f32> for Hooked<F> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.0.stream()
    }
}

impl<F: Fn(&CudaStream)> DevicePtr<f32> for Hooked<F> {
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (sys::CUdeviceptr, SyncOnDrop<'a>) {
        self.1(stream);
        self.0.device_ptr(stream)
    }
}

#[test]
fn a_foreign_device_ptr_gets_the_real_stream_and_may_launch() {
    let (context, other) = (context(Device::Sm90), context(Device::Sm75));
    let (k, stream, elsewhere) =
        (slips::load(&context).unwrap(), context.new_stream().unwrap(), kernel(&other, "", "", ""));
    let [mut y, x, z] = [0; 3].map(|_| stream.alloc_zeros::<f32>(32).unwrap());
    let (z, hooks) = (std::cell::RefCell::new(z), std::cell::Cell::new(0));
    let x = Hooked(x, |given: &CudaStream| {
        assert!(std::ptr::eq(given, &*stream));
        let z = &mut *z.borrow_mut();
        unsafe { launch!(k.scale, grid = 1, block = 1, dry_run = true, args = (z, None, 2f32, 0)) }.unwrap();
        unsafe { launch!(elsewhere, grid = 1, block = 1) }.unwrap();
        hooks.set(hooks.get() + 1);
    });
    for _ in 0..2 {
        hooks.set(0);
        let lines = calls(|| unsafe {
            launch!(k.scale, grid = 1, block = 32, dry_run = true, args = (&mut y, ArgRef::read(&x), 2f32, 32))
                .unwrap();
        });
        let count = |word| lines.iter().filter(|line| line.starts_with(word)).count();
        // A `&mut` buffer waits for two events, and a `&` buffer for one.
        assert_eq!([count("launch"), count("wait")], [2 * hooks.get() + 1, 3 * hooks.get() + 2], "{lines:?}");
    }
}

enum Maybe {
    Buffer(CudaSlice<f32>),
    Null,
}

impl AsKernelArg for Maybe {
    fn as_kernel_arg(&self) -> ArgRef<'_> {
        if let Self::Buffer(buffer) = self { ArgRef::read(buffer) } else { ArgRef::null() }
    }
}

impl AsKernelArgMut for Maybe {
    fn as_kernel_arg_mut(&mut self) -> ArgRef<'_> {
        if let Self::Buffer(buffer) = self { ArgRef::write(buffer) } else { ArgRef::null() }
    }
}

#[derive(Clone, Copy)]
enum Scalar {
    Single(f32),
    Double(f64),
    Whole(i32),
}

impl AsKernelArg for Scalar {
    fn as_kernel_arg(&self) -> ArgRef<'_> {
        match self {
            Self::Single(value) => ArgRef::value(value),
            Self::Double(value) => ArgRef::value(value),
            Self::Whole(value) => ArgRef::value(value),
        }
    }
}

#[test]
fn an_enum_meets_the_checks_of_what_it_holds() {
    let context = context(Device::Sm90);
    let (k, mut buffer) = (slips::load(&context).unwrap(), context.default_stream().alloc_zeros::<f32>(1).unwrap());
    let expected = seen(|| unsafe { launch!(k.scale, grid = 1, block = 1, args = (&mut buffer, None, 2f32, 0)) });
    let mut y = Maybe::Buffer(buffer);
    let mut with = |a| unsafe {
        launch!(k.scale, grid = 1, block = 1, args = (&mut y, &Maybe::Null, a as Scalar, &Scalar::Whole(0)))
    };
    assert_eq!(seen(|| with(Scalar::Single(2.0))), expected);
    refused(with(Scalar::Double(2.0)), Rule::ArgumentSize, 8, 4);
    refused(with(Scalar::Whole(2)), Rule::ArgumentType, 4, 4);
    refused(unsafe { launch!(k.scale, grid = 1, block = 1, args = (&y, None, 2f32, 0)) }, Rule::WrittenBorrow, 8, 8);

    let mut list = Args::new();
    list.push(&mut y).push(&Maybe::Null).push(Scalar::Single(2.0)).push(Scalar::Whole(0));
    assert_eq!(seen(|| unsafe { launch!(k.scale, grid = 1, block = 1, args = list) }), expected);
}

#[test]
fn a_tensor_map_is_a_value() {
    let context = context(Device::Sm90);
    let (f, stream, map) =
        (kernel(&context, "bytes128 bytes128", "", ""), context.default_stream(), sys::CUtensorMap { opaque: [7; 16] });
    let line = seen(|| unsafe { launch!(f, stream = stream, grid = 1, block = 1, args = (map, &map)) });
    assert_eq!(line.matches("7, 0, 0, 0, 0, 0, 0, 0").count(), 32);
}

#[test]
fn the_two_floats_of_16_bits_are_told_apart() {
    let context = context(Device::Sm90);
    let (k, stream) = (slips::load(&context).unwrap(), context.default_stream());
    let (mut y, mut other) = (stream.alloc_zeros::<f16>(1).unwrap(), stream.alloc_zeros::<bf16>(1).unwrap());
    assert!(
        seen(|| unsafe { launch!(k.shift_half, grid = 1, block = 1, args = (&mut y, f16::ONE)) }).ends_with("[0, 60]]")
    );
    let f = k.shift_half.function();
    refused(unsafe { launch!(f, grid = 1, block = 1, args = (&mut other, f16::ONE)) }, Rule::ElementType, 2, 2);
    refused(unsafe { launch!(f, grid = 1, block = 1, args = (&mut y, bf16::ONE)) }, Rule::ArgumentType, 2, 2);
}
