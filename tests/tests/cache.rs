//! What is remembered of kernels. The cache and the allocator are global, so these run one at a time
//! in a process of their own.
#![cfg(target_os = "linux")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use launch_runtime::cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use launch_runtime::cudarc::driver::{CudaContext, CudaFunction};
use launch_runtime::{Args, ErrorKind, Rule, clear_cache, launch};
use launch_tests::stand_in::{Device, calls, calls_to, context};
use launch_tests::{kernel, known_kernel, refused};

const MANY: usize = 5000;

fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    clear_cache();
    turn
}

#[test]
fn facts_are_read_once_until_any_thread_clears_the_cache() {
    let _turn = alone();
    let context = context(Device::Sm90);
    let (f, stream) = (kernel(&context, "", "", ""), context.default_stream());
    let reads = || {
        calls_to("get attribute", || _ = unsafe { launch!(f, stream = stream, grid = 1, block = 32) }.unwrap()).len()
    };
    assert_ne!(reads(), 0);
    assert_eq!(reads(), 0);
    std::thread::spawn(clear_cache).join().unwrap();
    assert_eq!([reads() > 0, reads() > 0], [true, false]);
}

type Load = fn(&Arc<CudaContext>, &str, &str, &str) -> CudaFunction;
const BOTH: [Load; 2] = [kernel, known_kernel];

#[test]
fn dropping_a_module_and_its_context_frees_them_at_once() {
    let _turn = alone();
    for load in BOTH {
        let context = context(Device::Sm90);
        let (f, stream) = (load(&context, "u64", "", ""), context.new_stream().unwrap());
        let mut y = stream.alloc_zeros::<f32>(1).unwrap();
        (0..2).for_each(|_| _ = unsafe { launch!(f, grid = 1, block = 1, args = (&mut y,)) }.unwrap());
        drop((y, stream));
        assert_eq!(calls(|| drop((f, context))), ["unload", "release context 0"]);
    }
}

#[test]
fn an_address_that_comes_back_is_not_taken_for_the_old_kernel() {
    let _turn = alone();
    let context = context(Device::Sm90);
    for (load_old, load_new) in BOTH.into_iter().flat_map(|old| BOTH.map(|new| (old, new))) {
        let old = load_old(&context, "", ".reqntid 1024", "");
        let address = old.cu_function();
        unsafe { launch!(old, grid = 1, block = 1024) }.unwrap();
        drop(old);
        let new = load_new(&context, "", ".maxntid 64", "");
        assert_eq!(new.cu_function(), address);
        refused(unsafe { launch!(new, grid = 1, block = 1024) }, Rule::LaunchBounds, 1024, 64);
        unsafe { launch!(new, grid = 1, block = 64) }.unwrap();
    }
}

#[test]
fn a_launch_is_refused_only_on_facts_read_afresh() {
    let _turn = alone();
    let context = context(Device::Sm90);
    // No cheap query tells these two apart.
    let old = kernel(&context, "", ".maxntid 64 .pragma \"twin\";", "");
    unsafe { launch!(old, grid = 1, block = 64) }.unwrap();
    drop(old);
    let new = kernel(&context, "", ".pragma \"twin\";", "");
    unsafe { launch!(new, grid = 1, block = 1024) }.unwrap();
}

const TWIN: &str = ".pragma \"twin\";";

/// A plain function at all the addresses of a dropped one, on which `launch` has passed.
fn after_a_twin(directives: [&str; 2], body: &str, launch: impl Fn(&CudaFunction)) -> CudaFunction {
    let context = context(Device::Sm90);
    launch(&kernel(&context, "", &format!("{} {TWIN}", directives[0]), ""));
    kernel(&context, "", &format!("{} {TWIN}", directives[1]), body)
}

