//! What is remembered of kernels. The cache and the allocator are global, so these run one at a time
//! in a process of their own.
#![cfg(target_os = "linux")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use launch_runtime::{Args, Rule, clear_cache, launch};
use launch_tests::stand_in::{Device, calls_to, context};
use launch_tests::{kernel, refused};

const CAPACITY: usize = 2048;

fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    clear_cache();
    turn
}

#[test]
fn facts_are_read_once_for_all_threads() {
    let _turn = alone();
    let f = kernel(&context(Device::Sm90), "", "", "");
    let reads = || calls_to("get attribute", || _ = unsafe { launch!(f, grid = 1, block = 32) }.unwrap()).len();
    assert_ne!(reads(), 0);
    assert_eq!((reads(), std::thread::scope(|scope| scope.spawn(reads).join().unwrap())), (0, 0));
}

#[test]
fn an_address_that_comes_back_is_not_taken_for_the_old_kernel() {
    let _turn = alone();
    let context = context(Device::Sm90);
    let old = kernel(&context, "", "", "");
    let address = old.cu_function();
    unsafe { launch!(old, grid = 1, block = 1024) }.unwrap();
    drop(old);
    let while_remembered = kernel(&context, "", ".maxntid 64", "");
    assert_ne!(while_remembered.cu_function(), address);

    // Another thread clears, so that this one still has its index.
    let unloads = std::thread::spawn(|| calls_to("unload", clear_cache)).join().unwrap();
    let new = kernel(&context, "", ".maxntid 64", "");
    assert_eq!((unloads.len(), new.cu_function()), (1, address));
    refused(unsafe { launch!(new, grid = 1, block = 1024) }, Rule::LaunchBounds, 1024, 64);
}

#[test]
fn loading_and_dropping_modules_in_a_loop_stays_bounded() {
    let _turn = alone();
    let (context, rounds) = (context(Device::Sm90), 3 * CAPACITY + 5);
    let unloads = calls_to("unload", || {
        for round in 0..rounds {
            let most = 1 + round % 1000;
            let f = kernel(&context, "", &format!(".maxntid {most}"), "");
            unsafe { launch!(f, grid = 1, block = most) }.unwrap();
            assert!(unsafe { launch!(f, grid = 1, block = most + 1) }.is_err());
        }
    });
    assert_eq!(rounds - unloads.len(), 5);
}

#[test]
fn no_module_is_unloaded_during_a_capture() {
    let _turn = alone();
    let context = context(Device::Sm90);
    let stream = context.new_stream().unwrap();
    let launch_new =
        || _ = unsafe { launch!(kernel(&context, "", "", ""), stream = stream, grid = 1, block = 1) }.unwrap();
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
    assert_eq!(calls_to("unload", || (0..=CAPACITY).for_each(|_| launch_new())).len(), 0);
    stream.end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH).unwrap();
    assert_eq!(calls_to("unload", launch_new).len(), CAPACITY + 1);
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
    let f = kernel(&context(Device::Sm90), "", "", "");
    let work = move || {
        LAST.set(Some(LaunchOnDrop(f.clone())));
        unsafe { launch!(f, grid = 1, block = 1) }.unwrap();
    };
    std::thread::spawn(work).join().unwrap();
    assert_eq!(*OUTCOME.lock().unwrap(), Some(true));
}

struct Counting;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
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
    let mut allocations = || {
        let before = ALLOCATIONS.get();
        unsafe {
            launch!(f, elements = n, block = 256, target = sm_75.., args = (&mut y, &x, 1f32)).unwrap();
            launch!(f, stream = y.stream(), elements = n, block = auto, shared = 65536, args = (&mut y, &x, 1f32))
                .unwrap();
            launch!(f, grid = auto, block = 32, cluster = 2, cooperative = true, args = &mut list).unwrap();
            launch!(bare, grid = n, block = 32).unwrap();
            launch!(bare, elements = 0, block = 32).unwrap();
        }
        ALLOCATIONS.get() - before
    };
    assert_ne!(allocations(), 0);
    assert_eq!(allocations(), 0);
}
