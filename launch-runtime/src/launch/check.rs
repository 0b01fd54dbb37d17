//! The first step: checks a launch against its targets, its device and its kernel, and settles what is
//! `auto`. It changes nothing.

use std::cell::RefCell;

use launch_core::__private::{
    Argument, ArgumentCheck, Bound, Bounds, Case, Choice, Extent, ImageBounds, KernelFacts, LaunchUsage, Parameter,
    Plan, Request, Role, attribute_violation,
};
use launch_core::{Dim3, Gpu, Number};
use smallvec::SmallVec;

use super::route::Route;
use super::site::Site;
use crate::args::erased::Arg;
use crate::args::storage::USUAL_LEN;
use crate::driver::attribute::SharedAttributes;
use crate::driver::code::Code;
use crate::driver::config::Dispatch;
use crate::driver::entry_points::Driver;
use crate::error::failure::{Failure, Outcome};
use crate::kernel::loaded::{LoadedKernel, shared_by_mode};
use crate::kernel::typed::Declaration;

/// The attributes that a kernel needs for a launch.
#[derive(Clone, Copy, Default)]
pub(super) struct OptIns {
    /// The most dynamic shared memory that the kernel can be allowed, if it may need allowing.
    pub(super) shared: Option<u32>,
    pub(super) non_portable_cluster: bool,
}

impl OptIns {
    #[inline(always)]
    pub(super) fn are_none(self) -> bool {
        matches!(self, Self { shared: None, non_portable_cluster: false })
    }
}

/// What the closure of `shared` gave for a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Answer {
    pub(super) block: Dim3,
    pub(super) bytes: Number,
}

/// What a verdict rests on, besides the keys and the kernel's facts.
#[derive(Default)]
pub(super) struct Basis {
    launch_usage: Option<LaunchUsage>,
    /// The limit of the shared memory mode among the launch's attributes.
    shared_by_mode: Option<u32>,
    pub(super) answers: RefCell<Vec<Answer>>,
}

/// A launch that breaks no rule, as far as the driver can tell before its [`OptIns`].
pub(super) struct Checked<'a> {
    pub(super) case: Case,
    /// That of `case`.
    pub(super) plan: Plan,
    pub(super) basis: Basis,
    pub(super) opt_ins: OptIns,
    pub(super) route: Route<'a>,
}

/// What a kernel expects of the launches of one site.
struct Expected<'k> {
    parameters: Option<&'k [Parameter]>,
    /// Like `launch_usage`, none without the strict checks.
    roles: &'k [Role],
    launch_usage: Option<LaunchUsage>,
}

impl<'k> Expected<'k> {
    /// A declaration tells each parameter's kind and name, the PTX its kind, and the driver only its size.
    fn of(driver: &Driver, site: &Site<'_>, kernel: &'k LoadedKernel) -> Self {
        let (declaration, by_driver) = (site.callee.declaration, kernel.parameters.as_deref());
        let declared = declaration.and_then(|declaration| match declaration.parameters {
            [only] => Some(*only),
            each => each.get(KernelFacts::pick(declaration.builds, kernel.gpu.capability)?).copied(),
        });
        let lenient = Self { parameters: declared.or(by_driver), roles: &[], launch_usage: None };
        match declaration {
            _ if !site.request.is_strict(kernel.is_strict) => lenient,
            Some(declaration) if declaration.builds[0].launch_usage.is_some() => {
                Self { roles: declaration.roles, launch_usage: declaration.builds[0].launch_usage, ..lenient }
            }
            _ => kernel.strict(driver, site.callee.function).map_or(lenient, |strict| Self {
                parameters: declared.or(strict.parameters.as_deref()).or(by_driver),
                roles: &strict.signature.roles,
                launch_usage: Some(strict.signature.launch_usage),
            }),
        }
    }
}