#[test]
fn a_kernel_of_a_known_image_is_never_taken_for_a_plain_twin() {
    let _turn = alone();
    let context = context(Device::Sm90);
    let old = kernel(&context, "", TWIN, "");
    let address = old.cu_function();
    unsafe { launch!(old, grid = 1, block = 1) }.unwrap();
    drop(old);
    let new = known_kernel(&context, "u64", TWIN, "");
    assert_eq!(new.cu_function(), address);
    refused(unsafe { launch!(new, grid = 1, block = 1) }, Rule::ArgumentCount, 0, 1);
}

#[test]
fn what_the_driver_refuses_of_a_twin_is_checked_afresh() {
    let _turn = alone();
    for block in [1024, 512] {
        let new =
            after_a_twin(["", ".maxntid 64"], "", |old| _ = unsafe { launch!(old, grid = 1, block = 1024) }.unwrap());
        refused(unsafe { launch!(new, grid = 1, block = block) }, Rule::LaunchBounds, block, 64);
        drop(new);
        clear_cache();
    }
}

#[test]
fn a_launch_that_comes_out_differently_for_a_twin_is_submitted_again() {
    let _turn = alone();
    let by_auto = |f: &CudaFunction| unsafe { launch!(f, elements = 1 << 20, block = auto) }.unwrap().block().x;
    let new = after_a_twin(["", ".maxntid 64"], "", |old| assert!(by_auto(old) > 64));
    assert_eq!(calls_to("launch", || assert_eq!(by_auto(&new), 64)).len(), 1);
    drop(new);

    // The first takes an opt-in that the old kernel did not, and the second a smaller one.
    for shared in [40_000, 100_000] {
        clear_cache();
        let with_shared = |f: &CudaFunction| _ = unsafe { launch!(f, grid = 1, block = 1, shared = shared) }.unwrap();
        let new = after_a_twin([""; 2], ".shared .align 4 .b8 tile[16384];", with_shared);
        assert_eq!(calls_to("launch", || with_shared(&new)).len(), 1);
    }
}

#[test]
fn a_launch_that_comes_out_the_same_is_submitted_once() {
    let _turn = alone();
    let f = kernel(&context(Device::Sm90), "", ".reqntid 64", "");
    for _ in 0..2 {
        let refusals = calls_to("refused", || {
            assert_eq!(unsafe { launch!(f, grid = 1, block = 32) }.unwrap_err().kind(), ErrorKind::Driver);
        });
        assert_eq!(refusals.len(), 1);
    }
}

#[test]
fn no_launch_unloads_a_module_or_holds_one_back_in_a_capture() {
    let _turn = alone();
    let context = context(Device::Sm90);
    let stream = context.new_stream().unwrap();
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
    for load in BOTH.into_iter().cycle().take(MANY) {
        let f = load(&context, "", "", "");
        assert_eq!(
            calls_to("unload", || _ = unsafe { launch!(f, stream = stream, grid = 1, block = 1) }.unwrap()).len(),
            0
        );
        assert_eq!(calls_to("unload", || drop(f)).len(), 1);
    }
    stream.end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH).unwrap();
}

#[test]
fn many_kernels_in_rotation_are_each_read_once() {
    let _turn = alone();
    let context = context(Device::Sm90);
    let stream = context.default_stream();
    let kernels: Vec<_> = BOTH.into_iter().cycle().take(MANY).map(|load| load(&context, "", "", "")).collect();
    let rotate =
        || kernels.iter().for_each(|f| _ = unsafe { launch!(f, stream = stream, grid = 1, block = 1) }.unwrap());
    rotate();
    assert_eq!(calls_to("get attribute", rotate).len(), 0);
}

#[test]
fn the_text_of_dropped_modules_does_not_pile_up() {
    let _turn = alone();
    let (context, before) = (context(Device::Sm90), BYTES.get());
    for round in 0..100 {
        let f = known_kernel(&context, "", "", &format!("// {round} {}", "x".repeat(100_000)));
        unsafe { launch!(f, grid = 1, block = 1) }.unwrap();
    }
    assert!(BYTES.get() - before < 300_000, "{}", BYTES.get() - before);
}

