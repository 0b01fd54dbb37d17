//! Applies the rules to a whole launch, in an order that gives one finding for one mistake.

use crate::bounds::{Bound, Bounds};
use crate::kernel::Kernel;
use crate::number::saturate;
use crate::occupancy::amount;
use crate::plan::Plan;
use crate::request::{Choice, Extent, Key, Request};
use crate::violation::{Evidence, Finding};
use crate::{Axis, Gpu, Occupancy, Targets, Usage, Violation, occupancy, rules};

/// A launch and everything that it is judged against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    /// What the program asked for.
    pub request: Request,
    pub(crate) bounds: Bounds,
    pub(crate) kernel: Kernel,
    /// How large a grid of this block the GPU holds at once, if that has been asked.
    pub(crate) resident: Option<Bound>,
    /// Whether the shape goes into a `LaunchConfig`, for cudarc to launch.
    pub(crate) is_config: bool,
}

impl Case {
    /// A launch by `launch!`.
    pub const fn new(request: Request, bounds: Bounds, kernel: Kernel) -> Self {
        Self { request, bounds: bounds.within(&kernel), kernel, resident: None, is_config: false }
    }

    /// A shape for `launch_config!`.
    pub const fn config(request: Request, targets: Option<&Targets>) -> Self {
        let bounds = Bounds::of_targets(targets).without_opt_in();
        Self { request, bounds, kernel: Kernel::UNKNOWN, resident: None, is_config: true }
    }

    /// With clusters no larger than `bound`.
    pub const fn with_cluster(self, bound: Bound) -> Self {
        Self { bounds: self.bounds.with_cluster(bound), ..self }
    }

    /// The shape that the request stands for.
    pub const fn plan(&self) -> Plan {
        Plan::of(&self.request, &self.kernel)
    }

    /// The occupancy of `gpu` with blocks of `threads`.
    pub const fn occupancy(&self, gpu: &Gpu, threads: u128) -> Occupancy {
        let shared = amount(self.request.shared_bytes()).saturating_add(self.kernel.static_shared);
        let usage = Usage::threads(amount(saturate(threads))).registers(self.kernel.registers).shared(shared);
        occupancy(&gpu.limits, usage)
    }

    /// Whether no rule is broken by what is known.
    pub const fn is_legal(&self) -> bool {
        self.findings().len == 0
    }

    /// Each independent mistake.
    pub const fn violations(&self) -> Violations<'_> {
        Violations { case: self, findings: self.findings(), next: 0 }
    }

    /// Rules that cannot apply are skipped, since const evaluation runs this for each call site.
    pub(crate) const fn findings(&self) -> Findings {
        let (request, plan, mut found) = (&self.request, self.plan(), Findings::NONE);
        if self.bounds.cannot_run.is_some() {
            found.add(rules::runs_ptx(&self.kernel, &self.bounds));
        }
        self.judge_number(Key::Grid, &mut found);
        self.judge_number(Key::Elements, &mut found);
        let block_is_legal = self.judge_block(&plan, &mut found);
        let cluster_is_legal =
            (plan.cluster.is_none() && !self.kernel.needs_cluster) || self.judge_cluster(&plan, &mut found);
        // A grid derived from a wrong block says nothing new.
        let is_sound = !matches!(request.grid, Choice::Omitted) || (block_is_legal && !plan.is_empty);
        if is_sound && !matches!(plan.grid.known, [false, false, false]) {
            self.judge_grid(&plan, block_is_legal, cluster_is_legal, &mut found);
        }
        if self.is_config {
            found.add(rules::not_empty(request));
        }
        self.judge_number(Key::Shared, &mut found);
        found.add(rules::shared(plan.shared, self.kernel.static_shared, &self.bounds));
        if request.cooperative && found.add(rules::cooperative_supported(request, &self.bounds)) && found.len == 0 {
            found.add(rules::cooperative_fits(&plan, self.resident));
        }
        found
    }

    const fn judge_number(&self, key: Key, found: &mut Findings) {
        if let Some(Extent { unfit: Some(unfit), .. }) = self.request.size(key) {
            found.add(Some(rules::unrepresentable(unfit, &self.request, &self.bounds, key)));
        }
    }

    const fn judge_grid(&self, plan: &Plan, block_is_legal: bool, cluster_is_legal: bool, found: &mut Findings) {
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

    pub(crate) const fn judge_block(&self, plan: &Plan, found: &mut Findings) -> bool {
        let before = found.len;
        self.judge_number(Key::Block, found);
        let axes_are_legal = found.add(rules::required_block(plan, &self.kernel))
            && found.add(rules::block_axis(&plan.block, &self.bounds, Axis::X))
                & found.add(rules::block_axis(&plan.block, &self.bounds, Axis::Y))
                & found.add(rules::block_axis(&plan.block, &self.bounds, Axis::Z));
        if found.add(rules::registers_per_thread(&self.kernel, &self.bounds)) && axes_are_legal {
            found.add(rules::block_threads(&plan.block, &self.bounds));
        }
        found.len == before
    }

    const fn judge_cluster(&self, plan: &Plan, found: &mut Findings) -> bool {
        let before = found.len;
        self.judge_number(Key::Cluster, found);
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

/// Room for a finding from every call of a rule above.
const MOST_FINDINGS: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Findings {
    pub(crate) list: [Option<Finding>; MOST_FINDINGS],
    pub(crate) len: usize,
}

impl Findings {
    pub(crate) const NONE: Self = Self { list: [None; MOST_FINDINGS], len: 0 };

    /// Notes the outcome of a rule, and tells whether it held.
    #[inline(always)]
    const fn add(&mut self, outcome: Option<Finding>) -> bool {
        let Some(_) = outcome else { return true };
        self.list[self.len] = outcome;
        self.len += 1;
        false
    }
}

/// The violations of a [`Case`].
#[derive(Debug)]
pub struct Violations<'a> {
    case: &'a Case,
    findings: Findings,
    next: usize,
}

impl Violations<'_> {
    /// [`Iterator::next`], for const evaluation.
    pub const fn pop(&mut self) -> Option<Violation> {
        let Some(finding) = self.findings.list[self.next] else { return None };
        self.next += 1;
        Some(Violation { finding, evidence: Evidence::Shape(*self.case) })
    }
}

impl Iterator for Violations<'_> {
    type Item = Violation;

    fn next(&mut self) -> Option<Violation> {
        self.pop()
    }
}
