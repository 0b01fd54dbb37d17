//! Keeps what was read of each kernel for all threads, so that the driver is asked once.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use cudarc::driver::CudaFunction;
use foldhash::HashMap;

use super::image;
use super::loaded::LoadedKernel;
use crate::driver::code::Code;
use crate::driver::entry_points::Driver;

/// Values by the address of their kernel.
pub(crate) struct ByKernel<V> {
    pub(crate) values: HashMap<usize, V>,
    /// The length at which those of dropped modules are next looked for.
    sweep_at: usize,
}

/// Nothing tells that a plain function is gone, so past this many kernels an eighth make room.
const MOST_KERNELS: usize = 1 << 16;

impl<V> Default for ByKernel<V> {
    fn default() -> Self {
        Self { values: HashMap::default(), sweep_at: 64 }
    }
}

impl<V: AsRef<LoadedKernel>> ByKernel<V> {
    pub(crate) fn insert(&mut self, function: &CudaFunction, value: V) {
        if self.values.len() >= self.sweep_at {
            let (is_full, mut position) = (self.values.len() >= MOST_KERNELS, 0);
            self.values.retain(|_, value| {
                position += 1;
                !(value.as_ref().identity.is_gone() || (is_full && position % 8 == 0))
            });
            self.sweep_at = (2 * self.values.len()).clamp(64, MOST_KERNELS);
        }
        self.values.insert(function.cu_function().addr(), value);
    }
}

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
    let kernel = shared().values.get(&function.cu_function().addr()).cloned();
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
/// cluster. Launches on other threads may go on meanwhile.
pub fn clear_cache() {
    *shared() = ByKernel::default();
    EPOCH.fetch_add(1, Ordering::Release);
    image::sweep();
}