const READS_AT_AN_INDEX: &str = ".reg .b32 %i; .reg .b64 %p; ld.param.u64 %p, [p0]; ld.param.u32 %i, [p1];
    mad.wide.u32 %p, %i, 4, %p; ld.volatile.global.u32 %i, [%p];";

#[test]
fn a_launch_is_followed_once_and_few_are_remembered() {
    let _turn = alone();
    let context = context(Device::Sm90);
    let (f, stream) = (known_kernel(&context, "u64 u32", "", READS_AT_AN_INDEX), context.new_stream().unwrap());
    let x = stream.alloc_zeros::<f32>(30_000).unwrap();
    // Following a launch allocates.
    let is_followed = |scalar: u32| {
        let before = ALLOCATIONS.get();
        unsafe { launch!(f, grid = 1, block = 1, dry_run = true, args = (&x, scalar)) }.unwrap();
        ALLOCATIONS.get() > before
    };
    assert_eq!([0, 1, 0, 1, 2].map(is_followed), [true, true, false, false, true]);
    let (before, mut most) = (BYTES.get(), 0);
    for scalar in 3..30_000 {
        assert!(is_followed(scalar));
        most = most.max(BYTES.get() - before);
    }
    assert!(most < 1_500_000, "{most}");
}

#[test]
fn a_thread_may_launch_while_it_exits() {
    struct LaunchOnDrop(CudaFunction);
    impl Drop for LaunchOnDrop {
        fn drop(&mut self) {
            *OUTCOME.lock().unwrap() = Some(unsafe { launch!(self.0, grid = 1, block = 1) }.is_ok());
        }
    }
    static OUTCOME: Mutex<Option<bool>> = Mutex::new(None);
    thread_local!(static LAST: Cell<Option<LaunchOnDrop>> = const { Cell::new(None) });

    let _turn = alone();
    let f = known_kernel(&context(Device::Sm90), "", "", "");
    let work = move || {
        LAST.set(Some(LaunchOnDrop(f.clone())));
        unsafe { launch!(f, grid = 1, block = 1) }.unwrap();
    };
    std::thread::spawn(work).join().unwrap();
    assert_eq!(*OUTCOME.lock().unwrap(), Some(true));
}

struct Counting;

thread_local!(static BYTES: Cell<isize> = const { Cell::new(0) });
thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        BYTES.set(BYTES.get() + layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size() as isize);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_launch_of_a_known_kernel_allocates_nothing() {
    let _turn = alone();
    let context = context(Device::Sm90);
    let (f, bare, stream) =
        (kernel(&context, "u64 u64 f32", "", ""), kernel(&context, "", "", ""), context.new_stream().unwrap());
    let ([mut y, x], n) = ([0; 2].map(|_| stream.alloc_zeros::<f32>(1).unwrap()), 1000);
    let mut list = Args::new();
    list.push(&x).push_null().push(1f32);
    let mut long = Args::new();
    (0..16usize).for_each(|at| _ = long.push(&x).push(at));
    let wide = known_kernel(&context, &"u64 ".repeat(32), "", "");
    let mut allocations = || {
        let before = ALLOCATIONS.get();
        unsafe {
            launch!(f, elements = n, block = 256, target = sm_75.., args = (&mut y, &x, 1f32)).unwrap();
            launch!(f, stream = y.stream(), elements = n, block = auto, shared = 65536, args = (&mut y, &x, 1f32))
                .unwrap();
            launch!(f, elements = n, block = 256, args = ((&mut y,), &x, 1f32)).unwrap();
            launch!(f, grid = auto, block = 32, cluster = 2, cooperative = true, args = &mut list).unwrap();
            launch!(wide, grid = 1, block = 1, args = &mut long).unwrap();
            launch!(bare, grid = n, block = 32).unwrap();
            launch!(bare, elements = 0, block = 32).unwrap();
        }
        ALLOCATIONS.get() - before
    };
    assert_ne!(allocations(), 0);
    assert_eq!(allocations(), 0);
}
