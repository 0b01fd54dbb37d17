//! A graph capture survives whatever the checks do.

use launch_runtime::cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use launch_runtime::cudarc::driver::{CudaGraph, CudaStream, result};
use launch_runtime::{ErrorKind, Rule, clear_cache, launch};
use launch_tests::{kernel, refused, violation};

use crate::{gpu, work};

pub(crate) fn capture(stream: &std::sync::Arc<CudaStream>, work: impl FnOnce()) -> CudaGraph {
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
    work();
    stream.end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH).unwrap().unwrap()
}

#[test]
#[ignore = "needs a GPU"]
fn a_graph_captured_around_refused_launches_replays() {
    let gpu = gpu();
    // Events recorded before a capture cannot be awaited in it, with cudarc's builder either.
    unsafe { gpu.context.disable_event_tracking() };
    let (k, stream) = (work::load(&gpu.context).unwrap(), gpu.context.new_stream().unwrap());
    let (n, block) = (20_000usize, 2048);
    let mut values = stream.clone_htod(&(0..n as u32).collect::<Vec<_>>()).unwrap();
    let graph = capture(&stream, || unsafe {
        launch!(k.add, elements = n, block = 256, args = (&mut values, None, 1u32, n)).unwrap();
        for refusal in [
            launch!(k.add, elements = n, block = block, args = (&mut values, None, 100u32, n)),
            launch!(k.add.function(), elements = n, block = 256, args = (&mut values, None, 100u64, n)),
            launch!(k.add, grid = 1 << 20, block = 256, cooperative = true, args = (&mut values, None, 100u32, n)),
        ] {
            assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Illegal);
        }
        launch!(k.reverse, grid = 1, block = 256, shared = n * 4, args = (&mut values, n as u32)).unwrap();
    });
    (0..3).for_each(|_| graph.launch().unwrap());
    assert!(stream.clone_dtoh(&values).unwrap().into_iter().eq((3..n as u32 + 3).rev()));
}

#[test]
#[ignore = "needs a GPU"]
fn clearing_the_cache_leaves_a_capture_usable() {
    let gpu = gpu();
    unsafe { gpu.context.disable_event_tracking() };
    let (k, stream) = (work::load(&gpu.context).unwrap(), gpu.context.new_stream().unwrap());
    let mut value = stream.alloc_zeros::<u32>(1).unwrap();
    for is_on_another_thread in [false, true] {
        unsafe { launch!(kernel(&gpu.context, "", "", ""), grid = 1, block = 1) }.unwrap();
        let graph = capture(&stream, || {
            unsafe { launch!(k.add, grid = 1, block = 1, args = (&mut value, None, 1u32, 1usize)) }.unwrap();
            if is_on_another_thread {
                std::thread::spawn(clear_cache).join().unwrap()
            } else {
                clear_cache()
            }
            unsafe { launch!(k.add, grid = 1, block = 1, args = (&mut value, None, 1u32, 1usize)) }.unwrap();
        });
        graph.launch().unwrap();
    }
    assert_eq!(stream.clone_dtoh(&value).unwrap(), [4]);
}

#[test]
#[ignore = "needs a GPU"]
fn asking_the_driver_about_a_plain_function_leaves_a_capture_usable() {
    let gpu = gpu();
    let (ranked, stream) = (kernel(&gpu.context, "", ".maxclusterrank 4", ""), gpu.context.new_stream().unwrap());
    let graph = capture(&stream, || {
        let refusal =
            unsafe { launch!(ranked, stream = stream, grid = 8, block = 32, cluster = 8, non_portable_cluster = true) };
        refused(refusal, Rule::ClusterSize, 8, 4);
        unsafe { launch!(ranked, stream = stream, grid = auto, block = 32, cluster = 4) }.unwrap();
    });
    graph.launch().unwrap();
    stream.synchronize().unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn checking_a_launch_on_the_default_stream_leaves_the_capture_of_a_blocking_stream_usable() {
    let gpu = gpu();
    let [f, pairs] = ["", ".reqnctapercluster 2"].map(|directives| kernel(&gpu.context, "", directives, ""));
    let handle = result::stream::create(result::stream::StreamKind::Default).unwrap();
    let blocking = unsafe { gpu.context.wrap_borrowed_stream(handle) };
    let graph = capture(&blocking, || unsafe {
        launch!(f, stream = blocking, grid = 1, block = 1).unwrap();
        assert!(launch!(f, grid = auto, elements = 0, block = 32).unwrap().is_skipped());
        for refusal in [
            launch!(f, grid = 1 << 20, block = 32, cooperative = true),
            launch!(f, grid = 1 << 20, block = 32, cluster = 16, non_portable_cluster = true, cooperative = true),
            launch!(pairs, grid = 1 << 20, block = 32, cooperative = true),
        ] {
            assert_eq!(violation(refusal).rule(), Rule::CooperativeGrid);
        }
    });
    graph.launch().unwrap();
    blocking.synchronize().unwrap();
    drop(graph);
    unsafe { result::stream::destroy(handle) }.unwrap();
}
