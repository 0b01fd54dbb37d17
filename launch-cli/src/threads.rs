//! The check `threads`, and the block to offer if the dry run refuses the recommended one.

use std::rc::Rc;

use launch_core::__private::{Allowed, Case, Choice, Extent, Request, Shape, with_passing_block};
use launch_core::{Dim3, Violation};
use launch_dry_run::{Launch, Threads, Verdict};

use crate::analysis::Analysis;
use crate::arguments::ParsedArgument;
use crate::dry_run::{DryRun, follow};
use crate::kernel::Build;

/// The outcome of `--checks threads`.
pub(crate) enum Comparison {
    Made {
        verdict: Verdict,
        violations: Vec<Violation>,
    },
    /// The threads were not compared, for this reason.
    Skipped(String),
}

/// A launch whose shape and arguments are legal, and the way to check another shape of it.
pub(crate) struct Subject<'a> {
    pub(crate) case: &'a Case,
    pub(crate) arguments: &'a [ParsedArgument],
    /// Gives the case of other keys, on all the GPUs.
    pub(crate) settle: &'a dyn Fn(Request) -> Case,
}

impl Subject<'_> {
    fn with_engine<R>(&self, build: &Build, work: impl FnOnce(&Threads, &Launch<'_>) -> R) -> Result<R, String> {
        let Self { case, arguments, .. } = self;
        follow(build, &case.request, &case.plan(), arguments, |code, launch| work(&Threads::new(code), launch))
    }

    /// The single rules that are allowed. A shape is offered only if it passes the checks that are not due, too.
    fn allowed_rules(&self) -> Allowed {
        Allowed::of_rule_bits(self.case.request.checks.allowed().rule_bits())
    }

    /// The shape of the launch with another `block`, and perhaps another `grid`, if that is legal.
    fn reshaped(&self, block: Dim3, grid: Option<Dim3>) -> Option<Shape> {
        let request = self.case.request;
        let grid = grid.map_or(request.grid, |grid| Choice::Sized(Extent::of(grid)));
        let case = (self.settle)(Request { block: Choice::Sized(Extent::of(block)), grid, ..request });
        // The engine counts blocks, and the grid of some kernels counts clusters.
        case.plan().shape().filter(|_| case.is_legal() && case.plan().unit.volume() == 1)
    }

    fn compare(&self, build: &Build) -> Comparison {
        let made = self.with_engine(build, |threads, launch| {
            let (allowed, reshape) = (self.allowed_rules(), |block, grid| self.reshaped(block, grid));
            let verdict = threads.run(launch, allowed);
            let each = verdict.findings.iter().map(|finding| threads.violation(launch, finding, allowed, &reshape));
            Comparison::Made { violations: each.collect(), verdict }
        });
        made.unwrap_or_else(Comparison::Skipped)
    }
}

impl Comparison {
    fn violations(&self) -> &[Violation] {
        if let Self::Made { violations, .. } = self { violations } else { &[] }
    }

    /// A sentence for each thing that could not be followed.
    pub(crate) fn gaps(&self) -> Vec<String> {
        match self {
            Self::Made { verdict, .. } => {
                verdict.gaps.iter().map(|gap| format!("the check `threads` could not follow {gap}")).collect()
            }
            Self::Skipped(reason) => vec![format!("threads were not compared, since {reason}")],
        }
    }
}

impl Analysis {
    /// Compares the threads of each build of the kernel that runs on a GPU where the launch is otherwise legal. The
    /// report shows the first build that has a finding.
    pub(crate) fn compare_threads(&mut self, subject: &Subject<'_>) {
        let mut made = Vec::<(Rc<Build>, Comparison)>::new();
        for on in self.gpus.iter_mut().filter(|on| on.violations.is_empty()) {
            let Some(build) = &on.build else { continue };
            let at = made.iter().position(|(other, _)| Rc::ptr_eq(build, other)).unwrap_or_else(|| {
                made.push((Rc::clone(build), subject.compare(build)));
                made.len() - 1
            });
            on.violations.extend(made[at].1.violations());
        }
        let kept = made.into_iter().map(|(_, made)| made).min_by_key(|made| made.violations().is_empty());
        let comparison = kept.unwrap_or_else(|| Comparison::Skipped("the launch is illegal without that".into()));
        self.violations.extend(comparison.violations());
        self.assumptions.extend(comparison.gaps());
        self.threads = Some(comparison);
    }

    /// If the dry run has refused the recommended block, adds a block that passes to its help.
    pub(crate) fn offer_block_for_auto(&mut self, subject: &Subject<'_>) {
        let refusal = self.dry_run.as_ref().and_then(DryRun::violation).filter(|_| self.block_is_recommended);
        let Some(refusal) = refusal else { return };
        let build = self.gpus.iter().find(|on| on.violations.contains(&refusal)).and_then(|on| on.build.as_deref());
        let search = |threads: &Threads, launch: &Launch<'_>| {
            threads.passing_block(launch, subject.allowed_rules(), &|block, grid| subject.reshaped(block, grid))
        };
        if let Some(Ok(Some(block))) = build.map(|build| subject.with_engine(build, search)) {
            let all = self.gpus.iter_mut().flat_map(|on| &mut on.violations).chain(&mut self.violations);
            all.filter(|found| **found == refusal).for_each(|found| *found = with_passing_block(refusal, block));
        }
    }
}
