//! Applies the rules to a whole launch, in an order that gives one finding for one mistake.

use super::rule::Finding;
use super::{shape as rules, strict};
use crate::gpu::carveout;
use crate::gpu::device::Gpu;
use crate::gpu::occupancy::{Occupancy, Usage, amount, occupancy};
use crate::model::bounds::{Bound, Bounds};
use crate::model::kernel::KernelFacts;
use crate::model::key::Key;
use crate::model::plan::{Chosen, Plan};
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
    pub(crate) chosen: Chosen,
    /// How many of these blocks the GPU holds at once, if that has been asked.
    pub(crate) resident: Option<Bound>,
    /// The SMs that the launch can use, if they are known: each holds at least one legal block.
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
            chosen: Chosen::NONE,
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

    /// With clusters no larger than `bound`.
    pub const fn with_cluster(self, bound: Bound) -> Self {
        Self { bounds: self.bounds.with_cluster(bound), ..self }
    }

    /// For a launch that prefers `percent` of an SM's shared memory, so that fewer of its blocks may be resident.
    pub const fn with_carveout(self, percent: u8) -> Self {
        Self { carveout: Some(percent), ..self }
    }

    /// The blocks of the cluster to ask the driver about, up to `most`: those of the launch's, or of the
    /// largest that a fix could offer in its place.
    #[inline]
    pub const fn cluster_to_confirm(&self, most: u32) -> Option<u32> {
        let Some(cluster) = self.request.cluster_of(&self.kernel) else { return None };
        let asked = saturate(cluster.without_zeros_on(&Axis::ALL).volume());
        Some(amount(min(min(asked, most as u64), self.bounds.cluster.limit as u64)))
    }

    /// How many of its blocks the GPU holds at once, if that has been asked.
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
        let shared = amount(self.request.shared_bytes()).saturating_add(self.kernel.static_shared);
        let usage = Usage::threads(amount(saturate(threads))).registers(self.kernel.registers).shared(shared);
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

    /// Under a carveout, the dynamic shared memory that would leave an SM of `gpu` as few blocks of `plan` with no
    /// carveout. The driver's query for clusters ignores a launch's carveout, and is asked about this amount instead.
    pub const fn shared_like_carveout(&self, gpu: &Gpu, plan: &Plan) -> Option<u32> {
        let (Some(_), Some(_), limits) = (self.carveout, &plan.cluster, &gpu.limits) else { return None };
        let blocks = max(self.occupancy(gpu, plan.block.volume()).blocks_per_sm as u64, 1);
        let each = round_down(limits.shared_per_sm as u64 / blocks, limits.shared_allocation_unit as u64);
        let dynamic = each.saturating_sub(limits.shared_reserved_per_block as u64 + self.kernel.static_shared as u64);
        Some(amount(max(dynamic, plan.shared)))
    }

    /// [`Self::is_legal`], for a caller that already has the case's `plan`.
    pub const fn allows(&self, plan: &Plan) -> bool {
        self.finding_in(plan, 0).is_none()
    }

    /// The independent mistake at this position. Rules that cannot apply are skipped, since const
    /// evaluation runs this for each call site.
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
        // An empty launch has no grid, and a grid derived from a wrong block says nothing new.
        let is_sound = !plan.is_empty && (block_is_legal || matches!(request.grid, Choice::Sized(_)));
        if is_sound && !matches!(plan.grid.known, [false, false, false]) {
            self.check_grid(plan, block_is_legal, cluster_is_legal, &mut found);
        }
        if self.is_config {
            found.add(rules::not_empty(request));
        }
        self.check_number(Key::Shared, &mut found);
        if found.add(rules::static_shared(&self.kernel, &self.bounds)) {
            found.add(rules::shared(plan.shared, self.kernel.static_shared, &self.bounds));
        }
        if let (Some(launch_usage), true) = (&self.kernel.launch_usage, request.is_strict(true) && !plan.is_empty) {
            if found.len == 0 {
                found.add(strict::unused_axis(plan, &self.kernel, launch_usage));
            }
            found.add(strict::missing_shared(request, launch_usage));
            found.add(strict::missing_wait(request, launch_usage));
        }
        if request.cooperative && found.add(rules::cooperative_supported(request, &self.bounds)) && found.len == 0 {
            found.add(rules::cooperative_fits(plan, self.resident));
        }
        found.kept
    }

    #[inline(always)]
    const fn check_number(&self, key: Key, found: &mut Findings) {
        if let Some(Extent { unfit: Some(unfit), .. }) = self.request.size(key) {
            found.add(Some(rules::unrepresentable(unfit, &self.request, &self.bounds, key)));
        }
    }

    const fn check_grid(&self, plan: &Plan, block_is_legal: bool, cluster_is_legal: bool, found: &mut Findings) {
        // The message for one short axis shows them all.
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
        // A block such as `n.min(256)` is as empty as the launch, which is skipped.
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
            // A GPU that cannot run the kernel is blamed once, not again for the kernel's cluster.
            if self.request.cluster.is_some() || self.bounds.cannot_run.is_none() {
                found.add(rules::cluster_size(&self.request, cluster, &self.bounds));
            }
        }
        found.len == before
    }
}

/// Counts the findings of a case, and keeps one of them. A legal launch so writes next to nothing.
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

    /// Notes the outcome of a rule, and tells whether it held.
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
