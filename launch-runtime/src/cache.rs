//! Keeps each kernel's facts, so that the driver is asked once.
//!
//! A `CUfunction` is an address, which the driver gives to another kernel once its module is
//! unloaded. So the registry holds a clone of each function, which keeps its module loaded, and
//! starts a new epoch before it lets any go. Each thread indexes the facts that it has used and drops
//! that index when the epoch changes, so a launch takes no lock.

use std::cell::{Ref, RefCell};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cudarc::driver::sys::{self, CUstreamCaptureMode, CUstreamCaptureStatus};
use cudarc::driver::{CudaFunction, CudaStream};

use crate::call::Call;
use crate::error::Failure;
use crate::facts::Facts;

/// The kernels after which the registry starts again.
const CAPACITY: usize = 2048;

type Index = BTreeMap<usize, Arc<Facts>>;
type Registry = BTreeMap<usize, Held>;

struct Held {
    facts: Arc<Facts>,
    _keeps_address: CudaFunction,
}

/// What one thread has used in one epoch.
struct Used {
    epoch: u64,
    index: Index,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry::new());
/// Changed only while the registry is locked.
static EPOCH: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static USED: RefCell<Used> = const { RefCell::new(Used { epoch: 0, index: Index::new() }) };
}

fn registry() -> MutexGuard<'static, Registry> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// This thread's index, unless that is out of date. It takes no closure, since the compiler would not
/// inline one that holds a launch's checks.
///
/// # Safety
///
/// The caller drops the result before it returns.
#[inline(always)]
pub(crate) unsafe fn index<'a>() -> Option<Ref<'a, Index>> {
    // SAFETY: the value was alive just now. Only this thread drops it, and not in the midst of a call.
    let used = unsafe { &*USED.try_with(std::ptr::from_ref).ok()? }.try_borrow().ok()?;
    (used.epoch == EPOCH.load(Ordering::Acquire)).then(|| Ref::map(used, |used| &used.index))
}

/// The facts of the kernel of `call`, which is about to be launched on `stream`.
pub(crate) fn facts(call: &Call<'_>, stream: Option<&CudaStream>) -> Result<Arc<Facts>, Failure> {
    let function = call.function;
    let address = function.cu_function().addr();
    // SAFETY: the index is dropped within this statement.
    if let Some(facts) = unsafe { index() }.and_then(|index| index.get(&address).cloned()) {
        return Ok(facts);
    }
    let mut registry = registry();
    let mut evicted = None;
    let facts = match registry.get(&address) {
        Some(held) => Arc::clone(&held.facts),
        None => {
            let facts = Arc::new(Facts::read(function, call.declaration)?);
            if registry.len() >= CAPACITY && !stream.is_some_and(is_capturing) {
                evicted = Some(start_epoch(&mut registry));
            }
            registry.insert(address, Held { facts: Arc::clone(&facts), _keeps_address: function.clone() });
            facts
        }
    };
    let epoch = EPOCH.load(Ordering::Acquire);
    drop(registry);
    if let Some(evicted) = evicted {
        release(evicted);
    }

    // A thread that is exiting has no index any more, and goes through the registry each time.
    _ = USED.try_with(|used| {
        let Ok(mut used) = used.try_borrow_mut() else { return };
        if used.epoch != epoch {
            *used = Used { epoch, index: Index::new() };
        }
        used.index.insert(address, Arc::clone(&facts));
    });
    Ok(facts)
}

/// Unloading a module ends a graph capture, so eviction waits for a launch outside one.
fn is_capturing(stream: &CudaStream) -> bool {
    // SAFETY: the stream is alive while it is borrowed.
    let status = unsafe { cudarc::driver::result::stream::is_capturing(stream.cu_stream()) };
    status != Ok(CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE)
}

fn start_epoch(registry: &mut Registry) -> Registry {
    EPOCH.fetch_add(1, Ordering::Release);
    std::mem::take(registry)
}

/// Drops the functions, and with them each module that the program has dropped. In relaxed mode that
/// does not disturb a capture on any stream.
fn release(evicted: Registry) {
    if evicted.is_empty() {
        return;
    }
    let mut mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
    // SAFETY: a kernel was loaded, so there is a driver. It swaps `mode` with this thread's.
    let mut swap = || unsafe { sys::cuThreadExchangeStreamCaptureMode(&raw mut mode) }.result();
    let swapped = swap();
    drop(evicted);
    _ = swapped.and_then(|()| swap());
}

/// Forgets what [`launch!`](crate::launch) has learned about kernels.
///
/// To be sure that an address still means the same kernel, `launch!` keeps each kernel that it has
/// seen loaded, with its module and its context. It lets go of all of them when it meets more than
/// 2048. Call this to free a dropped module or context at once, or after changing a kernel's
/// attributes through cudarc. Launches on other threads may go on meanwhile.
pub fn clear_cache() {
    let evicted = start_epoch(&mut registry());
    release(evicted);
}
