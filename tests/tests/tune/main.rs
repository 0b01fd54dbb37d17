//! `tune = true`, over the stand-in driver, whose kernels say which block is fastest.
#![cfg(target_os = "linux")]

mod store;

use std::sync::Arc;

use launch_runtime::cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use launch_runtime::cudarc::driver::{CudaFunction, CudaStream};
use launch_runtime::{Dim3, LaunchError, Launched, Rule, launch};
use launch_tests::stand_in::{Device, calls, calls_to, context, held_back};
use launch_tests::{kernel, known_kernel, refused};

struct Tuned {
    function: CudaFunction,
    stream: Arc<CudaStream>,
}

fn fastest_with(block: &str) -> String {
    format!(".pragma \"fastest {block}\";")
}

impl Tuned {
    fn plain(directives: &str) -> Self {
        let context = context(Device::Sm90);
        Self { function: kernel(&context, "", directives, ""), stream: context.new_stream().unwrap() }
    }

    fn launch(&self, elements: [u32; 3]) -> Launched {
        unsafe { launch!(self.function, stream = self.stream, elements = elements, block = auto, tune = true) }.unwrap()
    }
}

/// The block that `launch` settles on, by its hundredth call.
#[track_caller]
fn settle(mut launch: impl FnMut() -> Launched) -> (u32, u32, u32) {
    (0..100).map(|_| launch()).find(Launched::is_settled).expect("it has not settled").block().into()
}

const ROW: [u32; 3] = [1 << 20, 1, 1];
const SQUARE: [u32; 3] = [4096, 4096, 1];

#[test]
fn it_finds_the_fastest_block_of_each_rank() {
    for (elements, (x, y, z)) in [
        (ROW, (32, 1, 1)),
        (ROW, (1024, 1, 1)),
        (SQUARE, (4, 64, 1)),
        (SQUARE, (512, 1, 1)),
        ([256; 3], (4, 2, 16)),
        ([256; 3], (32, 4, 4)),
    ] {
        let tuned = Tuned::plain(&fastest_with(&format!("{x}, {y}, {z}")));
        assert_eq!(settle(|| tuned.launch(elements)), (x, y, z));
    }
}

#[test]
fn each_launch_runs_once_and_none_waits() {
    let (tuned, mut blocks) = (Tuned::plain(&fastest_with("4, 64")), Vec::new());
    let lines = calls(|| blocks.extend((0..120).map(|_| tuned.launch(SQUARE).block())));
    let count = |word: &str| lines.iter().filter(|line| line.starts_with(word)).count();
    assert_eq!([count("launch"), count("synchronize"), count("refused")], [120, 0, 0]);
    assert_eq!(count("destroy event"), count("record"));
    assert_eq!((blocks[0], blocks[119]), (Dim3::new(64, 4, 1), Dim3::new(4, 64, 1)));
    assert_eq!(calls(|| _ = tuned.launch(SQUARE)).len(), 1);
}

#[test]
fn noise_does_not_move_it_from_auto() {
    for tuned in [0; 5].map(|_| Tuned::plain(".reqnctapercluster 1")) {
        assert_eq!(settle(|| tuned.launch(SQUARE)), (64, 4, 1));
    }
}

#[test]
fn a_host_that_runs_ahead_settles_once_the_gpu_catches_up() {
    let tuned = Tuned::plain(&fastest_with("4, 64"));
    let timed = calls_to("record", || assert!(held_back(|| (0..1000).all(|_| !tuned.launch(SQUARE).is_settled()))));
    assert!(timed.len() <= 200);
    let launched = tuned.launch(SQUARE);
    assert_eq!((launched.is_settled(), launched.block()), (true, Dim3::new(4, 64, 1)));
}

#[test]
fn each_class_of_sizes_has_its_own_search() {
    let (tuned, mut n) = (Tuned::plain(&fastest_with("1024")), 1 << 20);
    assert_eq!(settle(|| tuned.launch([std::mem::replace(&mut n, (1 << 20) - 1), 1, 1])), (1024, 1, 1));
    assert!(tuned.launch([600_000, 1, 1]).is_settled() && !tuned.launch([1 << 21, 1, 1]).is_settled());
    assert!(tuned.launch([0, 1, 1]).is_skipped());
    assert_eq!(settle(|| tuned.launch([200, 1, 1])), (256, 1, 1));

    // Within this class, `auto` goes from 64 threads to 128.
    let tuned = Tuned::plain(&fastest_with("64"));
    tuned.launch([16_500, 1, 1]);
    assert_eq!(settle(|| tuned.launch([30_000, 1, 1])), (64, 1, 1));
}

