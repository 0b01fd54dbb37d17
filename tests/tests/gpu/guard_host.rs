//! The host's part in a guarded launch, with a real driver: whose error it is, captures, and what is freed.

use std::time::Instant;

use launch_runtime::cudarc::driver::CudaContext;
use launch_runtime::{Checks, Loader, fault, launch};
use launch_tests::child::alone;
use launch_tests::{known_kernel, violation};

use crate::capture::capture;
use crate::guard::{FAULTS, Guarded};
use crate::{gpu, work};

#[test]
#[ignore = "needs a GPU"]
fn each_of_many_threads_and_streams_gets_its_own_error() {
    let gpu = gpu();
    let f = Guarded::load(&gpu, FAULTS).kernel("scatter");
    let run = |thread: usize| {
        let stream = gpu.context.new_stream().unwrap();
        let (mut out, at) = (stream.alloc_zeros::<f32>(256).unwrap(), stream.alloc_zeros::<i32>(256).unwrap());
        for round in 0..50 {
            unsafe { launch!(f, grid = 1, block = 256, sync = false, args = (&mut out, &at)) }.unwrap();
            let length = if (round + thread).is_multiple_of(2) { 256 } else { 1 + thread };
            match unsafe { launch!(f, grid = 1, block = 256, sync = true, args = (out.slice_mut(..length), &at)) } {
                outcome if length == 256 => _ = outcome.unwrap(),
                outcome => assert_eq!(violation(outcome).limit(), 4 * length as u64),
            }
        }
    };
    // These are more threads than there are records.
    std::thread::scope(|scope| (0..80).for_each(|thread| _ = scope.spawn(move || run(thread))));
}

