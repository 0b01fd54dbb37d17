//! Applies the rules to a whole launch, in an order that gives one finding for one mistake.

use super::rule::Finding;
use super::{shape as rules, strict};
use crate::gpu::carveout;
use crate::gpu::device::Gpu;
use crate::gpu::occupancy::{Occupancy, Usage, occupancy, saturate_u32};
use crate::model::bounds::{Bound, Bounds};
use crate::model::checks::Checks;
use crate::model::kernel::KernelFacts;
use crate::model::key::Key;
use crate::model::plan::{AutoSizes, Plan};
use crate::model::request::{Choice, Request};
use crate::model::targets::Targets;
use crate::size::extent::Extent;
use crate::size::number::{max, min, round_down, saturate};
use crate::size::shape::Axis;

/// A launch and everything that it is checked against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    /// What the program asked for.
    pub request: Request,
    pub(crate) bounds: Bounds,
    pub(crate) kernel: KernelFacts,
    pub(crate) chosen: AutoSizes,
    /// How many of these blocks the GPU holds at once, if that has been computed or asked of the driver.
    pub(crate) resident: Option<Bound>,
    /// The SMs that the launch can use, if they are known. At least one legal block fits on each.
    pub(crate) sms: Option<Bound>,
    /// The percentage of an SM's shared memory that the launch's attributes prefer.
    pub(crate) carveout: Option<u8>,
    /// Whether the shape goes into a `LaunchConfig`, for cudarc to launch.
    pub(crate) is_config: bool,
}

impl Case {
    /// A launch by `launch!`.
    #[inline]
    pub const fn new(request: Request, bounds: Bounds, kernel: KernelFacts) -> Self {
        let bounds = bounds.within(&kernel);
        Self {
            request,
            bounds,
            kernel,
            chosen: AutoSizes::NONE,
            resident: None,
            sms: None,
            carveout: None,
            is_config: false,
        }
    }

    /// A shape for `launch_config!`.
    #[inline]
    pub const fn config(request: Request, targets: Option<&Targets>) -> Self {
        Self {
            is_config: true,
            ..Self::new(request, Bounds::of_targets(targets).without_opt_in(), KernelFacts::UNKNOWN)
        }
    }

    /// The same case, with clusters limited to `bound` too.
    pub const fn with_cluster(self, bound: Bound) -> Self {
        Self { bounds: self.bounds.with_cluster(bound), ..self }
    }

    /// For a launch that prefers `percent` of an SM's shared memory, so that fewer of its blocks may be resident.
    pub const fn with_carveout(self, percent: u8) -> Self {
        Self { carveout: Some(percent), ..self }
    }

    /// The cluster size, in blocks, to ask the driver about. It is the launch's own, cut to `most` and to the known
    /// limit, since a fix would offer no larger one.
    #[inline]
    pub const fn cluster_to_confirm(&self, most: u32) -> Option<u32> {
        let Some(cluster) = self.request.cluster_of(&self.kernel) else { return None };
        let asked = saturate(cluster.without_zeros_on(&Axis::ALL).volume());
        Some(saturate_u32(min(min(asked, most as u64), self.bounds.cluster.limit as u64)))
    }

    /// How many of its blocks the GPU holds at once, if that is known.
    pub const fn resident(&self) -> Option<Bound> {
        self.resident
    }

    /// The SMs that the launch can use, if they are known.
    pub const fn sms(&self) -> Option<u32> {
        match self.sms {
            Some(sms) => Some(sms.limit),
            None => None,
        }
    }

    /// The shape that the request stands for.
    pub const fn plan(&self) -> Plan {
        Plan::of(&self.request, &self.kernel, &self.chosen)
    }

