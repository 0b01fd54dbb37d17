//! The guarded kernels of one context, and the way back from a record to the launch that wrote it.

use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use cudarc::driver::sys::{CUcontext, CUdevice, CUdeviceptr};
use cudarc::driver::{CudaContext, CudaModule, result};
use foldhash::HashMap;
use launch_guard::Record;

use super::kernel::{GuardedKernel, Original, Recipe};
pub(crate) use super::records::{Records, TRAP_SLOT};
use crate::driver::code::Code;
use crate::driver::entry_points::Driver;
use crate::error::failure::{Failure, Outcome, Stopped};

/// What guarded launches keep for a context. It is never freed. A later context with the same handle takes it over.
pub(crate) struct Watch {
    /// A value of our own for the context. It holds no reference to that, and would destroy it if it were dropped.
    context: Arc<CudaContext>,
    pub(crate) records: Records,
    /// Counts the launches, so that each has its own id.
    launches: AtomicU64,
    state: Mutex<State>,
    /// Held while a kernel is made, so that threads which need the same one make it once.
    making: Mutex<()>,
    next: OnceLock<Box<Watch>>,
}

#[derive(Default)]
struct State {
    /// Where kernels find the records. `None` until the first kernel is made.
    address: Option<CUdeviceptr>,
    /// By the address of the original module, which its `Weak` keeps from being used again.
    modules: HashMap<usize, Module>,
    /// By their tags.
    callers: HashMap<u64, Caller>,
    last_tag: u64,
}

/// The guarded kernels of one of the program's modules.
struct Module {
    original: Weak<CudaModule>,
    /// By the kernel's name.
    made: HashMap<String, Vec<Made>>,
}

struct Made {
    recipe: Recipe,
    /// The error is the reason why it cannot be guarded.
    kernel: Result<Arc<GuardedKernel>, String>,
    tags: HashMap<&'static Location<'static>, u64>,
}

/// A guarded kernel at one call site.
struct Caller {
    kernel: Weak<GuardedKernel>,
    location: &'static Location<'static>,
}

/// What a site needs to launch a guarded kernel. It keeps nothing alive, so that a thread can cache it.
pub(crate) struct Ticket {
    pub(crate) watch: &'static Watch,
    /// It is alive while the original module is.
    pub(crate) kernel: Weak<GuardedKernel>,
    /// Comes back in a record, and tells the kernel and the site.
    pub(crate) tag: u64,
    records: CUdeviceptr,
}

impl Ticket {
    /// The address on the GPU of the record of `slot`.
    pub(crate) fn record(&self, slot: usize) -> CUdeviceptr {
        self.records + Records::offset(slot)
    }
}

static FIRST: OnceLock<Box<Watch>> = OnceLock::new();