#[test]
#[ignore = "needs a GPU"]
fn a_launch_that_does_not_wait_traps_and_the_next_one_tells_why() {
    let gpu = gpu();
    alone(|| {
        let k = Guarded::load(&gpu, FAULTS);
        let (f, other) = (k.kernel("scatter"), known_kernel(&gpu.context, "", "", ""));
        let (mut out, at) = (k.stream.alloc_zeros::<f32>(255).unwrap(), k.stream.alloc_zeros::<i32>(256).unwrap());
        unsafe { launch!(f, grid = 1, block = 255, sync = false, args = (&mut out, &at)) }.unwrap();
        let line = line!() + 1;
        unsafe { launch!(f, grid = 1, block = 256, sync = false, args = (&mut out, &at)) }.unwrap();
        assert!(k.stream.clone_dtoh(&out).is_err());
        let same = unsafe { launch!(f, grid = 1, block = 255, args = (&mut out, &at)) };
        for error in [fault(&gpu.context), same.err(), unsafe { launch!(other, grid = 1, block = 1) }.err()] {
            let error = error.unwrap();
            assert_eq!(
                (error.kernel(), error.location().line(), error.has_run()),
                (Some("scatter"), line, true),
                "{error}"
            );
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_graph_that_is_guarded_during_its_capture_reports_from_a_later_replay() {
    let gpu = gpu();
    alone(|| {
        unsafe { gpu.context.disable_event_tracking() };
        let (f, stream) = (Guarded::load(&gpu, FAULTS).kernel("scatter"), gpu.context.new_stream().unwrap());
        let (mut out, mut at) = (stream.alloc_zeros::<f32>(32).unwrap(), stream.alloc_zeros::<i32>(32).unwrap());
        let line = line!() + 2;
        let graph = capture(&stream, || {
            unsafe { launch!(f, grid = 1, block = 32, sync = true, args = (&mut out, &at)) }.unwrap();
        });
        // Loading a module frees guarded code, but only that of modules which are gone.
        drop(work::load(&gpu.context).unwrap());
        (0..3).for_each(|_| graph.launch().unwrap());
        assert_eq!(stream.clone_dtoh(&out).unwrap(), [1.0; 32]);
        stream.memcpy_htod(&[1; 32], &mut at).unwrap();
        graph.launch().unwrap();
        assert!(stream.synchronize().is_err());
        let error = fault(&gpu.context).unwrap();
        assert_eq!((error.location().line(), error.violations()[0].witness().unwrap().thread.x), (line, 31));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn freeing_guarded_code_leaves_a_capture_usable() {
    let gpu = gpu();
    unsafe { gpu.context.disable_event_tracking() };
    let (stream, mut kept) = (gpu.context.new_stream().unwrap(), None);
    unsafe { launch!(known_kernel(&gpu.context, "", "", ""), grid = 1, block = 1, checks = [guard]) }.unwrap();
    let graph = capture(&stream, || {
        let f = kept.insert(known_kernel(&gpu.context, "", "", ""));
        unsafe { launch!(f, stream = stream, grid = 1, block = 1, checks = [guard]) }.unwrap();
    });
    graph.launch().unwrap();
    stream.synchronize().unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn guards_keep_no_context_alive_and_work_in_each_new_one() {
    let gpu = gpu();
    alone(|| {
        let overrun = |context: &std::sync::Arc<CudaContext>| {
            let (k, mut y) = (work::load(context).unwrap(), context.default_stream().alloc_zeros::<u32>(7).unwrap());
            let outcome = unsafe {
                launch!(
                    k.add,
                    grid = 1,
                    block = 8,
                    checks = [guard],
                    dry_run = false,
                    args = (&mut y, None, 1u32, 8usize)
                )
            };
            assert!(outcome.unwrap_err().has_run());
        };
        let free = || gpu.context.mem_get_info().unwrap().0 >> 20;
        let before = free();
        (0..4).for_each(|_| overrun(&CudaContext::new_non_primary(0, 0).unwrap()));
        assert!(free() + 100 >= before);
        // The primary context keeps its handle when it is destroyed and made again.
        overrun(&gpu.context);
        drop(gpu);
        (0..2).for_each(|_| overrun(&CudaContext::new(0).unwrap()));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn the_guarded_kernel_has_the_variables_of_the_original() {
    let gpu = gpu();
    let k = Guarded::load(&gpu, FAULTS);
    let (mut out, at) = (k.stream.alloc_zeros::<f32>(32).unwrap(), k.stream.clone_htod(&[0, 0]).unwrap());
    let mut weights = k.module.get_global("weights", &k.stream).unwrap();
    k.stream.memcpy_htod(&9f32.to_le_bytes(), &mut weights).unwrap();
    unsafe { launch!(k.kernel("in_variables"), grid = 1, block = 32, args = (&mut out, &at)) }.unwrap();
    assert_eq!(k.stream.clone_dtoh(&out).unwrap(), [9.0; 32]);
    assert_eq!(k.stream.clone_dtoh(&k.module.get_global("totals", &k.stream).unwrap()).unwrap()[0], 32);
}

/// The guarded kernel is of another module than the variables that it uses. `docs/safety.md` relies on this.
#[test]
#[ignore = "needs a GPU"]
fn dropping_a_module_waits_for_the_guarded_kernels_that_use_its_variables() {
    let gpu = gpu();
    let module = Loader::new(include_bytes!("../../kernels/guard/structs.ptx")).load_safe(&gpu.context).unwrap();
    let stream = gpu.context.new_stream().unwrap();
    let mut out = stream.alloc_zeros::<i32>(1).unwrap();
    launch!(module.load_function("count_slowly").unwrap(), grid = 1, block = 1, sync = false, args = (&mut out,))
        .unwrap();
    let (end, start) = (stream.record_event(None).unwrap(), Instant::now());
    assert!(!end.is_complete());
    drop(module);
    assert!(end.is_complete(), "the drop took {:?}", start.elapsed());
}

#[test]
#[ignore = "needs a GPU"]
fn the_largest_block_cluster_grid_and_shared_memory_of_the_original_fit() {
    let gpu = gpu();
    let (k, stream, n) = (work::load(&gpu.context).unwrap(), gpu.context.default_stream(), 50_000usize);
    let (mut values, mut total) = (stream.clone_htod(&vec![3u32; n]).unwrap(), stream.alloc_zeros::<u32>(1).unwrap());
    let (mut y, x) = (stream.alloc_zeros::<f32>(1 << 20).unwrap(), stream.alloc_zeros::<f32>(1 << 20).unwrap());
    let most = k.many_registers.function().max_threads_per_block().unwrap();
    for launched in unsafe {
        [
            launch!(
                k.broadcast_sum,
                grid = auto,
                block = 1024,
                cooperative = true,
                checks = [guard],
                args = (&mut values, &mut total, n)
            ),
            launch!(
                k.reverse,
                grid = 1,
                block = 1024,
                shared = 4 * n,
                checks = [guard],
                args = (&mut values, n as u32)
            ),
            launch!(k.many_registers, grid = 1, block = most, checks = [guard], args = (&mut y, &x, 2u32, 1024usize)),
            launch!(
                k.add,
                grid = 16,
                block = 1024,
                cluster = 16,
                non_portable_cluster = true,
                checks = [guard],
                args = (&mut total, None, 1u32, 1usize)
            ),
        ]
    } {
        assert!(launched.unwrap().checks().contains(Checks::GUARD));
    }
    assert!(stream.clone_dtoh(&values).unwrap() == vec![150_000; n]);
}
