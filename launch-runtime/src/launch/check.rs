//! The first step: checks a launch against its targets, its device and its kernel, and chooses what is `auto`.
//! It touches no stream and no buffer, and sets no attribute.

use std::cell::RefMut;

use launch_analysis::values::Field;
use launch_core::__private::{
    ArgumentCheck, Bounds, Case, Choice, Extent, KernelFacts, LaunchUsage, Parameter, Request, Role, Rows,
    attribute_violation, for_safety, item_violations,
};
use launch_core::{Checks, Gpu, Rule, Violation};
use smallvec::SmallVec;

use super::Attempt;
use super::residency::needs_residency;
use super::route::{Route, Waiter};
use crate::args::erased::Arg;
use crate::args::structs::{items, parameters};
use crate::driver::attribute::SharedAttributes;
use crate::driver::code::Code;
use crate::driver::config::Dispatch;
use crate::error::failure::{Failure, Outcome};
use crate::kernel::loaded::shared_by_mode;
use crate::kernel::passed::{Criteria, LegalShape, Passed};

/// A launch that has passed the checks.
pub(super) struct Checked<'a> {
    pub(super) shape: LegalShape,
    pub(super) route: Route<'a>,
    pub(super) waiter: Waiter,
    /// The checks that have run.
    pub(super) ran: Checks,
}

/// What a kernel expects of a launch. `roles` and `usage` are empty unless the strict checks are on.
struct Expected<'k> {
    parameters: Option<&'k [Parameter]>,
    roles: &'k [Role],
    usage: Option<LaunchUsage>,
}

