//! Keeps what each thread has read of each kernel, so that it asks the driver once and takes no lock.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use cudarc::driver::CudaFunction;

use super::loaded::{Identity, LoadedKernel};
use super::registry;
use super::table::KernelTable;
use crate::driver::code::Code;
use crate::driver::entry_points::Driver;

/// Counts the calls of [`clear_cache`], so that each thread can tell that its rows are out of date.
static CLEARS: AtomicU64 = AtomicU64::new(0);

struct Row {
    kernel: Rc<LoadedKernel>,
    /// [`CLEARS`] and [`registry::loads`] when it was read.
    clears: u64,
    loads: u64,
}

impl AsRef<Identity> for Row {
    fn as_ref(&self) -> &Identity {
        &self.kernel.identity
    }
}

// A thread that is exiting has no cache, and reads its kernel at each launch.
thread_local!(static CACHE: RefCell<KernelTable<Row>> = RefCell::default());

/// What is known of `function`, which is read unless this thread has it.
pub(crate) fn get(driver: &Driver, function: &CudaFunction) -> Result<Rc<LoadedKernel>, Code> {
    let find = |cache: &RefCell<KernelTable<Row>>| {
        let mut cache = cache.borrow_mut();
        let Row { kernel, clears, loads } = cache.get(function)?;
        let is_current = match &kernel.identity {
            Identity::Module(module) => module.strong_count() > 0,
            // A kernel of a known image may have been loaded at all the same addresses.
            plain => *loads == registry::loads() && *plain == Identity::of_plain(driver, function),
        };
        (is_current && *clears == CLEARS.load(Ordering::Acquire)).then(|| Rc::clone(kernel))
    };
    match CACHE.try_with(find) {
        Ok(Some(kernel)) => Ok(kernel),
        _ => read(driver, function),
    }
}

/// Reads `function` afresh, and keeps the result.
pub(crate) fn read(driver: &Driver, function: &CudaFunction) -> Result<Rc<LoadedKernel>, Code> {
    let (clears, loads) = (CLEARS.load(Ordering::Acquire), registry::loads());
    let kernel = Rc::new(LoadedKernel::read(driver, function)?);
    _ = CACHE.try_with(|cache| cache.borrow_mut().insert(function, Row { kernel: Rc::clone(&kernel), clears, loads }));
    Ok(kernel)
}

/// Forgets what [`launch!`](crate::launch) has learned about kernels.
///
/// No program needs this for memory: nothing that is remembered keeps a module or a context alive. Call it after
/// making a kernel that has been launched stricter through the driver, such as by requiring a cluster, or after
/// changing how many of its blocks are resident, as a cache preference may. Launches on other threads may go on
/// meanwhile.
pub fn clear_cache() {
    CLEARS.fetch_add(1, Ordering::Release);
    registry::sweep();
}
