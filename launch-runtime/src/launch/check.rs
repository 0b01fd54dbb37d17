//! The first step: checks a launch against its targets, its device and its kernel, and settles what is
//! `auto`. It changes nothing.

use launch_core::__private::{Argument, ArgumentCheck, Bound, Bounds, Case, Choice, Request};
use launch_core::{Dim3, Gpu};
use smallvec::SmallVec;

use super::route::Route;
use super::site::Site;
use crate::args::list::USUAL_LEN;
use crate::driver::code::Code;
use crate::driver::config::Dispatch;
use crate::driver::entry_points::Driver;
use crate::error::failure::Failure;
use crate::kernel::loaded::LoadedKernel;

/// The attributes that a kernel needs for a launch.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct OptIns {
    /// The most dynamic shared memory that the kernel can be allowed, if it may need allowing.
    pub(super) shared: Option<u32>,
    pub(super) non_portable_cluster: bool,
}

/// A launch that breaks no rule, as far as the driver can tell before its [`OptIns`].
pub(super) struct Checked<'a> {
    pub(super) case: Case,
    pub(super) opt_ins: OptIns,
    pub(super) route: Route<'a>,
}

pub(super) fn check<'a>(driver: &Driver, site: &Site<'a>, kernel: &LoadedKernel) -> Result<Checked<'a>, Failure> {
    let (function, route) = (site.callee.function, Route::of(site));
    let mut gpu = kernel.gpu;
    if let (true, Ok(route)) = (asks_for_resident(&site.request), route) {
        gpu.sms = route.green_sms(driver, function)?.or(gpu.sms);
    }
    let mut case = case(site, site.request, kernel, &gpu);
    if let Some(blocks) = case.cluster_to_confirm(gpu.limits.max_portable_cluster)
        && let Some(limit) = kernel.hidden_cluster_limit(driver, function, blocks)?
    {
        case = case.with_cluster(limit);
    }

    // The PTX tells each parameter's kind and name, whereas the driver tells only sizes.
    let parameters = site.callee.declaration.and_then(|declared| declared.parameters).or(kernel.parameters.as_deref());
    let given: SmallVec<[Argument; USUAL_LEN]> = site.args.iter().map(|arg| arg.ty.argument()).collect();
    let bounds = site.targets.map(|targets| Bounds::of_targets(Some(targets)));
    let mut arguments = ArgumentCheck::new(&given, parameters, bounds);
    if !case.is_legal() || !arguments.clone().is_legal() {
        return Err(Failure::Illegal(case.violations().chain(&mut arguments).collect()));
    }

    let (route, plan) = (route?, case.plan());
    route.check_kernel(driver, site, kernel.home)?;
    if plan.is_empty {
        return Ok(Checked { case, opt_ins: OptIns::default(), route });
    }
    let opt_ins = OptIns {
        shared: (plan.shared > kernel.shared_as_is.into())
            .then(|| gpu.limits.shared_per_block_optin.saturating_sub(kernel.facts.static_shared)),
        non_portable_cluster: plan
            .cluster
            .is_some_and(|size| size.volume() > gpu.limits.max_portable_cluster.max(1).into()),
    };
    if asks_for_resident(&site.request) {
        // Until the kernel has opted in, arithmetic tells the most that can be resident.
        case = match opt_ins == OptIns::default() {
            true => case.with_resident(resident(driver, site, kernel, &case, route)?),
            false => case.with_resident_on(&[gpu]),
        };
        Failure::unless_legal(case.violations())?;
    }
    Ok(Checked { case, opt_ins, route })
}

/// `request` against the targets of `site`, and against `kernel` on `gpu`.
pub(super) fn case(site: &Site<'_>, request: Request, kernel: &LoadedKernel, gpu: &Gpu) -> Case {
    // With no target named, the device alone decides: it may be newer than the table.
    let bounds = site.targets.map_or(kernel.bounds, |targets| Bounds::of_targets(Some(targets)).meet(&kernel.bounds));
    let gpus = std::slice::from_ref(gpu);
    Case::new(request, bounds, kernel.facts).with_auto_block(gpus).with_sms_of(gpus)
}

/// Whether the launch depends on how many blocks are resident at once.
pub(super) fn asks_for_resident(request: &Request) -> bool {
    request.cooperative || matches!(request.grid, Choice::Auto)
}

/// How many blocks of `case` the context of `route` holds at once. The driver is asked each time, since
/// it alone knows the kernel's barriers and the program's cache settings.
pub(super) fn resident(
    driver: &Driver,
    site: &Site<'_>,
    kernel: &LoadedKernel,
    case: &Case,
    route: Route<'_>,
) -> Result<Bound, Failure> {
    let (function, plan) = (site.callee.function, case.plan());
    let count = |size: Dim3| u32::try_from(size.volume()).unwrap_or(u32::MAX);
    let (block, shared) = plan.block.dim3().zip(u32::try_from(plan.shared).ok()).ok_or(Code::INVALID_VALUE)?;
    route.bind(function)?;
    let limit = match cluster(case, kernel) {
        Some(cluster) => {
            let one = Dispatch::one_cluster(cluster, block, shared);
            // SAFETY: the stream is borrowed, and its context is current.
            unsafe { driver.active_clusters(function, &one, route.handle()) }?.saturating_mul(count(cluster))
        }
        None => function
            .occupancy_max_active_blocks_per_multiprocessor(count(block), shared as usize, None)?
            .saturating_mul(case.sms().unwrap_or(1)),
    };
    Ok(Bound { limit, owner: kernel.gpu.owner() })
}

/// A cluster of one block is legal on a GPU that has none, and is not passed to its driver.
fn cluster(case: &Case, kernel: &LoadedKernel) -> Option<Dim3> {
    case.plan().cluster?.dim3().filter(|_| kernel.gpu.limits.max_cluster > 0)
}

/// What the driver is told of a legal `case`.
pub(super) fn dispatch(case: &Case, kernel: &LoadedKernel) -> Result<Dispatch, Failure> {
    // A legal size fits the driver's types, so only a broken driver's limits give this error.
    let shape = case.plan().shape().ok_or(Code::INVALID_VALUE)?;
    Ok(Dispatch { shape, cluster: cluster(case, kernel), cooperative: case.request.cooperative })
}
