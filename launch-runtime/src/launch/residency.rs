//! Finds how many blocks of a launch the GPU holds at once, which `grid = auto` and `cooperative` depend on.

use launch_core::__private::{Bound, Case, Choice, Plan, Request};
use launch_core::{Dim3, Gpu};

use super::Attempt;
use super::route::Route;
use crate::driver::attribute::SharedAttributes;
use crate::driver::code::Code;
use crate::driver::config::Dispatch;
use crate::error::failure::Outcome;

pub(super) fn needs_residency(request: &Request) -> bool {
    request.cooperative || matches!(request.grid, Choice::Auto)
}

impl Attempt<'_> {
    /// The cluster for the driver. A cluster of one block is legal on a GPU that has none, and is left out there.
    pub(super) fn cluster(&self, plan: &Plan) -> Option<Dim3> {
        match &plan.cluster {
            Some(cluster) if self.kernel.gpu.limits.max_cluster > 0 => cluster.dim3(),
            _ => None,
        }
    }

    /// The kernel's GPU with only the SMs of the stream's context, if that is a green one.
    pub(super) fn green_gpu(&self) -> Outcome<Option<Gpu>> {
        let (Ok(route), mut gpu) = (Route::of(self.site), self.kernel.gpu) else { return Ok(None) };
        gpu.sms = route.green_sms(self.driver, self.site.callee.function)?;
        Ok(gpu.sms.map(|_| gpu))
    }

    /// Asks the driver about blocks with `shared` bytes, since only it knows the kernel's barriers and cache settings.
    pub(super) fn resident_blocks(&self, case: &Case, plan: &Plan, shared: u32) -> Outcome<Bound> {
        let (Self { driver, site, kernel, .. }, route) = (*self, Route::of(self.site)?);
        let (function, block, sms) =
            (site.callee.function, plan.block.dim3().ok_or(Code::INVALID_VALUE)?, case.sms().unwrap_or(1));
        let count = |size: Dim3| u32::try_from(size.volume()).unwrap_or(u32::MAX);
        route.check_kernel(driver, site, &kernel.context)?;
        route.bind(function)?;
        let mut limit = match self.cluster(plan) {
            Some(cluster) => {
                let one = Dispatch::one_cluster(cluster, block, shared);
                // SAFETY: the stream is borrowed, and its context is current.
                unsafe { driver.active_clusters(function, &one, route.handle()) }?.saturating_mul(count(cluster))
            }
            None => function
                .occupancy_max_active_blocks_per_multiprocessor(count(block), shared as usize, None)?
                .saturating_mul(sms),
        };
        // The queries ignore the launch's attributes. They find no room for shared memory that only its mode allows,
        // and they count blocks that its carveout leaves no room for.
        let SharedAttributes { carveout, mode } = SharedAttributes::among(site.extras().attributes);
        let by_arithmetic = || case.occupancy(&kernel.gpu, block.volume()).blocks_per_sm.saturating_mul(sms);
        if (mode.is_some() && limit == 0) || (carveout.is_some() && by_arithmetic() < limit) {
            limit = by_arithmetic();
        }
        Ok(Bound { limit, owner: kernel.gpu.owner() })
    }
}
