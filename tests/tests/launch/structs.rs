//! Tuples as structs: their bytes, and that every check and the ordering see their buffers.

use launch_runtime::cudarc::driver::{CudaSlice, DevicePtr};
use launch_runtime::{ArgRef, Args, Loader, Rule, kernels, launch};
use launch_tests::stand_in::{Device, calls, context, overrun_next};
use launch_tests::{kernel, refused, violation};

use crate::seen;

kernels!(#[safe] mod structs = "kernels/guard/structs.ptx");

fn zeros<T: launch_runtime::cudarc::driver::DeviceRepr + launch_runtime::cudarc::driver::ValidAsZeroBits>(
    length: usize,
) -> CudaSlice<T> {
    context(Device::Sm90).default_stream().alloc_zeros(length).unwrap()
}

#[test]
fn a_tuple_is_laid_out_as_its_struct_in_every_form_of_a_list() {
    let (f, mut y) = (kernel(&context(Device::Sm90), "bytes40 u32", "", ""), zeros::<f32>(3));
    let address = y.device_ptr(y.stream()).0.to_le_bytes();
    let bytes =
        [[1, 0, 0, 0, 0, 0, 0, 0], address, [3, 0, 0, 0, 0, 0, 0, 0], [0; 8], [4, 0, 0, 0, 0, 0, 0, 0]].concat();
    let expected = format!("[{bytes:?}, [5, 0, 0, 0]]");
    let mut launches = vec![seen(|| unsafe {
        launch!(f, grid = 1, block = 1, args = ((1u8, (&mut y, y.len() as u32), None, &4u16), 5))
    })];
    // A `&mut` in a variable is reborrowed.
    let held = &mut y;
    for _ in 0..2 {
        launches.push(seen(|| unsafe { launch!(f, grid = 1, block = 1, args = ((1u8, (held, 3), None, 4u16), 5)) }));
    }
    let in_variable = ((1u8, (y.slice_mut(..), ArgRef::value(&3)), ArgRef::null(), 4u16), 5);
    launches.push(seen(|| unsafe { launch!(f, grid = 1, block = 1, args = in_variable) }));
    let mut list = Args::new();
    list.push((1u8, (y.slice_mut(..), &vec![3][0]), ArgRef::null(), 4u16)).push(5);
    assert_eq!(list.len(), 2);
    launches.extend([0; 2].map(|_| seen(|| unsafe { launch!(f, grid = 1, block = 1, args = &mut list) })));
    assert!(launches.iter().all(|line| line.ends_with(&expected)), "{launches:#?}");
}

#[test]
fn doubled_parentheses_are_two_arguments_and_a_wrong_layout_gives_both_sizes() {
    let (context, x) = (context(Device::Sm90), zeros::<f32>(3));
    unsafe { launch!(kernel(&context, "u64 u32", "", ""), grid = 1, block = 1, args = ((&x, 3))) }.unwrap();
    let f = kernel(&context, "bytes16", "", "");
    unsafe { launch!(f, grid = 1, block = 1, args = ((&x, 3, 4),)) }.unwrap();
    let message = refused(unsafe { launch!(f, grid = 1, block = 1, args = ((3, &x, 4),)) }, Rule::ArgumentSize, 24, 16);
    assert!(message.starts_with("argument 1 is a tuple of 24 bytes, but the kernel's parameter 1 takes a value of 16"));
}

#[test]
fn its_buffers_are_ordered_as_if_they_were_arguments() {
    let (context, other_value) = (context(Device::Sm90), context(Device::Sm90));
    let (flat, packed) = (kernel(&context, "u64 u64", "", ""), kernel(&context, "bytes16", "", ""));
    let stream = context.new_stream().unwrap();
    for own in [context.new_stream().unwrap(), other_value.default_stream()] {
        let (mut y, x) = (own.alloc_zeros::<f32>(1).unwrap(), own.alloc_zeros::<f32>(1).unwrap());
        let order = |all: Vec<String>| Vec::from_iter(all.into_iter().filter(|call| call.contains("event=")));
        let plain =
            calls(|| _ = unsafe { launch!(flat, stream = stream, grid = 1, block = 1, args = (&mut y, &x)) }.unwrap());
        let ours = calls(|| {
            _ = unsafe { launch!(packed, stream = stream, grid = 1, block = 1, args = ((&mut y, &x),)) }.unwrap()
        });
        assert!(plain.len() >= 5);
        assert_eq!(order(ours), order(plain));
    }
}

#[test]
fn the_checks_on_the_host_see_its_buffers() {
    for image in [
        &include_bytes!("../../kernels/guard/structs.ptx")[..],
        include_bytes!("../../kernels/guard/structs-debug.ptx"),
    ] {
        let module = Loader::new(image).load_safe(&context(Device::Sm90)).unwrap();
        let [unguarded, guarded, gather] =
            ["increment_unguarded", "increment_guarded", "gather"].map(|name| module.load_function(name).unwrap());
        let mut plane = zeros::<f64>(289);
        let overrun = launch!(unguarded, grid = (2, 2), block = (16, 16), args = ((&mut plane, 17i64, 17i64),));
        let message = refused(overrun, Rule::BufferOverrun, 559 * 8, 289 * 8);
        assert!(message.contains("element 558 of item 1 of argument 1, which has 289"), "{message}");
        launch!(guarded, grid = (2, 2), block = (16, 16), args = ((&mut plane, 17i64, 17i64),)).unwrap();
        let short =
            launch!(guarded, grid = (1, 2), block = (16, 16), checks = [threads], args = ((&mut plane, 17i64, 17i64),));
        assert!(violation(short).to_string().contains("of item 1 of argument 1, but the grid has 1 block"));

        let (mut y, x, doubles) = (zeros::<f32>(64), zeros::<f32>(32), zeros::<f64>(32));
        macro_rules! gather {
            ($($item:expr),+) => { launch!(gather, grid = 1, block = 64, args = (($($item),+), 2f32)) };
        }
        gather!(1u8, (&mut y, 64), (&x, 32), None).unwrap();
        for (outcome, rule, words) in [
            (gather!(0u8, (&mut y, 64), (&x, 32), None), Rule::BufferOverrun, "element 63 of item 4 of argument 1"),
            (gather!(1u8, (&mut y, 64), (x.slice(1..), 32), None), Rule::BufferOverrun, "element 31 of item 4"),
            (
                gather!(1u8, (&mut y, 64), (None, 32), None),
                Rule::BufferOverrun,
                "item 4 of argument 1, which is `None`",
            ),
            (gather!(1u8, (&y, 64), (&x, 32), None), Rule::WrittenBorrow, "item 2 of argument 1 is a `&` buffer"),
            (gather!(1u8, (&mut y, 64), (&doubles, 32), None), Rule::ElementType, "item 4 of argument 1 is a buffer"),
            (gather!(1u8, (64usize, &mut y), (&x, 32), None), Rule::PointerExpected, "item 2 of argument 1 is of type"),
        ] {
            let found = violation(outcome);
            assert!(
                (found.rule(), found.argument()) == (rule, Some(0)) && found.to_string().contains(words),
                "{found}"
            );
        }
    }
}

#[test]
fn a_safe_launch_guards_its_buffers_and_refuses_their_unsafe_parts() {
    let k = structs::load(&context(Device::Sm90)).unwrap();
    let (mut y, x, mut flags) = (zeros::<f32>(64), zeros::<f32>(32), zeros::<bool>(64));
    overrun_next(256);
    let stopped = launch!(k.gather, grid = 1, block = 64, args = ((1u8, (&mut y, 64), (&x, 32), None), 2f32));
    assert!(violation(stopped).to_string().contains("element 64 of item 2 of argument 1"));
    let mut list = Args::new();
    list.push((1u8, (&mut flags, 64), (&x, 32), ArgRef::null())).push(2f32);
    assert_eq!(violation(launch!(k.gather, grid = 1, block = 64, args = list)).rule(), Rule::InvalidBits);
}
