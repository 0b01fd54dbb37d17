//! A kernel on its GPU: what the driver and its image say of it, merged.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{OnceLock, Weak};

use cudarc::driver::sys::{self, CUdevice};
use cudarc::driver::{CudaFunction, CudaModule, result};
use launch_core::__private::{Bound, Bounds, KernelFacts, Kind, Parameter};
use launch_core::{Dim3, Gpu, Owner, Target};

use super::image::Strict;
use super::registry::{self, EntryId, KnownKernel};
use crate::driver::code::Code;
use crate::driver::config::Dispatch;
use crate::driver::device;
use crate::driver::entry_points::{Driver, FunctionAttribute};

/// What tells that a `CUfunction`, which is an address that the driver uses again, is still the same kernel.
#[derive(Clone)]
pub(crate) enum Identity {
    /// The module of a known image. This is exact.
    Module(Weak<CudaModule>),
    /// The driver's answers for any other function. This is evidence, and no proof.
    Answers(Answers),
}

pub(crate) struct Answers {
    addresses: Addresses,
    /// The loads of known images when it was last seen to be of none. A kernel of one may come back at
    /// all the same addresses.
    loads: AtomicU64,
}

/// One that the driver does not give is 0.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Addresses {
    module: usize,
    /// That of the name, or from a driver that tells no names the largest block.
    name: usize,
}

impl Addresses {
    #[inline(always)]
    fn of(driver: &Driver, function: &CudaFunction) -> Self {
        #[cold]
        fn largest_block(driver: &Driver, function: &CudaFunction) -> usize {
            driver.attribute(function, FunctionAttribute::MaxThreads).map_or(0, |most| most as usize)
        }
        Self {
            module: driver.module(function).unwrap_or(0),
            name: driver.name_pointer(function).map_or_else(|| largest_block(driver, function), <*const _>::addr),
        }
    }
}

impl Answers {
    #[inline(never)]
    fn are_of(&self, driver: &Driver, function: &CudaFunction) -> bool {
        self.addresses == Addresses::of(driver, function)
            && (self.loads.load(Ordering::Relaxed) == registry::loads() || self.is_still_plain(driver, function))
    }

    #[cold]
    fn is_still_plain(&self, driver: &Driver, function: &CudaFunction) -> bool {
        let is_plain = KnownKernel::of(driver, function).is_none();
        if is_plain {
            self.loads.store(registry::loads(), Ordering::Relaxed);
        }
        is_plain
    }
}

impl Clone for Answers {
    fn clone(&self) -> Self {
        Self { addresses: self.addresses, loads: self.loads.load(Ordering::Relaxed).into() }
    }
}

impl Identity {
    #[inline(always)]
    pub(crate) fn is_of(&self, driver: &Driver, function: &CudaFunction) -> bool {
        match self {
            Self::Module(module) => module.strong_count() > 0,
            Self::Answers(answers) => answers.are_of(driver, function),
        }
    }

    pub(crate) fn is_gone(&self) -> bool {
        matches!(self, Self::Module(module) if module.strong_count() == 0)
    }
}

/// The context that a kernel is loaded in.
#[derive(Clone, Copy)]
pub(crate) struct Home {
    /// The address of the `CUcontext`. It is only ever compared.
    pub(crate) context: usize,
    pub(crate) device: CUdevice,
}

pub(crate) struct LoadedKernel {
    pub(crate) identity: Identity,
    /// `None` for a plain function.
    pub(crate) entry: Option<EntryId>,
    pub(crate) home: Home,
    pub(crate) gpu: Gpu,
    pub(crate) facts: KernelFacts,
    /// The limits of `gpu` for it.
    pub(crate) bounds: Bounds,
    /// Their sizes alone. `None` for a plain function before CUDA 12.4.
    pub(crate) parameters: Option<Vec<Parameter>>,
    /// The most dynamic shared memory that surely takes no opt-in.
    pub(crate) shared_as_is: u32,
    /// Whether it runs from a cubin, and its image has only the PTX of another target.
    pub(crate) has_other_ptx: bool,
    /// Whether its module asks for the strict checks.
    pub(crate) is_strict: bool,
    strict: OnceLock<Option<Strict>>,
    /// The blocks of the largest cluster that the driver has accepted.
    accepted_cluster: AtomicU32,
}

const ONE: Dim3 = Dim3::new(1, 1, 1);

/// The first version whose `cuda.h` was seen to have shared memory modes.
const HAS_SHARED_MODES: u32 = 13040;

