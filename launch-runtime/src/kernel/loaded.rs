//! A kernel on its GPU: what the driver and its image say of it, merged.

use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::null_mut;
use std::sync::{Arc, Weak};

use cudarc::driver::sys::{self, CUcontext, CUdevice};
use cudarc::driver::{CudaFunction, CudaModule, result};
use launch_core::__private::{Asked, Bound, Bounds, ImageBounds, KernelFacts, Kind, Parameter};
use launch_core::{Checks, Dim3, Gpu, Owner, Target, Targets};
use launch_dry_run::Gap;

use super::image::Strict;
use super::passed::Passed;
use super::registry::{EntryId, KnownKernel};
use super::typed::Declaration;
use crate::driver::code::Code;
use crate::driver::config::Dispatch;
use crate::driver::device;
use crate::driver::entry_points::{Driver, FunctionAttribute};

/// Tells apart the kernels that have had one `CUfunction`, which is an address that the driver uses again.
#[derive(Clone)]
pub(crate) enum Identity {
    /// The module of a known image. This is exact.
    Module(Weak<CudaModule>),
    /// For a plain function, the addresses that the driver gives for its module and its name. These too may come
    /// back. From a driver that tells no names, `name` is the kernel's largest block.
    Plain { module: Option<usize>, name: Option<usize> },
}

impl Identity {
    pub(super) fn of_plain(driver: &Driver, function: &CudaFunction) -> Self {
        let largest_block = || Some(driver.attribute(function, FunctionAttribute::MaxThreads).ok()? as usize);
        let name = driver.name_pointer(function).map(<*const _>::addr).or_else(largest_block);
        Self::Plain { module: driver.module(function), name }
    }

    pub(super) fn is_gone(&self) -> bool {
        matches!(self, Self::Module(module) if module.strong_count() == 0)
    }
}

impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Module(ours), Self::Module(theirs)) => ours.ptr_eq(theirs),
            (Self::Plain { module: a, name: b }, Self::Plain { module: c, name: d }) => (a, b) == (c, d),
            _ => false,
        }
    }
}

/// The context that a kernel is loaded in. Its `handle` is only ever compared.
#[derive(PartialEq, Eq)]
pub(crate) struct KernelContext {
    pub(crate) handle: CUcontext,
    pub(crate) device: CUdevice,
}

pub(crate) struct LoadedKernel {
    pub(crate) identity: Identity,
    /// `None` for a plain function.
    pub(crate) entry: Option<EntryId>,
    pub(crate) context: KernelContext,
    pub(crate) gpu: Gpu,
    pub(crate) facts: KernelFacts,
    /// The limits of `gpu` for this kernel.
    bounds: Bounds,
    /// Only their sizes are known. `None` for a plain function before CUDA 12.4.
    pub(crate) parameters: Option<Vec<Parameter>>,
    /// The most dynamic shared memory that a launch can certainly have with no opt-in.
    pub(crate) shared_without_opt_in: u32,
    /// Whether it runs from a cubin, and its image has only the PTX of another target.
    pub(crate) has_other_ptx: bool,
    /// What its module says about the checks.
    pub(crate) asked: Asked,
    /// The checks that are known to have been reported as unable to run. `None` until a launch has had a line to print.
    pub(crate) told: Cell<Option<Checks>>,
    /// What its latest dry run could not follow.
    pub(crate) gaps: RefCell<Vec<Gap>>,
    #[cfg(feature = "guard")]
    pub(crate) guards: RefCell<super::guards::Guards>,
    strict: OnceCell<Option<Arc<Strict>>>,
    /// The blocks of the largest cluster that the driver has accepted.
    accepted_cluster: Cell<u32>,
    pub(crate) passed: RefCell<Passed>,
}

const ONE: Dim3 = Dim3::new(1, 1, 1);

/// The first version whose `cuda.h` was seen to have shared memory modes.
const HAS_SHARED_MODES: u32 = 13040;

