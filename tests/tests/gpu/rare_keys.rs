//! Dependent launches, attributes, tensor maps and a closure for `shared`.

use std::ptr::null_mut;

use launch_runtime::cudarc::driver::{CudaSlice, DevicePtr, DevicePtrMut, sys};
use launch_runtime::{ArgRef, LaunchAttribute, launch};
use launch_tests::{CARVEOUT, attribute};

use crate::capture::capture;
use crate::{chain, gpu, shapes, work};

#[test]
#[ignore = "needs a GPU"]
fn a_dependent_chain_gives_what_an_ordinary_one_does_with_any_other_key() {
    for tracks_events in [true, false] {
        let gpu = gpu();
        if !tracks_events {
            unsafe { gpu.context.disable_event_tracking() };
        }
        let (k, stream, n) = (chain::load(&gpu.context).unwrap(), gpu.context.new_stream().unwrap(), 8192usize);
        let run = |dependent, cluster: u32, cooperative, is_captured| {
            let mut values = stream.alloc_zeros::<u32>(n).unwrap();
            let mut links = || {
                for _ in 0..50 {
                    let attributes = [LaunchAttribute::priority(-1)];
                    unsafe {
                        launch!(
                            k.advance,
                            elements = n,
                            block = 128,
                            dependent = dependent,
                            cluster = cluster,
                            cooperative = cooperative,
                            attributes = attributes,
                            args = (&mut values, 500u32, n)
                        )
                    }
                    .unwrap();
                }
            };
            if is_captured {
                capture(&stream, links).launch().unwrap()
            } else {
                links()
            }
            stream.clone_dtoh(&values).unwrap()
        };
        let expected = run(false, 1, false, false);
        assert_ne!(expected[1], expected[2]);
        for keys @ (cluster, cooperative) in [(1, false), (2, false), (1, true), (2, true)] {
            assert!(run(true, cluster, cooperative, false) == expected, "{keys:?}");
            assert!(tracks_events || run(true, cluster, cooperative, true) == expected, "{keys:?}");
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_priority_reaches_a_captured_node() {
    let gpu = gpu();
    let (f, stream) = (launch_tests::kernel(&gpu.context, "", "", ""), gpu.context.new_stream().unwrap());
    for priority in [-2, -1] {
        let attributes = [LaunchAttribute::priority(priority)];
        let graph = capture(&stream, || {
            _ = unsafe { launch!(f, stream = stream, grid = 1, block = 1, attributes = attributes) }.unwrap()
        });
        let (mut node, mut count, mut value) = (null_mut(), 1, sys::CUlaunchAttributeValue { pad: [0; 64] });
        unsafe {
            sys::cuGraphGetNodes(graph.cu_graph(), &raw mut node, &raw mut count).result().unwrap();
            let id = sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PRIORITY;
            sys::cuGraphKernelNodeGetAttribute(node, id, &raw mut value).result().unwrap();
            assert_eq!(value.priority, priority);
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_tensor_map_loads_a_tile() {
    let gpu = gpu();
    let (k, stream) = (shapes::load(&gpu.context).unwrap(), gpu.context.default_stream());
    let matrix = stream.clone_htod(&Vec::from_iter((0..64 * 64).map(|at| at as f32))).unwrap();
    let (mut map, mut tile) = (sys::CUtensorMap { opaque: [0; 16] }, stream.alloc_zeros::<f32>(256).unwrap());
    unsafe {
        sys::cuTensorMapEncodeTiled(
            &raw mut map,
            sys::CUtensorMapDataType::CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
            2,
            matrix.device_ptr(&stream).0 as *mut _,
            [64, 64].as_ptr(),
            [256].as_ptr(),
            [16, 16].as_ptr(),
            [1, 1].as_ptr(),
            sys::CUtensorMapInterleave::CU_TENSOR_MAP_INTERLEAVE_NONE,
            sys::CUtensorMapSwizzle::CU_TENSOR_MAP_SWIZZLE_NONE,
            sys::CUtensorMapL2promotion::CU_TENSOR_MAP_L2_PROMOTION_NONE,
            sys::CUtensorMapFloatOOBfill::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
        )
        .result()
        .unwrap();
        launch!(k.load_tile, grid = 1, block = 256, args = (&mut tile, map, 32, 16)).unwrap();
    }
    assert!(
        stream
            .clone_dtoh(&tile)
            .unwrap()
            .into_iter()
            .eq((0..256).map(|at| ((16 + at / 16) * 64 + 32 + at % 16) as f32))
    );
}

#[test]
#[ignore = "needs a GPU"]
fn a_reduction_takes_its_shared_memory_from_the_block_of_auto() {
    let gpu = gpu();
    let (k, stream) = (shapes::load(&gpu.context).unwrap(), gpu.context.default_stream());
    let ones = stream.clone_htod(&vec![1f32; 1 << 20]).unwrap();
    for (n, block) in [(1000u32, 64), (1 << 20, 256)] {
        let mut sum = stream.alloc_zeros::<f32>(1).unwrap();
        let view = ones.slice(..n as usize);
        let launched = unsafe {
            launch!(k.total, elements = n, block = auto, shared = |block| block.x * 4, args = (&mut sum, view, n))
        };
        assert_eq!((launched.unwrap().shared(), stream.clone_dtoh(&sum).unwrap()[0]), (4 * block, n as f32));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn generic_code_waits_for_another_stream() {
    fn add(k: &work::Kernels, y: &mut impl DevicePtrMut<u32>, x: &impl DevicePtr<u32>) {
        let (stream, n) = (y.stream().clone(), y.len());
        let (y, x) = (ArgRef::write(y), ArgRef::read(x));
        unsafe { launch!(k.add, stream = stream, elements = n, block = 256, args = (y, x, 1u32, n)) }.unwrap();
    }
    let gpu = gpu();
    let (k, streams) = (work::load(&gpu.context).unwrap(), [0; 2].map(|_| gpu.context.new_stream().unwrap()));
    let [mut x, mut y]: [CudaSlice<u32>; 2] = streams.each_ref().map(|stream| stream.alloc_zeros(1000).unwrap());
    unsafe { launch!(k.slow_fill, elements = 999, block = 256, args = (x.slice_mut(1..), 6u32, 999usize)) }.unwrap();
    add(&k, &mut y, &x);
    assert_eq!(streams[1].clone_dtoh(&y).unwrap()[..3], [1, 7, 7]);
}

/// A kernel's own preference is one that the driver's queries count, so its twin tells what is right.
#[test]
#[ignore = "needs a GPU"]
fn a_carveout_of_the_launch_limits_what_is_resident_as_that_of_the_kernel_does() {
    let (gpu, n) = (gpu(), 100_000usize);
    let stream = gpu.context.default_stream();
    let mut rows = Vec::new();
    for (percent, cluster) in [0, 10, 25, 50, 100].into_iter().flat_map(|percent| [1, 2, 8].map(|c| (percent, c))) {
        let [k, twin] = [0; 2].map(|_| work::load(&gpu.context).unwrap());
        let preference = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;
        twin.nothing.function().set_attribute(preference, percent as i32).unwrap();
        let (mut values, mut total) =
            (stream.clone_htod(&vec![3u32; n]).unwrap(), stream.alloc_zeros::<u32>(1).unwrap());
        let attributes = [attribute(CARVEOUT, percent)];
        macro_rules! blocks {
            ($kernel:expr, $($keys:tt)+) => {{
                let launched = match cluster {
                    1 => unsafe { launch!($kernel, stream = stream, grid = auto, block = 256, shared = 16384, $($keys)+) },
                    _ => unsafe { launch!($kernel, stream = stream, grid = auto, block = 256, shared = 16384, cluster = cluster, $($keys)+) },
                };
                launched.unwrap().grid().x
            }};
        }
        let expected = blocks!(twin.nothing, args = (None, None, None, 0f32, n));
        let found = blocks!(k.nothing, attributes = attributes, args = (None, None, None, 0f32, n));
        rows.push((percent, cluster, found, expected));
        // A grid that syncs and is not all resident would cost the process its context.
        if found <= expected {
            blocks!(k.broadcast_sum, attributes = attributes, cooperative = true, args = (&mut values, &mut total, n));
            assert!(stream.clone_dtoh(&values).unwrap() == vec![300_000; n]);
        }
    }
    assert!(rows.iter().all(|(.., found, expected)| found == expected), "{rows:?}");
}