impl Watch {
    /// The watch for this context, if any launch in it has been guarded. With none in any context, this is one load.
    #[inline]
    pub(crate) fn find(handle: CUcontext, device: CUdevice) -> Option<&'static Self> {
        let mut watch = FIRST.get()?;
        while (watch.context.cu_ctx(), watch.context.cu_device()) != (handle, device) {
            watch = watch.next.get()?;
        }
        Some(watch)
    }

    /// The same for this thread's current context. After a trap, the driver no longer tells the device of that.
    pub(crate) fn of_current_context() -> Option<&'static Self> {
        let (first, handle) = (FIRST.get()?, result::ctx::get_current().ok()??);
        let mut all = std::iter::successors(Some(first), |watch| watch.next.get()).map(Box::as_ref);
        all.find(|watch| watch.context.cu_ctx() == handle)
    }

    /// The watch for this context, which is alive and current.
    pub(crate) fn of(handle: CUcontext, device: CUdevice) -> Outcome<&'static Self> {
        static ADDING: Mutex<()> = Mutex::new(());
        let _one_at_a_time = ADDING.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(watch) = Self::find(handle, device) {
            return Ok(watch);
        }
        // SAFETY: the context is current, so cudarc cannot fail to bind it, and so does not drop the new value. Nor is
        // a watch ever dropped. The value is used only while the program holds a context with these handles.
        let context = unsafe { CudaContext::from_raw_context(device.unsigned_abs() as usize, device, handle) }?;
        let mut last = &FIRST;
        while let Some(watch) = last.get() {
            last = &watch.next;
        }
        let (launches, state, making, next) = Default::default();
        Ok(last.get_or_init(|| Box::new(Self { context, records: Records::new(), launches, state, making, next })))
    }

    /// A number that no other launch in this context has.
    pub(crate) fn next_serial(&self) -> u64 {
        self.launches.fetch_add(1, Ordering::Relaxed) + 1
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The state, emptied if it is that of an earlier context with the same handle.
    fn current_state(&self, driver: &Driver) -> MutexGuard<'_, State> {
        let mut state = self.state();
        let is_unmapped = || self.context.bind_to_thread().is_ok() && self.records.pages.is_mapped(driver) == Ok(false);
        if state.address.is_some() && is_unmapped() {
            // The driver unloaded these with their context, so their handles must not reach it again.
            let kernels = state.modules.drain().flat_map(|(_, module)| module.made.into_values().flatten());
            kernels
                .filter_map(|made| Arc::into_inner(made.kernel.ok()?))
                .for_each(|old| std::mem::forget(old.function));
            state.callers.clear();
            state.address = None;
            self.records.clear(TRAP_SLOT);
        }
        state
    }

    /// The ticket for launching `original` at `location`, guarded by `recipe`. The first call makes that kernel.
    pub(crate) fn ticket(
        &'static self,
        driver: &Driver,
        original: &Original<'_>,
        recipe: &Recipe,
        location: &'static Location<'static>,
    ) -> Outcome<Ticket> {
        let _one_at_a_time = self.making.lock().unwrap_or_else(PoisonError::into_inner);
        let mut state = self.current_state(driver);
        let records = state.address.map_or_else(|| self.records.pages.map(driver), Ok)?;
        state.address = Some(records);
        let known = state.made(original).iter().position(|made| made.recipe == *recipe);
        let at = match known {
            Some(at) => at,
            None => {
                // The driver may take seconds to compile, and other threads need the state for their faults.
                drop(state);
                let kernel = driver.beside_captures(|| GuardedKernel::make(driver, &self.context, original, recipe));
                let kernel = match kernel.map_err(|failure| *failure) {
                    Ok(kernel) => Ok(Arc::new(kernel)),
                    Err(Failure::NotGuardable(reason)) => Err(reason),
                    Err(other) => return Err(other.into()),
                };
                state = self.state();
                state.made(original).push(Made { recipe: recipe.clone(), kernel, tags: HashMap::default() });
                state.made(original).len() - 1
            }
        };
        state.last_tag += 1;
        let (new_tag, made) = (state.last_tag, &mut state.made(original)[at]);
        let kernel = Arc::downgrade(made.kernel.as_ref().map_err(|reason| Failure::NotGuardable(reason.clone()))?);
        let tag = *made.tags.entry(location).or_insert(new_tag);
        state.callers.insert(tag, Caller { kernel: kernel.clone(), location });
        Ok(Ticket { watch: self, kernel, tag, records })
    }

    /// Unloads the guarded kernels of modules that have been dropped. The context is current.
    pub(crate) fn sweep(&self, driver: &Driver) {
        let mut state = self.current_state(driver);
        let gone: Vec<_> = state.modules.extract_if(|_, module| module.original.strong_count() == 0).collect();
        for made in gone.iter().flat_map(|(_, module)| module.made.values().flatten()) {
            made.tags.values().for_each(|tag| _ = state.callers.remove(tag));
        }
        drop(state);
        driver.beside_captures(|| drop(gone));
        // cudarc stores any failure to unload, and would report it to the next caller.
        _ = self.context.check_err();
    }

    /// The bad access for which a kernel has trapped in this context.
    #[inline]
    pub(crate) fn trap(&self, driver: &Driver) -> Option<Box<Stopped>> {
        self.records.read(TRAP_SLOT)?;
        drop(self.current_state(driver));
        self.describe(&self.records.read(TRAP_SLOT)?, true).ok()
    }

    /// What `record` says. It fails only if a stray write of an `unsafe` launch has changed the record.
    #[cold]
    pub(crate) fn describe(&self, record: &Record, has_trapped: bool) -> Result<Box<Stopped>, Code> {
        let state = self.state();
        let stopped = state.callers.get(&record.tag()).and_then(|Caller { kernel, location }| {
            let kernel = kernel.upgrade()?;
            let violation = kernel.guarded.sites.read(record)?.violation();
            Some(Box::new(Stopped { violation, kernel: kernel.name.clone(), location, has_trapped }))
        });
        stopped.ok_or(Code::ILLEGAL_ADDRESS)
    }
}

impl State {
    /// The guarded copies of `original`.
    fn made(&mut self, original: &Original<'_>) -> &mut Vec<Made> {
        let new = || Module { original: Arc::downgrade(original.module), made: HashMap::default() };
        let module = self.modules.entry(Arc::as_ptr(original.module).addr()).or_insert_with(new);
        module.made.entry(original.name.to_owned()).or_default()
    }
}