pub(super) fn check<'a>(driver: &Driver, site: &Site<'a>, kernel: &LoadedKernel) -> Outcome<Checked<'a>> {
    let (function, route) = (site.callee.function, Route::of(site));
    let mut gpu = kernel.gpu;
    if let (true, Ok(route)) = (asks_for_resident(&site.request), route) {
        gpu.sms = route.green_sms(driver, function)?.or(gpu.sms);
    }
    let expected = Expected::of(driver, site, kernel);
    let mode = SharedAttributes::among(site.extras().attributes).mode;
    let shared_by_mode = mode.and_then(|mode| shared_by_mode(driver, mode, kernel.home.device, &gpu));
    let basis = Basis { launch_usage: expected.launch_usage, shared_by_mode, answers: RefCell::default() };
    let mut case = case(site, site.request, kernel, &basis, &gpu);
    if let Some(blocks) = case.cluster_to_confirm(gpu.limits.max_portable_cluster)
        && let Some(limit) = kernel.hidden_cluster_limit(driver, function, blocks)?
    {
        case = case.with_cluster(limit);
    }

    let given: SmallVec<[Argument; USUAL_LEN]> = site.args.iter().map(Arg::argument).collect();
    let bounds = site.targets.map(|targets| Bounds::of_targets(Some(targets)));
    let mut arguments = ArgumentCheck::new(&given, expected.parameters, bounds).strict(expected.roles);
    let attributes = site.extras().attributes.iter().filter_map(|attribute| attribute_violation(attribute.id));
    if !case.is_legal() || !arguments.clone().is_legal() || attributes.clone().next().is_some() {
        return Err(Failure::Illegal(case.violations().chain(&mut arguments).chain(attributes).collect()).into());
    }

    let (route, plan) = (route?, case.plan());
    route.check_kernel(driver, site, kernel.home)?;
    if plan.is_empty {
        return Ok(Checked { case, plan, basis, opt_ins: OptIns::default(), route });
    }
    let opt_ins = OptIns {
        shared: (plan.shared > kernel.shared_as_is.into())
            .then(|| gpu.limits.shared_per_block_optin.saturating_sub(kernel.facts.static_shared)),
        non_portable_cluster: plan
            .cluster
            .is_some_and(|size| size.volume() > gpu.limits.max_portable_cluster.max(1).into()),
    };
    let mut checked = Checked { case, plan, basis, opt_ins, route };
    if asks_for_resident(&site.request) {
        // Until the kernel has opted in, arithmetic tells the most that can be resident.
        checked.narrow(match opt_ins.are_none() {
            true => case.with_resident(resident(driver, site, kernel, &checked)?),
            false => case.with_resident_on(&[gpu]),
        })?;
    }
    Ok(checked)
}

/// `request` against the targets of `site`, and against `kernel` on `gpu`.
pub(super) fn case(site: &Site<'_>, request: Request, kernel: &LoadedKernel, basis: &Basis, gpu: &Gpu) -> Case {
    // With no target named, the device alone decides: it may be newer than the table.
    let bounds = match (site.targets, site.callee.declaration) {
        (None, _) => kernel.bounds,
        (Some(targets), Some(Declaration { builds: builds @ [first, ..], .. })) if !first.contents.is_empty() => {
            ImageBounds::of_targets(targets, builds).once_loaded().strictest(&kernel.bounds)
        }
        (targets, _) => Bounds::of_targets(targets).strictest(&kernel.bounds),
    };
    let shared_by_mode = basis.shared_by_mode.or(kernel.facts.shared_by_mode);
    let facts = KernelFacts { launch_usage: basis.launch_usage, shared_by_mode, ..kernel.facts };
    let (mut case, gpus) = (Case::new(request, bounds, facts), std::slice::from_ref(gpu));
    if let Some(percent) = SharedAttributes::among(site.extras().attributes).carveout {
        case = case.with_carveout(percent);
    }
    let noted = site.extras().shared.map(|shared| {
        move |block| {
            let answer = Answer { block, bytes: shared(block) };
            let mut answers = basis.answers.borrow_mut();
            if !answers.contains(&answer) {
                answers.push(answer);
            }
            answer.bytes
        }
    });
    let shared = noted.as_ref().map(|noted| noted as _);
    if let Some(block) = site.extras().block {
        case = case.with_block(Extent::of(block), shared);
    } else if matches!(request.block, Choice::Auto) || noted.is_some() {
        case = case.with_auto_block(gpus, shared);
    }
    if asks_for_resident(&request) {
        case = case.with_sms_of(gpus);
    }
    case
}