#[test]
fn a_capture_gets_the_best_so_far_and_is_not_timed() {
    let tuned = Tuned::plain(&fastest_with("64"));
    (0..15).for_each(|_| _ = tuned.launch(ROW));
    tuned.stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
    let lines = calls(|| {
        assert!((0..200).map(|_| tuned.launch(ROW)).all(|launched| !launched.is_settled() && launched.block().x == 64))
    });
    assert!(lines.iter().all(|line| line.starts_with("launch")), "{lines:?}");
    tuned.stream.end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH).unwrap();
    assert_eq!(settle(|| tuned.launch(ROW)), (64, 1, 1));
}

#[test]
fn it_works_with_the_other_keys() {
    let Tuned { function: f, stream } = Tuned::plain(&fastest_with("1024"));
    let by_closure = || {
        let launched = unsafe {
            launch!(f, stream = stream, elements = ROW, block = auto, tune = true, shared = |block| block.x * 400)
        };
        launched.inspect(|launched| assert_eq!(launched.shared(), launched.block().x * 400)).unwrap()
    };
    assert_eq!(settle(by_closure), (512, 1, 1));
    let resident =
        || unsafe { launch!(f, stream = stream, grid = auto, block = auto, tune = true, cooperative = true) }.unwrap();
    assert_eq!((settle(resident), resident().grid().x), ((1024, 1, 1), 264));
    let is_on = false;
    assert_eq!(unsafe { launch!(f, stream = stream, grid = auto, block = auto, tune = is_on) }.unwrap().block().x, 256);
}

#[test]
fn threads_share_one_search() {
    let tuned = Tuned::plain(&fastest_with("4, 64"));
    let launches = std::thread::scope(|scope| {
        let each = [0; 4]
            .map(|_| scope.spawn(|| calls_to("launch", || (0..100).for_each(|_| _ = tuned.launch(SQUARE))).len()));
        each.map(|thread| thread.join().unwrap())
    });
    assert_eq!((launches, settle(|| tuned.launch(SQUARE))), ([100; 4], (4, 64, 1)));
}

/// Each thread writes its element, with no guard.
const UNGUARDED: &str =
    ".reg .b32 %i, %b, %n; .reg .b64 %p; ld.param.u64 %p, [p0]; mov.u32 %i, %tid.x; mov.u32 %b, %ctaid.x;
    mov.u32 %n, %ntid.x; mad.lo.u32 %i, %b, %n, %i; mad.wide.u32 %p, %i, 4, %p; st.global.u32 [%p], 0;";

#[test]
fn a_block_that_overruns_is_never_launched() {
    let context = context(Device::Sm90);
    let f = known_kernel(&context, "u64", &fastest_with("1024"), UNGUARDED);
    let with = |n: usize, len: usize| -> Result<Launched, LaunchError> {
        let mut y = context.default_stream().alloc_zeros::<u32>(len).unwrap();
        let launched = unsafe { launch!(f, elements = n, block = auto, tune = true, args = (&mut y,)) }?;
        assert!((launched.grid().x * launched.block().x) as usize <= len, "{launched:?}");
        Ok(launched)
    };
    // Not even the block of `auto` divides the first.
    assert_eq!(settle(|| with(128 * 501, 128 * 501).unwrap()), (128, 1, 1));
    // A launch that no block mends takes none out of the search.
    refused(with(1 << 20, 1000), Rule::BufferOverrun, 4 << 20, 4000);
    assert_eq!(settle(|| with(1 << 20, 1 << 20).unwrap()), (1024, 1, 1));
    for (n, block) in [((1 << 20) - 256, 256), ((1 << 20) - 1024, 1024), (64 * 1001, 64)].repeat(2) {
        assert_eq!(with(n, n).unwrap().block().x, block);
    }
    assert_eq!(launch_tests::violation(with(64_001, 64_001)).rule(), Rule::BufferOverrun);
}

#[test]
fn a_search_keeps_no_context_alive() {
    let tuned = Tuned::plain(&fastest_with("64"));
    held_back(|| (0..5).for_each(|_| _ = tuned.launch(ROW)));
    assert_eq!(calls_to("release", || drop(tuned)).len(), 1);
}

/// This is what `launch!` expands to in a crate with no `debug_assertions`.
#[test]
fn a_release_build_follows_each_candidate_too() {
    use launch_runtime::__private::*;
    let context = context(Device::Sm90);
    let f = known_kernel(&context, "u64", &fastest_with("1024"), UNGUARDED);
    let mut y = context.default_stream().alloc_zeros::<u32>(128 * 501).unwrap();
    let request = Request { elements: Some(extent(y.len())), block: Auto, ..NO_KEYS };
    let tuned = || {
        let types = Types::NEW;
        let (callee, held) = (kernel(&f, types.kernel), &mut hold1(&mut y, types.arguments));
        let args = &held.erased();
        let (dry_run, sync) = (ByProfile(false), false);
        let site = &Site { callee, request, targets: None, stream: None, dry_run, sync, extras: None, args };
        unsafe { Gate { site, types }.launch_tuned(true) }.unwrap()
    };
    assert_eq!(settle(tuned), (128, 1, 1));
}
