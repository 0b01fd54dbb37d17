//! Which image each live module was loaded from.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};

use cudarc::driver::{CudaFunction, CudaModule};
use foldhash::HashMap;
use launch_core::__private::Asked;
use launch_ptx::Entry;

use super::image::Image;
use crate::driver::entry_points::Driver;

/// Names a kernel of a known image. It is never used again for another, and keeps nothing alive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct EntryId {
    pub(crate) image: u64,
    pub(crate) position: usize,
}

/// A kernel of a known image.
pub(crate) struct KnownKernel {
    pub(crate) image: Arc<Image>,
    pub(crate) position: usize,
    pub(crate) module: Weak<CudaModule>,
    /// What its module says about the checks.
    pub(crate) asked: Asked,
}

struct Registered {
    module: Weak<CudaModule>,
    image: Arc<Image>,
    asked: Asked,
}

#[derive(Default)]
struct Registry {
    /// The key is the address of the `CUmodule`. The driver may use it again once the `Weak` is dead.
    modules: HashMap<usize, Registered>,
    /// The loads until the rows of dropped modules are next removed.
    loads_to_sweep: usize,
}

static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(Mutex::default);

static LOADS: AtomicU64 = AtomicU64::new(0);

/// How many known images have been loaded. A load counts before the program gets its module.
pub(super) fn loads() -> u64 {
    LOADS.load(Ordering::Relaxed)
}

fn registry() -> MutexGuard<'static, Registry> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Notes that `module` was loaded from `image`.
pub(super) fn register(driver: &Driver, module: &Arc<CudaModule>, image: Arc<Image>, asked: Asked) {
    // A `CudaModule` does not give its handle, but the driver gives that of a function.
    if let Ok(first) = module.load_function(&image.member().entries[0].name)
        && let Some(handle) = driver.module(&first)
    {
        registry().insert(handle, Registered { module: Arc::downgrade(module), image, asked });
        LOADS.fetch_add(1, Ordering::Relaxed);
    }
}

/// A program that loads one PTX file into several contexts gets one copy of it, unless it has very many.
pub(super) fn image_of_text(text: &[u8]) -> Option<Arc<Image>> {
    registry()
        .modules
        .values()
        .take(1024)
        .map(|registered| &registered.image)
        .find(|image| image.is_of_text(text))
        .cloned()
}

impl Registry {
    fn insert(&mut self, handle: usize, registered: Registered) {
        self.modules.insert(handle, registered);
        // With few modules each load sweeps. With many, sweeping every time would take quadratic time.
        self.loads_to_sweep = self.loads_to_sweep.saturating_sub(1);
        if self.loads_to_sweep == 0 {
            self.sweep();
        }
    }

    fn sweep(&mut self) {
        self.modules.retain(|_, registered| registered.module.strong_count() > 0);
        self.loads_to_sweep = self.modules.len() / 64;
    }
}

/// Frees the images of dropped modules.
pub(super) fn sweep() {
    registry().sweep();
}

impl EntryId {
    /// The image of `function`, if `function` is still the kernel that this id names.
    pub(crate) fn image(self, driver: &Driver, function: &CudaFunction) -> Option<Arc<Image>> {
        let handle = driver.module(function)?;
        Some(Arc::clone(&registry().modules.get(&handle)?.image)).filter(|image| image.number == self.image)
    }
}

impl KnownKernel {
    pub(crate) fn of(driver: &Driver, function: &CudaFunction) -> Option<Self> {
        let (module, image, asked) = {
            let (handle, registry) = (driver.module(function)?, registry());
            let registered = registry.modules.get(&handle)?;
            // A module that is alive is that of `function`, so dropping this reference never unloads it.
            (registered.module.upgrade()?, Arc::clone(&registered.image), registered.asked)
        };
        let position = match driver.name(function) {
            Some(name) => image.member().position(&name)?,
            // A driver before CUDA 12.3 tells no names.
            None => image.member().entries.iter().position(|entry| {
                module.load_function(&entry.name).is_ok_and(|named| named.cu_function() == function.cu_function())
            })?,
        };
        Some(Self { image, position, module: Arc::downgrade(&module), asked })
    }

    pub(crate) fn id(&self) -> EntryId {
        EntryId { image: self.image.number, position: self.position }
    }

    pub(crate) fn entry(&self) -> &Entry {
        &self.image.member().entries[self.position]
    }
}