impl LoadedKernel {
    /// Asks the driver, and leaves the kernel's context current.
    ///
    /// Two facts show only in a call that fails, which `compute-sanitizer` reports. So they are taken from
    /// the image where that is known.
    pub(crate) fn read(driver: &Driver, function: &CudaFunction) -> Result<Self, Code> {
        // A function does not expose its context, but reading an attribute through cudarc binds it.
        let registers = function.num_regs()?.unsigned_abs();
        let mut home = Home { context: result::ctx::get_current()?.map_or(0, <*mut _>::addr), device: 0 };
        // SAFETY: a context is current, and the driver writes one `CUdevice`.
        unsafe { sys::cuCtxGetDevice(&raw mut home.device) }.result()?;
        let mut gpu = device::limits(driver, home.device)?;
        let known = KnownKernel::of(driver, function);
        let entry = known.as_ref().map(KnownKernel::entry);

        let get = |attribute| driver.attribute(function, attribute);
        let mut facts = KernelFacts::loaded(&gpu.limits, registers, get(FunctionAttribute::MaxThreads)?);
        facts.static_shared = get(FunctionAttribute::StaticShared)?;
        if driver.version() >= HAS_SHARED_MODES {
            facts.shared_by_mode =
                shared_by_mode(driver, get(FunctionAttribute::SharedMode).unwrap_or(0), home.device, &gpu);
        }
        if gpu.limits.max_cluster > 0 {
            facts.needs_cluster = get(FunctionAttribute::NeedsCluster)? != 0;
            let (x, y) = (get(FunctionAttribute::ClusterX)?, get(FunctionAttribute::ClusterY)?);
            let cluster = Dim3::new(x, y, get(FunctionAttribute::ClusterZ)?);
            facts.required_cluster = (cluster.volume() != 0).then_some(cluster);
            // No attribute shows `.blocksareclusters`, but only then may a grid be smaller than a cluster.
            let mut lone_block = Dispatch::one_cluster(cluster, ONE, 0);
            lone_block.shape.grid = ONE;
            facts.grid_counts_clusters = match entry {
                Some(entry) => entry.facts.grid_counts_clusters,
                None => cluster.volume() > 1 && driver.largest_cluster(function, &lone_block).is_ok(),
            };
            // Only the driver knows the largest cluster of a GPU that the table lacks, once it is opted in.
            if Target::new(gpu.capability).is_none() {
                gpu.limits.max_cluster = u32::MAX;
            }
        }
        if let Some(entry) = entry {
            (facts.required_block, facts.max_cluster) = (entry.facts.required_block, entry.facts.max_cluster);
        }

        let sizes = match entry.and_then(|entry| entry.params.as_ref()) {
            Some(params) => Some(params.iter().map(|param| param.size).collect()),
            None => driver.parameter_sizes(function),
        };
        let by_default = gpu.limits.shared_per_block.saturating_sub(facts.static_shared);
        Ok(Self {
            identity: match &known {
                Some(known) => Identity::Module(known.module.clone()),
                None => Identity::Answers(Answers {
                    addresses: Addresses::of(driver, function),
                    loads: registry::loads().into(),
                }),
            },
            entry: known.as_ref().map(KnownKernel::id),
            home,
            gpu,
            facts,
            bounds: Bounds::of_gpu(&gpu, &facts),
            parameters: sizes
                .map(|sizes| sizes.into_iter().map(|size| Parameter { size, kind: Kind::Bytes, name: "" }).collect()),
            shared_as_is: match facts.shared_by_mode {
                // With a mode, the driver ignores the attribute.
                Some(_) => u32::MAX,
                None => get(FunctionAttribute::MaxDynamicShared)?.min(by_default),
            },
            has_other_ptx: known.as_ref().is_some_and(|known| known.image.other_ptx().is_some()),
            is_strict: known.as_ref().is_some_and(|known| known.is_strict),
            strict: OnceLock::new(),
            accepted_cluster: AtomicU32::new(1),
        })
    }

    /// What the strict checks need, which is read when it is first asked for. `None` with no PTX.
    pub(crate) fn strict(&self, driver: &Driver, function: &CudaFunction) -> Option<&Strict> {
        let read = |entry: EntryId| entry.image(driver, function)?.strict(entry.position);
        self.strict.get_or_init(|| self.entry.and_then(read)).as_ref()
    }

    /// The limit that a cluster of `blocks` is past although no attribute shows it: `.maxclusterrank`, or
    /// the size of a small GPU. Unlike a refused launch, these queries leave a graph capture usable. Past
    /// a portable cluster, the kernel must have opted in.
    pub(crate) fn hidden_cluster_limit(
        &self,
        driver: &Driver,
        function: &CudaFunction,
        blocks: u32,
    ) -> Result<Option<Bound>, Code> {
        if self.facts.required_cluster.is_some() || blocks <= self.accepted_cluster.load(Ordering::Relaxed) {
            return Ok(None);
        }
        // This binds the kernel's context.
        function.num_regs()?;
        let (mut limit, mut owner) = (blocks, Owner::Kernel);
        if blocks > self.gpu.limits.max_portable_cluster {
            limit = limit.min(driver.largest_cluster(function, &Dispatch::one_cluster(ONE, ONE, 0))?);
            owner = self.gpu.owner();
        }
        while limit > 1 {
            let row = Dispatch::one_cluster(Dim3::new(limit, 1, 1), ONE, 0);
            // SAFETY: that is the default stream.
            owner = match unsafe { driver.active_clusters(function, &row, &[], null_mut()) } {
                Ok(0) => self.gpu.owner(),
                Ok(_) => break,
                Err(Code::INVALID_CLUSTER_SIZE) => Owner::Kernel,
                Err(code) => return Err(code),
            };
            limit -= 1;
        }
        self.accepted_cluster.fetch_max(limit, Ordering::Relaxed);
        Ok((limit < blocks).then_some(Bound { limit, owner }))
    }
}

/// The most shared memory of a block in this `CUsharedMemoryMode`. `None` for the default mode.
pub(crate) fn shared_by_mode(driver: &Driver, mode: u32, device: CUdevice, gpu: &Gpu) -> Option<u32> {
    let opted_in = gpu.limits.shared_per_block_optin;
    match mode {
        0 => None,
        1 => Some(gpu.limits.shared_per_block),
        2 => Some(opted_in),
        _ => Some(driver.device_attribute(device, device::OVERSIZED_SHARED).unwrap_or(0).max(opted_in)),
    }
}