    /// The occupancy of `gpu` with blocks of `threads`.
    pub const fn occupancy(&self, gpu: &Gpu, threads: u128) -> Occupancy {
        let shared = saturate_u32(self.request.shared_bytes()).saturating_add(self.kernel.static_shared);
        let usage = Usage::threads(saturate_u32(saturate(threads))).registers(self.kernel.registers).shared(shared);
        let mut limits = gpu.limits;
        if let Some(percent) = self.carveout {
            limits.shared_per_sm = carveout::shared_per_sm(gpu, percent, shared);
        }
        if let Some(most) = self.kernel.shared_by_mode
            && most > limits.shared_per_block_optin
        {
            (limits.shared_per_block_optin, limits.shared_per_sm) =
                (most, most.saturating_add(limits.shared_reserved_per_block));
        }
        occupancy(&limits, usage)
    }

    /// Whether no rule is broken by what is known.
    pub const fn is_legal(&self) -> bool {
        self.allows(&self.plan())
    }

    /// The dynamic shared memory to give the driver's query for resident clusters, which ignores a launch's carveout.
    /// Without a carveout, this amount leaves room for as many blocks on an SM as `plan` has with it.
    pub const fn shared_like_carveout(&self, gpu: &Gpu, plan: &Plan) -> Option<u32> {
        let (Some(_), Some(_), limits) = (self.carveout, &plan.cluster, &gpu.limits) else { return None };
        let blocks = max(self.occupancy(gpu, plan.block.volume()).blocks_per_sm as u64, 1);
        let each = round_down(limits.shared_per_sm as u64 / blocks, limits.shared_allocation_unit as u64);
        let dynamic = each.saturating_sub(limits.shared_reserved_per_block as u64 + self.kernel.static_shared as u64);
        Some(saturate_u32(max(dynamic, plan.shared)))
    }

    /// [`Self::is_legal`], for a caller that already has the case's `plan`.
    pub const fn allows(&self, plan: &Plan) -> bool {
        self.finding_in(plan, 0).is_none()
    }

    /// The finding for the `position`th independent mistake, counting from 0.
    ///
    /// Rules that cannot apply are skipped, since const evaluation runs this for each call site.
    pub(crate) const fn finding(&self, position: usize) -> Option<Finding> {
        self.finding_in(&self.plan(), position)
    }

    const fn finding_in(&self, plan: &Plan, position: usize) -> Option<Finding> {
        let (request, mut found) = (&self.request, Findings::keeping(position));
        if self.bounds.cannot_run.is_some() {
            found.add(rules::runs_ptx(&self.kernel, &self.bounds));
        }
        self.check_number(Key::Grid, &mut found);
        self.check_number(Key::Elements, &mut found);
        let block_is_legal = self.check_block(plan, &mut found);
        let cluster_is_legal =
            (plan.cluster.is_none() && !self.kernel.needs_cluster) || self.check_cluster(plan, &mut found);
        // Skip the grid if the launch is empty, or if the grid was derived from an illegal block, which is reported
        // already.
        let should_check_grid = !plan.is_empty && (block_is_legal || matches!(request.grid, Choice::Sized(_)));
        if should_check_grid && !matches!(plan.grid.known, [false, false, false]) {
            self.check_grid(plan, block_is_legal, cluster_is_legal, &mut found);
        }
        if self.is_config {
            found.add(rules::not_empty(request));
        }
        self.check_number(Key::Shared, &mut found);
        if found.add(rules::static_shared(&self.kernel, &self.bounds)) {
            found.add(rules::shared(plan.shared, self.kernel.static_shared, &self.bounds));
        }
        if let (Some(launch_usage), false) = (&self.kernel.launch_usage, plan.is_empty) {
            if found.len == 0 {
                found.add(self.unless_allowed(strict::unused_axis(plan, &self.kernel, launch_usage)));
            }
            found.add(self.unless_allowed(strict::missing_shared(request, launch_usage)));
            found.add(self.unless_allowed(strict::missing_wait(request, launch_usage)));
        }
        if request.cooperative && found.add(rules::cooperative_supported(request, &self.bounds)) && found.len == 0 {
            found.add(rules::cooperative_fits(plan, self.resident));
        }
        found.kept
    }