impl<'a> Attempt<'a> {
    /// Runs every check, but for those that a like launch has just passed. Until
    /// the kernel `has_opted_in`, arithmetic stands in for what the driver cannot yet answer.
    #[inline(always)]
    pub(super) fn check(&self, has_opted_in: bool) -> Outcome<Checked<'a>> {
        let (Self { driver, site, kernel, .. }, route) = (*self, Route::of(self.site));
        let stream = match route {
            Ok(route) if needs_residency(&site.request) => route.id(),
            _ => 0,
        };
        let passed = self.passed();
        let has_known_arguments = passed.has_arguments(site.args);
        let known_shape = if site.extras.is_none() { passed.shape_of(&site.request, stream) } else { None };
        // The checks may call the program's closure, which may launch this kernel.
        drop(passed);
        let mut mistakes = if has_known_arguments { Vec::new() } else { self.check_arguments() };
        if let Some(extras) = site.extras {
            mistakes.extend(extras.attributes.iter().filter_map(|attribute| attribute_violation(attribute.id)));
        }
        let shape = match known_shape {
            Some(shape) if mistakes.is_empty() => shape,
            _ => self.check_shape(mistakes, stream, has_opted_in)?,
        };
        let route = route?;
        route.check_kernel(driver, site, &kernel.context)?;
        let waiter = if shape.is_empty() { Waiter::Nobody } else { route.check_buffers(driver, site.args)? };
        let is_final = !shape.is_provisional || !matches!(site.request.grid, Choice::Auto);
        let mut ran = if is_final && !shape.is_empty() { self.run_engines(route, &shape)? } else { Checks::NONE };
        if self.selection.due.contains(Checks::STRICT) && self.has_signature() {
            ran |= Checks::STRICT;
        }
        Ok(Checked { shape, route, waiter, ran })
    }

    /// Runs each check that is due and follows the kernel's code, on a launch that has passed all others. Returns those
    /// that could run.
    ///
    /// A new check's engine is called here. It leaves out each rule that
    /// `selection.allowed` lifts, and hands its findings to [`Self::warn`] unless the selection `enforces` it.
    #[inline]
    fn run_engines(&self, route: Route<'_>, shape: &LegalShape) -> Outcome<Checks> {
        let (due, mut ran) = (self.selection.due, Checks::NONE);
        if due.contains(Checks::DRY_RUN) && self.dry_run(route, shape)? {
            ran |= Checks::DRY_RUN;
        }
        if due.contains(Checks::THREADS) && self.threads(route, shape)? {
            ran |= Checks::THREADS;
        }
        Ok(ran)
    }

    /// Whether the strict checks have the kernel's signature to go by.
    fn has_signature(&self) -> bool {
        let callee = self.site.callee;
        callee.declaration.is_some_and(|declaration| declaration.builds[0].launch_usage.is_some())
            || self.kernel.strict(self.driver, callee.function).is_some_and(|strict| strict.is_decoded)
    }

    /// What has lately passed for this kernel. It starts anew if this launch has other criteria.
    #[inline(always)]
    fn passed(&self) -> RefMut<'a, Passed> {
        let Self { site, kernel, .. } = *self;
        let (is_typed, is_strict) = (site.callee.declaration.is_some(), self.selection.enforces(Checks::STRICT));
        let allowed_rules = self.selection.allowed.rule_bits();
        let (criteria, mut passed) = (
            Criteria { targets: Rows::of_targets(site.targets), is_typed, is_strict, allowed_rules },
            kernel.passed.borrow_mut(),
        );
        if passed.criteria != criteria {
            passed.restart(criteria, kernel.bounds_with(site.targets, site.callee.declaration));
        }
        passed
    }

    /// The mistakes in the arguments that refuse the launch.
    fn check_arguments(&self) -> Vec<Violation> {
        let mut mistakes = self.argument_violations();
        if mistakes.is_empty() {
            self.passed().add_arguments(self.site.args);
        } else if self.selection.warns {
            self.warn_of_wider_integers(&mut mistakes);
        }
        mistakes
    }

    pub(super) fn argument_violations(&self) -> Vec<Violation> {
        let (site, expected) = (self.site, self.expected());
        let given: SmallVec<[_; 32]> = parameters(site.args).iter().map(Arg::argument).collect();
        let bounds = site.targets.map(|targets| Bounds::of_targets(Some(targets)));
        let mut violations: Vec<_> = ArgumentCheck::new(&given, expected.parameters, bounds)
            .strict(expected.roles, self.selection.allowed)
            .collect();
        if violations.is_empty() && given.len() < site.args.len() && self.selection.enforces(Checks::STRICT) {
            let signature = self.kernel.strict(self.driver, site.callee.function).map(|strict| &strict.signature);
            for (item, signature) in items(site.args).filter_map(|item| Some((item, signature?))) {
                let role = signature.role_at(Field { parameter: item.index.argument, offset: item.offset as u32 });
                violations.extend(item_violations(item.index, item.arg.argument(), role, self.selection.allowed));
            }
        }
        violations.into_iter().map(|found| for_safety(found, site.callee.is_safe)).collect()
    }

    /// Checks the shape, and reports the `mistakes` of the arguments after its own.
    fn check_shape(&self, mistakes: Vec<Violation>, stream: usize, has_opted_in: bool) -> Outcome<LegalShape> {
        let Self { driver, site, kernel, .. } = *self;
        let (function, needs_residency) = (site.callee.function, needs_residency(&site.request));
        let green = if needs_residency { self.green_gpu()? } else { None };
        let gpu = green.as_ref().unwrap_or(&kernel.gpu);
        let portable = gpu.limits.max_portable_cluster;

        let mut case = self.case(gpu);
        if let Some(blocks) = case.cluster_to_confirm(if has_opted_in { u32::MAX } else { portable })
            && let Some(limit) = kernel.hidden_cluster_limit(driver, function, blocks)?
        {
            case = case.with_cluster(limit);
        }
        let mut plan = case.plan();
        if !case.allows(&plan) || !mistakes.is_empty() {
            return Err(Failure::Illegal(case.violations().chain(mistakes).collect()).into());
        }

        let needs_residency = needs_residency && !plan.is_empty;
        let like_carveout = if needs_residency { case.shared_like_carveout(gpu, &plan) } else { None };
        let allowed_shared = like_carveout.unwrap_or(plan.shared as u32);
        let has_large_cluster =
            !plan.is_empty && plan.cluster.is_some_and(|size| size.volume() > portable.max(1).into());
        let is_provisional =
            !has_opted_in && (has_large_cluster || (needs_residency && allowed_shared > kernel.shared_without_opt_in));
        if needs_residency {
            case = match is_provisional {
                true => case.with_resident_on(std::slice::from_ref(gpu)),
                false => case.with_resident(self.resident_blocks(&case, &plan, allowed_shared)?),
            };
            plan = case.plan();
            Failure::unless_legal(case.violations())?;
        }

        // A legal size fits the driver's types, so only a broken driver's limits give this error.
        let (Some(shape), Some(unit)) = (plan.shape(), plan.unit.dim3()) else {
            return Err(Code::INVALID_VALUE.into());
        };
        // Before sm_90, a GPU runs one kernel after the other, which gives the same results.
        let dependent = site.request.dependent && gpu.capability.major >= 9;
        let dispatch =
            Dispatch { shape, cluster: self.cluster(&plan), cooperative: site.request.cooperative, dependent };
        let legal = LegalShape { dispatch, unit, allowed_shared, has_large_cluster, is_provisional };
        if site.extras.is_none() && !is_provisional && !plan.is_empty {
            self.passed().add_shape(&case, &plan, legal, stream);
        }
        Ok(legal)
    }

    /// The parameters come from the best source there is. `kernels!` tells their names and kinds, the PTX their kinds,
    /// and the driver only their sizes.
    fn expected(&self) -> Expected<'a> {
        let Self { driver, site, kernel, .. } = *self;
        let (declaration, by_driver) = (site.callee.declaration, kernel.parameters.as_deref());
        let declared = declaration.and_then(|declaration| match declaration.parameters {
            [only] => Some(*only),
            each => each.get(KernelFacts::pick(declaration.builds, kernel.gpu.capability)?).copied(),
        });
        let lenient = Expected { parameters: declared.or(by_driver), roles: &[], usage: None };
        let checks_kinds = !self.selection.allowed.lifts(Checks::STRICT, Rule::ArgumentType);
        match declaration {
            _ if !self.selection.enforces(Checks::STRICT) => lenient,
            Some(declaration) if declaration.builds[0].launch_usage.is_some() => {
                Expected { roles: declaration.roles, usage: declaration.builds[0].launch_usage, ..lenient }
            }
            _ => kernel.strict(driver, site.callee.function).map_or(lenient, |strict| Expected {
                parameters: declared.or(strict.parameters.as_deref().filter(|_| checks_kinds)).or(by_driver),
                roles: &strict.signature.roles,
                usage: Some(strict.signature.launch_usage),
            }),
        }
    }

    /// The launch's shape with its block chosen, and the limits that it must keep to on `gpu`.
    pub(super) fn case(&self, gpu: &Gpu) -> Case {
        let Self { driver, site, kernel, .. } = *self;
        let (bounds, launch_usage) = (self.passed().bounds, self.expected().usage);
        let (mut facts, extras) = (KernelFacts { launch_usage, ..kernel.facts }, site.extras());
        let SharedAttributes { carveout, mode } = SharedAttributes::among(extras.attributes);
        if let Some(mode) = mode {
            facts.shared_by_mode = shared_by_mode(driver, mode, kernel.context.device, gpu);
        }
        let request = Request { checks: self.selection.for_request(), ..site.request };
        let (mut case, gpus) = (Case::new(request, bounds, facts), std::slice::from_ref(gpu));
        if let Some(percent) = carveout {
            case = case.with_carveout(percent);
        }
        if let Some(block) = extras.block {
            case = case.with_block(Extent::of(block), extras.shared);
        } else if matches!((site.request.block, extras.shared), (Choice::Auto, _) | (_, Some(_))) {
            case = case.with_auto_block(gpus, extras.shared);
        }
        if needs_residency(&site.request) {
            case = case.with_sms_of(gpus);
        }
        case
    }
}
