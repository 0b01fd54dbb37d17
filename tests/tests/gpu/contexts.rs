//! Contexts are freed, and their buffers ordered, as without the checks.

use std::ptr::null_mut;
use std::sync::Arc;

use launch_runtime::cudarc::driver::{CudaContext, sys};
use launch_runtime::{Rule, launch};
use launch_tests::{kernel, known_kernel, refused};

use crate::{gpu, work};

#[test]
#[ignore = "needs a GPU"]
fn free_memory_is_back_after_eight_contexts() {
    let gpu = gpu();
    let free = || gpu.context.mem_get_info().unwrap().0 >> 20;
    let (before, mut least) = (free(), usize::MAX);
    for _ in 0..8 {
        let context = CudaContext::new_non_primary(0, 0).unwrap();
        let (k, stream) = (work::load(&context).unwrap(), context.new_stream().unwrap());
        let mut y = stream.alloc_zeros::<u32>(8).unwrap();
        unsafe { launch!(k.add, elements = 8, block = 8, args = (&mut y, None, 1u32, 8usize)) }.unwrap();
        unsafe { launch!(kernel(&context, "", "", ""), grid = 1, block = 1) }.unwrap();
        assert_eq!(stream.clone_dtoh(&y).unwrap(), [1; 8]);
        least = least.min(free());
    }
    println!("free MiB: {before} before, {least} at the least, {} after", free());
    assert!(least + 100 < before && free() + 16 >= before);
}

#[test]
#[ignore = "needs a GPU"]
fn a_buffer_of_another_value_of_the_context_is_never_read_stale() {
    let gpu = gpu();
    let (k, other) = (work::load(&gpu.context).unwrap(), CudaContext::new(0).unwrap());
    let mut shared = gpu.context.default_stream().alloc_zeros::<u32>(1024).unwrap();
    let [writer, reader] = [0; 2].map(|_| other.new_stream().unwrap());
    for round in 1..=100u32 {
        let mut read = reader.alloc_zeros::<u32>(1024).unwrap();
        unsafe {
            launch!(k.slow_fill, stream = writer, elements = 1024, block = 256, args = (&mut shared, round, 1024usize))
        }
        .unwrap();
        let args = (&mut read, &shared.slice(..), 0u32, 1024usize);
        match round % 2 {
            0 => unsafe { launch!(k.add, stream = reader, elements = 1024, block = 256, args = args) },
            _ => unsafe { launch!(k.add, stream = reader, elements = 1024, block = 256, cluster = 2, args = args) },
        }
        .unwrap();
        assert_eq!(reader.clone_dtoh(&read).unwrap(), [round; 1024]);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_function_at_the_address_of_a_dropped_one_has_its_own_limits() {
    let (gpu, mut addresses) = (gpu(), std::collections::HashSet::new());
    for round in 0..400u32 {
        let most = 32 << (round % 3);
        let f = [kernel, known_kernel][round as usize / 7 % 2](&gpu.context, "", &format!(".maxntid {most}"), "");
        addresses.insert(f.cu_function());
        // Both of these may have passed for the kernel that had this address.
        for block in [64, 128] {
            match unsafe { launch!(f, grid = 1, block = block) } {
                outcome if block > most => _ = refused(outcome, Rule::LaunchBounds, block, most),
                outcome => _ = outcome.unwrap(),
            }
        }
        gpu.context.synchronize().unwrap();
    }
    assert!(addresses.len() < 400, "no address came back");
}

fn green_context(primary: &CudaContext, sms: u32) -> Arc<CudaContext> {
    let (device, mut groups) = (primary.cu_device(), 1);
    let (mut description, mut green, mut handle) = (null_mut(), null_mut(), null_mut());
    unsafe {
        let [mut all, mut part]: [sys::CUdevResource; 2] = std::mem::zeroed();
        sys::cuDeviceGetDevResource(device, &raw mut all, sys::CUdevResourceType::CU_DEV_RESOURCE_TYPE_SM)
            .result()
            .unwrap();
        sys::cuDevSmResourceSplitByCount(&raw mut part, &raw mut groups, &raw const all, null_mut(), 0, sms)
            .result()
            .unwrap();
        sys::cuDevResourceGenerateDesc(&raw mut description, &raw mut part, 1).result().unwrap();
        sys::cuGreenCtxCreate(&raw mut green, description, device, 1).result().unwrap();
        sys::cuCtxFromGreenCtx(&raw mut handle, green).result().unwrap();
        let context = CudaContext::from_raw_context(primary.ordinal(), device, handle).unwrap();
        // cudarc would destroy it as an ordinary context.
        std::mem::forget(Arc::clone(&context));
        context
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_green_context_runs_a_cooperative_grid_of_its_own_size() {
    let gpu = gpu();
    let (k, n) = (work::load(&gpu.context).unwrap(), 100_000);
    let stream = green_context(&gpu.context, 8).new_stream().unwrap();
    let (mut values, mut total) = (stream.clone_htod(&vec![3u32; n]).unwrap(), stream.alloc_zeros::<u32>(1).unwrap());
    let launched = unsafe {
        launch!(k.broadcast_sum, grid = auto, block = 256, cooperative = true, args = (&mut values, &mut total, n))
    };
    assert_eq!(launched.unwrap().grid().x, 64);
    assert!(stream.clone_dtoh(&values).unwrap() == vec![300_000; n]);
    let (f, default) = (kernel(&gpu.context, "", "", ""), stream.context().default_stream());
    assert_eq!(unsafe { launch!(f, stream = default, grid = auto, block = 256) }.unwrap().grid().x, 64);
}