    /// The `outcome` of a strict rule, unless the launch allows that rule.
    const fn unless_allowed(&self, outcome: Option<Finding>) -> Option<Finding> {
        match &outcome {
            Some(finding) if self.request.checks.allowed.lifts(Checks::STRICT, finding.rule) => None,
            _ => outcome,
        }
    }

    #[inline(always)]
    const fn check_number(&self, key: Key, found: &mut Findings) {
        if let Some(Extent { out_of_range: Some(out_of_range), .. }) = self.request.size(key) {
            found.add(Some(rules::unrepresentable(out_of_range, &self.request, &self.bounds, key)));
        }
    }

    const fn check_grid(&self, plan: &Plan, block_is_legal: bool, cluster_is_legal: bool, found: &mut Findings) {
        // Coverage is reported for one axis only, since its message shows all three.
        let (mut may_fall_short, mut next) = (block_is_legal && self.request.elements.is_some(), 0);
        while next < 3 {
            let axis = Axis::ALL[next];
            if found.add(rules::grid_axis(&plan.grid, &self.bounds, axis)) {
                may_fall_short = may_fall_short && found.add(rules::coverage(&self.request, plan, axis));
                if cluster_is_legal && plan.cluster.is_some() {
                    found.add(rules::cluster_divides(&plan.grid, &self.request.grid_step(&self.kernel), axis));
                }
            }
            next += 1;
        }
    }

    pub(crate) const fn check_block(&self, plan: &Plan, found: &mut Findings) -> bool {
        let before = found.len;
        self.check_number(Key::Block, found);
        // With no work, a block such as `n.min(256)` is zero too. The launch is skipped, so that is no error.
        let plan = if plan.is_empty { &Plan { block: plan.block.without_zeros_on(&Axis::ALL), ..*plan } } else { plan };
        let axes_are_legal = found.add(rules::required_block(plan, &self.kernel))
            && found.add(rules::block_axis(&plan.block, &self.bounds, Axis::X))
                & found.add(rules::block_axis(&plan.block, &self.bounds, Axis::Y))
                & found.add(rules::block_axis(&plan.block, &self.bounds, Axis::Z));
        if found.add(rules::registers_per_thread(&self.kernel, &self.bounds)) && axes_are_legal {
            found.add(rules::block_threads(&plan.block, &self.bounds));
        }
        found.len == before
    }

    const fn check_cluster(&self, plan: &Plan, found: &mut Findings) -> bool {
        let before = found.len;
        self.check_number(Key::Cluster, found);
        if found.add(rules::required_cluster(plan, &self.kernel))
            && let Some(cluster) = &plan.cluster
        {
            found.add(rules::nonzero(Key::Cluster, cluster, Axis::X));
            found.add(rules::nonzero(Key::Cluster, cluster, Axis::Y));
            found.add(rules::nonzero(Key::Cluster, cluster, Axis::Z));
            // If the GPU cannot run the kernel at all, that is reported, and the kernel's own cluster is not reported
            // too.
            if self.request.cluster.is_some() || self.bounds.cannot_run.is_none() {
                found.add(rules::cluster_size(&self.request, cluster, &self.bounds));
            }
        }
        found.len == before
    }
}

/// Counts the findings of a case, and keeps only the one at a given position. Const evaluation has no `Vec`, and this
/// way checking a legal launch writes almost nothing.
pub(crate) struct Findings {
    /// The position of the one to keep.
    wanted: usize,
    kept: Option<Finding>,
    len: usize,
}

impl Findings {
    pub(crate) const fn keeping(wanted: usize) -> Self {
        Self { wanted, kept: None, len: 0 }
    }

    /// Records the outcome of a rule, and returns whether the rule held.
    #[inline(always)]
    const fn add(&mut self, outcome: Option<Finding>) -> bool {
        let Some(_) = outcome else { return true };
        if self.len == self.wanted {
            self.kept = outcome;
        }
        self.len += 1;
        false
    }
}
