//! What the driver knows of a loaded kernel, and the two attributes that launches raise.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{CudaFunction, DriverError, result};
use launch_core::__private::{Bound, Bounds, Kernel, Kind, Parameter, Shape};
use launch_core::{Dim3, Gpu, Owner};

use crate::driver::{Driver, Extended, FunctionAttribute};
use crate::error::{Failure, INVALID_CLUSTER_SIZE};
use crate::typed::Declaration;

/// A `CUcontext`, as an address that threads can share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ContextId(usize);

impl ContextId {
    #[inline]
    pub(crate) fn of(context: sys::CUcontext) -> Self {
        Self(context.expose_provenance())
    }

    /// Makes the context current. The caller borrows one of its kernels, which keeps it alive.
    pub(crate) fn bind(self, _alive: &CudaFunction) -> Result<(), DriverError> {
        if result::ctx::get_current()?.map(Self::of) == Some(self) {
            return Ok(());
        }
        // SAFETY: the context is alive, as above.
        unsafe { result::ctx::set_current(std::ptr::with_exposed_provenance_mut(self.0)) }
    }
}

/// The facts of one kernel on its device.
pub(crate) struct Facts {
    pub(crate) context: ContextId,
    /// `None` for a plain function before CUDA 12.4.
    pub(crate) parameters: Option<Vec<Parameter>>,
    /// The function's max-dynamic-shared attribute.
    dynamic_shared: AtomicU32,
    pub(crate) kernel: Kernel,
    /// The device's limits, within the kernel's.
    pub(crate) bounds: Bounds,
    pub(crate) gpu: Gpu,
    /// `bounds` with the largest cluster that the driver allows once asked to.
    non_portable: OnceLock<Bounds>,
    /// The blocks of the largest cluster that the driver has accepted.
    accepted_cluster: AtomicU32,
    /// Held while an attribute is raised, so that it is raised once.
    raising: Mutex<()>,
    driver: &'static Driver,
}

const ONE: Dim3 = Dim3::new(1, 1, 1);

/// A launch to ask the driver about: one cluster.
fn one_cluster(cluster: Dim3, block: Dim3, shared: u32) -> Extended {
    Extended { shape: Shape { grid: cluster, block, shared }, cluster: Some(cluster), cooperative: false }
}

impl Facts {
    /// Asks the driver. It leaves the kernel's context current.
    ///
    /// Two facts show only in a call that fails, which `compute-sanitizer` reports. So they are taken
    /// from the `declaration` where there is one.
    pub(crate) fn read(function: &CudaFunction, declaration: Option<&Declaration>) -> Result<Self, Failure> {
        let driver = Driver::get()?;
        // A function does not expose its context, but reading an attribute through cudarc binds it.
        let registers = function.num_regs()?.unsigned_abs();
        let context = result::ctx::get_current()?.ok_or(DriverError(CUresult::CUDA_ERROR_INVALID_CONTEXT))?;
        let mut device = 0;
        // SAFETY: a context is current, and the driver writes one `CUdevice`.
        unsafe { sys::cuCtxGetDevice(&raw mut device) }.result()?;
        let gpu = crate::device::read(device)?;

        let get = |attribute| driver.attribute(function, attribute);
        let mut kernel = Kernel::loaded(&gpu.limits, registers, get(FunctionAttribute::MaxThreads)?);
        kernel.static_shared = get(FunctionAttribute::StaticShared)?;
        if gpu.limits.max_cluster > 0 {
            kernel.needs_cluster = get(FunctionAttribute::NeedsCluster)? != 0;
            let (x, y) = (get(FunctionAttribute::ClusterX)?, get(FunctionAttribute::ClusterY)?);
            let cluster = Dim3::new(x, y, get(FunctionAttribute::ClusterZ)?);
            kernel.required_cluster = (cluster.volume() != 0).then_some(cluster);
            // No attribute shows `.blocksareclusters`, but only then may a grid be smaller than a cluster.
            let mut lone_block = one_cluster(cluster, ONE, 0);
            lone_block.shape.grid = ONE;
            kernel.grid_counts_clusters = match declaration {
                Some(declaration) => declaration.facts.grid_counts_clusters,
                None => cluster.volume() > 1 && driver.largest_cluster(function, &lone_block).is_ok(),
            };
        }
        Ok(Self {
            context: ContextId::of(context),
            parameters: match declaration.and_then(|declaration| declaration.parameters) {
                Some(parameters) => Some(parameters.to_vec()),
                None => driver.parameter_sizes(function).map(|sizes| {
                    sizes.into_iter().map(|size| Parameter { size, kind: Kind::Bytes, name: "" }).collect()
                }),
            },
            dynamic_shared: AtomicU32::new(get(FunctionAttribute::MaxDynamicShared)?),
            kernel,
            bounds: Bounds::of_gpu(&gpu, &kernel).within(&kernel),
            gpu,
            non_portable: OnceLock::new(),
            accepted_cluster: AtomicU32::new(1),
            raising: Mutex::new(()),
            driver,
        })
    }

