//! Keeps what was read of each kernel for all threads, so that the driver is asked once.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use cudarc::driver::CudaFunction;

use super::by_kernel::ByKernel;
use super::loaded::LoadedKernel;
use super::registry;
use crate::driver::code::Code;
use crate::driver::entry_points::Driver;

static SHARED: LazyLock<Mutex<ByKernel<Arc<LoadedKernel>>>> = LazyLock::new(Mutex::default);

/// Counts the calls of [`clear_cache`], so that each thread can tell that its own copies are void.
static EPOCH: AtomicU64 = AtomicU64::new(0);

#[inline]
pub(crate) fn epoch() -> u64 {
    EPOCH.load(Ordering::Acquire)
}

fn shared() -> MutexGuard<'static, ByKernel<Arc<LoadedKernel>>> {
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What some thread has read of `function`, if it is still that kernel.
pub(crate) fn get(driver: &Driver, function: &CudaFunction) -> Option<Arc<LoadedKernel>> {
    let kernel = shared().get(function).cloned();
    kernel.filter(|kernel| kernel.identity.is_of(driver, function))
}

/// Reads `function` afresh.
pub(crate) fn read(driver: &Driver, function: &CudaFunction) -> Result<Arc<LoadedKernel>, Code> {
    let kernel = Arc::new(LoadedKernel::read(driver, function)?);
    shared().insert(function, Arc::clone(&kernel));
    Ok(kernel)
}

/// Forgets what [`launch!`](crate::launch) has learned about kernels.
///
/// No program needs this for memory: nothing that is remembered keeps a module or a context alive. Call
/// it after making a kernel that has been launched stricter through the driver, such as by requiring a
/// cluster, or after changing how many of its blocks are resident, as a cache preference may. Launches on other threads may go on meanwhile.
pub fn clear_cache() {
    *shared() = ByKernel::default();
    EPOCH.fetch_add(1, Ordering::Release);
    registry::sweep();
}