/// Whether the launch depends on how many blocks are resident at once.
pub(super) fn asks_for_resident(request: &Request) -> bool {
    request.cooperative || matches!(request.grid, Choice::Auto)
}

/// How many blocks of `checked` its context holds at once. The driver is asked, since
/// it alone knows the kernel's barriers and the program's cache settings.
pub(super) fn resident(
    driver: &Driver,
    site: &Site<'_>,
    kernel: &LoadedKernel,
    checked: &Checked<'_>,
) -> Outcome<Bound> {
    let (function, Checked { case, plan, route, .. }) = (site.callee.function, checked);
    let count = |size: Dim3| u32::try_from(size.volume()).unwrap_or(u32::MAX);
    let (block, shared) = plan.block.dim3().zip(u32::try_from(plan.shared).ok()).ok_or(Code::INVALID_VALUE)?;
    route.bind(function)?;
    let (attributes, sms) = (site.extras().attributes, case.sms().unwrap_or(1));
    let mut limit = match cluster(plan, kernel) {
        Some(cluster) => {
            let one = Dispatch::one_cluster(cluster, block, shared);
            // SAFETY: the stream is borrowed, and its context is current.
            unsafe { driver.active_clusters(function, &one, attributes, route.handle()) }?
                .saturating_mul(count(cluster))
        }
        None => function
            .occupancy_max_active_blocks_per_multiprocessor(count(block), shared as usize, None)?
            .saturating_mul(sms),
    };
    // The query for blocks takes no attributes. It finds no room for shared memory that only the launch's mode
    // allows, and it counts blocks that the launch's carveout leaves no room for.
    let SharedAttributes { carveout, mode } = SharedAttributes::among(attributes);
    let by_arithmetic = || case.occupancy(&kernel.gpu, block.volume()).blocks_per_sm.saturating_mul(sms);
    if (mode.is_some() && limit == 0) || (carveout.is_some() && by_arithmetic() < limit) {
        limit = by_arithmetic();
    }
    Ok(Bound { limit, owner: kernel.gpu.owner() })
}

/// A cluster of one block is legal on a GPU that has none, and is not passed to its driver.
fn cluster(plan: &Plan, kernel: &LoadedKernel) -> Option<Dim3> {
    plan.cluster?.dim3().filter(|_| kernel.gpu.limits.max_cluster > 0)
}

impl Checked<'_> {
    /// What the driver is told.
    pub(super) fn dispatch(&self, kernel: &LoadedKernel) -> Outcome<Dispatch> {
        // A legal size fits the driver's types, so only a broken driver's limits give this error.
        let shape = self.plan.shape().ok_or(Code::INVALID_VALUE)?;
        let Request { cooperative, dependent, .. } = self.case.request;
        // An earlier GPU runs one kernel after the other, which gives the same results.
        let dependent = dependent && kernel.gpu.capability.major >= 9;
        Ok(Dispatch { shape, cluster: cluster(&self.plan, kernel), cooperative, dependent })
    }

    /// Checks it again as `case`, which knows more.
    pub(super) fn narrow(&mut self, case: Case) -> Outcome {
        (self.case, self.plan) = (case, case.plan());
        if case.is_legal() { Ok(()) } else { Err(Failure::Illegal(case.violations().collect()).into()) }
    }
}