    /// The most dynamic shared memory that the kernel takes as it is.
    #[inline]
    pub(crate) fn dynamic_shared(&self) -> u32 {
        self.dynamic_shared.load(Ordering::Acquire)
    }

    /// Opts in to large shared memory if `bytes` need it. It goes straight to the most that the device
    /// has, since a lower value would break another thread's larger launch.
    pub(crate) fn allow_shared(&self, function: &CudaFunction, bytes: u32) -> Result<(), DriverError> {
        if bytes <= self.dynamic_shared() {
            return Ok(());
        }
        let _once = self.raising.lock().unwrap_or_else(PoisonError::into_inner);
        if bytes > self.dynamic_shared() {
            let most = self.gpu.limits.shared_per_block_optin.saturating_sub(self.kernel.static_shared);
            self.context.bind(function)?;
            self.driver.set(function, FunctionAttribute::MaxDynamicShared, most)?;
            self.dynamic_shared.store(most, Ordering::Release);
        }
        Ok(())
    }

    /// Opts in to non-portable clusters, and gives the limits that then hold.
    pub(crate) fn allow_non_portable(&self, function: &CudaFunction) -> Result<&Bounds, DriverError> {
        if self.gpu.limits.max_cluster == 0 {
            return Ok(&self.bounds);
        }
        if let Some(bounds) = self.non_portable.get() {
            return Ok(bounds);
        }
        self.context.bind(function)?;
        self.driver.set(function, FunctionAttribute::NonPortableCluster, 1)?;
        let mut gpu = self.gpu;
        let launch = one_cluster(self.kernel.required_cluster.unwrap_or(ONE), ONE, 0);
        // The query fails if the kernel's own cluster is too large, which the table then explains.
        gpu.limits.max_cluster = self.driver.largest_cluster(function, &launch).unwrap_or(gpu.limits.max_cluster);
        Ok(self.non_portable.get_or_init(|| Bounds::of_gpu(&gpu, &self.kernel).within(&self.kernel)))
    }

    /// The limit that `cluster` is past although no attribute shows it: `.maxclusterrank`, or the
    /// size of a small GPU. Unlike a refused launch, these queries leave a graph capture usable.
    pub(crate) fn hidden_cluster_limit(
        &self,
        function: &CudaFunction,
        cluster: Dim3,
    ) -> Result<Option<Bound>, DriverError> {
        let blocks = u32::try_from(cluster.volume()).unwrap_or(u32::MAX);
        if self.kernel.required_cluster.is_some() || blocks <= self.accepted_cluster.load(Ordering::Relaxed) {
            return Ok(None);
        }
        self.context.bind(function)?;
        let (mut limit, mut owner) = (blocks, Owner::Kernel);
        while limit > 1 {
            owner = match self.driver.active_clusters(function, &one_cluster(Dim3::new(limit, 1, 1), ONE, 0)) {
                Ok(0) => self.gpu.owner(),
                Ok(_) => break,
                Err(error) if error.0 as u32 == INVALID_CLUSTER_SIZE => Owner::Kernel,
                Err(error) => return Err(error),
            };
            limit -= 1;
        }
        self.accepted_cluster.fetch_max(limit, Ordering::Relaxed);
        Ok((limit < blocks).then_some(Bound { limit, owner }))
    }

    /// How many such blocks the GPU holds at once. The driver is asked each time, since it
    /// alone knows the kernel's barriers and the program's cache settings.
    pub(crate) fn resident(
        &self,
        function: &CudaFunction,
        block: Dim3,
        shared: u32,
        cluster: Option<Dim3>,
    ) -> Result<Bound, DriverError> {
        let count = |size: Dim3| u32::try_from(size.volume()).unwrap_or(u32::MAX);
        self.context.bind(function)?;
        let limit = match cluster {
            Some(cluster) => {
                let clusters = self.driver.active_clusters(function, &one_cluster(cluster, block, shared))?;
                clusters.saturating_mul(count(cluster))
            }
            None => function
                .occupancy_max_active_blocks_per_multiprocessor(count(block), shared as usize, None)?
                .saturating_mul(self.gpu.sms.unwrap_or(1)),
        };
        Ok(Bound { limit, owner: self.gpu.owner() })
    }
}