impl LoadedKernel {
    /// Asks the driver, and leaves the kernel's context current.
    ///
    /// The number of parameters and `.blocksareclusters` show only in a call that fails, which `compute-sanitizer`
    /// reports. So for a known image they are taken from the image.
    pub(crate) fn read(driver: &Driver, function: &CudaFunction) -> Result<Self, Code> {
        // A function does not expose its context, but reading an attribute through cudarc binds it.
        let registers = function.num_regs()?.unsigned_abs();
        let mut context = KernelContext { handle: result::ctx::get_current()?.unwrap_or_default(), device: 0 };
        // SAFETY: a context is current, and the driver writes one `CUdevice`.
        unsafe { sys::cuCtxGetDevice(&raw mut context.device) }.result()?;
        let mut gpu = device::limits(driver, context.device)?;
        let known = KnownKernel::of(driver, function);
        let entry = known.as_ref().map(KnownKernel::entry);

        let get = |attribute| driver.attribute(function, attribute);
        let mut facts = KernelFacts::loaded(&gpu.limits, registers, get(FunctionAttribute::MaxThreads)?);
        facts.static_shared = get(FunctionAttribute::StaticShared)?;
        if driver.version() >= HAS_SHARED_MODES {
            facts.shared_by_mode =
                shared_by_mode(driver, get(FunctionAttribute::SharedMode).unwrap_or(0), context.device, &gpu);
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
        let bounds = Bounds::of_gpu(&gpu, &facts);
        let by_default = gpu.limits.shared_per_block.saturating_sub(facts.static_shared);
        Ok(Self {
            identity: match &known {
                Some(known) => Identity::Module(known.module.clone()),
                None => Identity::of_plain(driver, function),
            },
            entry: known.as_ref().map(KnownKernel::id),
            context,
            gpu,
            facts,
            bounds,
            parameters: sizes
                .map(|sizes| sizes.into_iter().map(|size| Parameter { size, kind: Kind::Bytes, name: "" }).collect()),
            shared_without_opt_in: match facts.shared_by_mode {
                // With a shared memory mode, the driver ignores the attribute of the opt-in.
                Some(_) => u32::MAX,
                None => get(FunctionAttribute::MaxDynamicShared)?.min(by_default),
            },
            has_other_ptx: known.as_ref().is_some_and(|known| known.image.other_ptx().is_some()),
            asked: known.as_ref().map_or(Asked::NONE, |known| known.asked),
            told: Cell::new(None),
            gaps: RefCell::default(),
            #[cfg(feature = "guard")]
            guards: RefCell::default(),
            strict: OnceCell::new(),
            accepted_cluster: Cell::new(1),
            passed: RefCell::new(Passed::new(bounds)),
        })
    }

    /// Whether every launch is checked and prepared the same for both.
    pub(crate) fn has_same_facts_as(&self, other: &Self) -> bool {
        let answers = |of: &Self| (of.shared_without_opt_in, of.accepted_cluster.get());
        (self.facts, &self.context, &self.parameters) == (other.facts, &other.context, &other.parameters)
            && answers(self) == answers(other)
    }

    /// The strictest limits of its GPU and of the `targets` that a launch names.
    pub(crate) fn bounds_with(&self, targets: Option<&Targets>, declaration: Option<&Declaration>) -> Bounds {
        match (targets, declaration) {
            // With no target named, the device alone decides: it may be newer than the table.
            (None, _) => self.bounds,
            // Each target may run another cubin, with other registers.
            (Some(named), Some(Declaration { builds, .. })) if !builds[0].contents.is_empty() => {
                ImageBounds::of_targets(named, builds).once_loaded().strictest(&self.bounds)
            }
            _ => Bounds::of_targets(targets).strictest(&self.bounds),
        }
    }

    /// What the strict checks need, which is read when it is first asked for. `None` with no PTX.
    pub(crate) fn strict(&self, driver: &Driver, function: &CudaFunction) -> Option<&Strict> {
        let read = |entry: EntryId| entry.image(driver, function)?.strict(entry.position);
        self.strict.get_or_init(|| self.entry.and_then(read)).as_deref()
    }

    /// Finds whether a cluster of `blocks` breaks a limit that no attribute shows: `.maxclusterrank`, or
    /// the size of a small GPU. Unlike a refused launch, these queries leave a graph capture usable. Past
    /// a portable cluster, the kernel must have opted in.
    pub(crate) fn hidden_cluster_limit(
        &self,
        driver: &Driver,
        function: &CudaFunction,
        blocks: u32,
    ) -> Result<Option<Bound>, Code> {
        if self.facts.required_cluster.is_some() || blocks <= self.accepted_cluster.get() {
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
            // SAFETY: a null stream is the default stream.
            owner = match unsafe { driver.active_clusters(function, &row, null_mut()) } {
                Ok(0) => self.gpu.owner(),
                Ok(_) => break,
                Err(Code::INVALID_CLUSTER_SIZE) => Owner::Kernel,
                Err(code) => return Err(code),
            };
            limit -= 1;
        }
        self.accepted_cluster.set(limit.max(self.accepted_cluster.get()));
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
