//! Each kind of argument reaches the kernel, and wrong ones are refused.

use launch_runtime::cudarc::driver::{CudaSlice, DevicePtr, DeviceRepr};
use launch_runtime::{Args, Rule, launch};
use launch_tests::stand_in::{Device, context};
use launch_tests::{kernel, refused, violation};

use crate::seen;

#[repr(C)]
struct Dims(u32, u32, u32);

unsafe impl DeviceRepr for Dims {}

fn address(buffer: &CudaSlice<f32>, offset: u64) -> Vec<u8> {
    (buffer.device_ptr(buffer.stream()).0 + offset).to_le_bytes().to_vec()
}

#[test]
fn a_tuple_and_a_list_pass_the_same_bytes() {
    let context = context(Device::Sm90);
    let f = kernel(&context, "u64 u64 u64 u64 u64 u8 f32 u64 bytes12 u16", "", "");
    let [mut y, x] = [0; 2].map(|_| context.default_stream().alloc_zeros::<f32>(8).unwrap());
    let (absent, n) = (None::<CudaSlice<f32>>, 7usize);
    let mut expected = vec![address(&y, 8), address(&x, 4), address(&x, 0), vec![0; 8], vec![0; 8], vec![1]];
    expected.extend([
        2.5f32.to_le_bytes().to_vec(),
        n.to_le_bytes().to_vec(),
        vec![1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0],
        vec![9, 0],
    ]);

    let by_tuple = seen(|| unsafe {
        launch!(
            f,
            grid = 1,
            block = 1,
            args = (
                &mut y.slice_mut(2..),
                &x.slice(1..),
                Some(&x),
                None,
                &absent,
                true,
                2.5f32,
                &n,
                Dims(1, 2, 3),
                &(4u16 + 5)
            )
        )
    });
    assert!(by_tuple.ends_with(&format!("{expected:?}")), "{by_tuple}");

    let (mut tail, view, mut list) = (y.slice_mut(2..), x.slice(1..), Args::new());
    list.push(&mut tail).push(&view).push(Some(&x)).push_null().push(&absent);
    list.push(true).push(2.5f32).push(&n).push(Dims(1, 2, 3)).push(&(4u16 + 5));
    assert_eq!(seen(|| unsafe { launch!(f, grid = 1, block = 1, args = &mut list) }), by_tuple);
    assert_eq!(seen(|| unsafe { launch!(f, grid = 1, block = 1, args = list) }), by_tuple);
}

#[test]
fn a_tuple_may_be_long_or_held_in_a_variable() {
    let context = context(Device::Sm90);
    let stream = context.default_stream();
    macro_rules! repeated {
        ($f:ident; $($values:tt)+) => {
            unsafe { launch!($f, stream = stream, grid = 1, block = 1, args = ($($values,)+ $($values,)+ $($values,)+ $($values,)+)) }
        };
    }
    let long = kernel(&context, &"u8 ".repeat(160), "", "");
    let line = seen(|| {
        repeated!(long; 0u8 1u8 2u8 3u8 4u8 5u8 6u8 7u8 8u8 9u8 10u8 11u8 12u8 13u8 14u8 15u8 16u8 17u8 18u8 19u8 20u8 21u8
            22u8 23u8 24u8 25u8 26u8 27u8 28u8 29u8 30u8 31u8 32u8 33u8 34u8 35u8 36u8 37u8 38u8 39u8)
    });
    assert!(line.ends_with(&format!("{:?}", (0..160).map(|at| [at % 40]).collect::<Vec<_>>())));

    // One struct holds up to 16, and a tree any more.
    let (flat, tree) = (kernel(&context, &"u8 ".repeat(16), "", ""), kernel(&context, &"u8 ".repeat(20), "", ""));
    assert!(seen(|| repeated!(flat; 0u8 1u8 2u8 3u8)).ends_with(&format!("{:?}", [[0], [1], [2], [3]].repeat(4))));
    assert!(
        seen(|| repeated!(tree; 0u8 1u8 2u8 3u8 4u8)).ends_with(&format!("{:?}", [[0], [1], [2], [3], [4]].repeat(4)))
    );

    let (short, mut y) = (kernel(&context, "u8 u64 u8", "", ""), stream.alloc_zeros::<f32>(1).unwrap());
    let expected = format!("[[1], {:?}, [2]]", address(&y, 0));
    let held = (1u8, &mut y, &2u8);
    assert!(seen(|| unsafe { launch!(short, grid = 1, block = 1, args = held) }).ends_with(&expected));
}

#[test]
fn wrong_arguments_are_refused_after_a_launch_that_passed() {
    let context = context(Device::Sm90);
    let (f, stream) = (kernel(&context, "u64 u64 u64 f32 u64", "", ""), context.default_stream());
    let (x, n) = (stream.alloc_zeros::<f32>(1).unwrap(), 1usize);
    unsafe { launch!(f, grid = 1, block = 1, args = (&x, &x, &x, 1f32, n)) }.unwrap();

    refused(unsafe { launch!(f, grid = 1, block = 1, args = (&x, &x, &x, 1f32)) }, Rule::ArgumentCount, 4, 5);
    refused(unsafe { launch!(f, grid = 1, block = 1, args = (&x, &x, &x, 1f32, n, n)) }, Rule::ArgumentCount, 6, 5);
    refused(unsafe { launch!(f, grid = 1, block = 1) }, Rule::ArgumentCount, 0, 5);
    let message =
        refused(unsafe { launch!(f, grid = 1, block = 1, args = (&x, &x, &x, 1f64, n)) }, Rule::ArgumentSize, 8, 4);
    assert!(
        message.starts_with("argument 4 is a float of 8 bytes, but the kernel's parameter 4 takes a value of 4 bytes")
    );

    let mut list = Args::new();
    list.push(&x).push(&x).push(&x).push(1f64).push(n);
    assert_eq!(violation(unsafe { launch!(f, grid = 1, block = 1, args = list) }).argument(), Some(3));
}

#[test]
fn argument_bytes_are_judged_against_the_target_with_padding() {
    let context = context(Device::Sm90);
    let (f, stream) = (kernel(&context, "u8 bytes4568", "", ""), context.default_stream());
    let mut list = Args::new();
    list.push(1u8).push([0u64; 571]);
    unsafe { launch!(f, stream = stream, grid = 1, block = 1, target = sm_70, args = &mut list) }.unwrap();
    let outcome = unsafe { launch!(f, stream = stream, grid = 1, block = 1, target = sm_61, args = &mut list) };
    refused(outcome, Rule::ArgumentBytes, 4576, 4096);
}
