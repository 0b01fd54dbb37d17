//! The check `threads`, and the other two uses of its engine: the help for a refused `auto`, and `tune`.

use std::cell::OnceCell;
use std::panic::Location;
use std::rc::Rc;

use launch_core::__private::{Allowed, Choice, Extent, Request, Selection, Shape, with_passing_block};
use launch_core::{Checks, Dim3, Rule, Violation};
use launch_dry_run::{Finding, Launch, Threads, Verdict};

use super::verdicts::{self, Remembered};
use crate::driver::entry_points::Driver;
use crate::error::failure::{Failure, Outcome};
use crate::extras::Extras;
use crate::kernel::loaded::LoadedKernel;
use crate::kernel::passed::LegalShape;
use crate::launch::Attempt;
use crate::launch::route::Route;
use crate::launch::site::Site;

impl Attempt<'_> {
    /// Compares the threads of a launch that has passed all other checks, and tells whether it could. This changes
    /// nothing.
    pub(in crate::launch) fn threads(&self, route: Route<'_>, shape: &LegalShape) -> Outcome<bool> {
        let Some(launch) = self.recall(Checks::THREADS, route, shape)? else { return Ok(false) };
        let Some(Verdict { findings, gaps, .. }) = self.verdict(&launch) else { return Ok(false) };
        if self.selection.warns && self.kernel.told.get().is_none() {
            let mut all = self.kernel.gaps.borrow_mut();
            let new = Vec::from_iter(gaps.iter().filter(|gap| !all.contains(gap)).cloned());
            all.extend(new);
        }
        if findings.is_empty() {
            return Ok(true);
        } else if self.selection.enforces(Checks::THREADS) {
            let each = || findings.iter().filter_map(|finding| self.violation(&launch, finding)).collect();
            return Err(Failure::Illegal(get_or_set(&launch.violations, each)).into());
        }
        for finding in findings {
            self.warn_of(finding.rule(), || Vec::from_iter(self.violation(&launch, finding)));
        }
        Ok(true)
    }

    /// If the dry run has refused the block of `auto`, adds a block that passes to the help of its `violations`.
    #[cold]
    pub(super) fn offer_block_for_auto(&self, route: Route<'_>, shape: &LegalShape, violations: &mut [Violation]) {
        let is_auto = matches!((self.site.request.block, self.site.extras().block), (Choice::Auto, None));
        let search = |threads: &Threads, launch: &Launch<'_>| {
            threads.passing_block(launch, self.allowed_rules(), &|block, grid| self.reshaped(block, grid))
        };
        if is_auto
            && let Ok(Some(launch)) = self.recall(Checks::DRY_RUN, route, shape)
            && let Some(block) = get_or_set(&launch.passing_block, || self.with_engine(&launch, search).flatten())
        {
            violations.iter_mut().for_each(|found| *found = with_passing_block(*found, block));
        }
    }

    fn recall(&self, check: Checks, route: Route<'_>, shape: &LegalShape) -> Outcome<Option<Rc<Remembered>>> {
        let Some(subject) = self.subject(check) else { return Ok(None) };
        Ok(verdicts::recall(
            subject,
            || subject.entry.image(self.driver, self.site.callee.function),
            |inputs, filters| inputs.read(self.site, route, shape.unit, &shape.dispatch, filters),
        )?)
    }

    fn verdict<'r>(&self, launch: &'r Remembered) -> Option<&'r Verdict> {
        let run = || self.with_engine(launch, |threads, launch| threads.run(launch, self.allowed_rules()));
        launch.verdict.get_or_init(run).as_ref()
    }

    fn violation(&self, launch: &Remembered, finding: &Finding) -> Option<Violation> {
        self.with_engine(launch, |threads, launch| {
            threads.violation(launch, finding, self.allowed_rules(), &|block, grid| self.reshaped(block, grid))
        })
    }

    fn with_engine<R>(&self, launch: &Remembered, work: impl FnOnce(&Threads, &Launch<'_>) -> R) -> Option<R> {
        let entry = self.kernel.entry?;
        let image = entry.image(self.driver, self.site.callee.function)?;
        let threads = image.threads(entry.position)?;
        launch.inputs.with_launch(|launch| work(threads, launch))
    }

    /// The single rules that are allowed. A shape is offered only if it passes the checks that are not due, too.
    fn allowed_rules(&self) -> Allowed {
        Allowed::of_rule_bits(self.selection.allowed.rule_bits())
    }

    /// The shape of this launch with another `block`, and perhaps another `grid`, if that is legal.
    fn reshaped(&self, block: Dim3, grid: Option<Dim3>) -> Option<Shape> {
        let (request, extras) = (self.site.request, Extras { block: None, ..*self.site.extras() });
        let grid = grid.map_or(request.grid, |grid| Choice::Sized(Extent::of(grid)));
        let request = Request { block: Choice::Sized(Extent::of(block)), grid, ..request };
        let site = &Site { request, extras: Some(&extras), ..*self.site };
        let legal = Attempt { site, ..self.with_only(Checks::STRICT) }.check(false).ok()?.shape;
        // The engine counts blocks, and the grid of some kernels counts clusters.
        (legal.unit.volume() == 1).then_some(legal.dispatch.shape)
    }

    /// This attempt, with no further checks but those of `kept` that are due.
    fn with_only(&self, kept: Checks) -> Self {
        let due = self.selection.due.difference(Checks::ALL.difference(kept));
        Self { selection: Selection { due, ..self.selection }, ..*self }
    }
}

/// `OnceCell::get_or_init`, which would panic if the program's closure for `shared` made the same launch within `make`.
fn get_or_set<T: Clone>(cell: &OnceCell<T>, make: impl FnOnce() -> T) -> T {
    cell.get().cloned().unwrap_or_else(|| {
        let made = make();
        cell.get_or_init(|| made).clone()
    })
}

/// The rules of `threads` that the launch of `site` would break with `block` in place of the choice of `auto`, whether or
/// not it asks for that check. `None` if the launch would be refused anyway, allows the check, or cannot be followed.
pub(crate) fn broken_thread_rules(
    driver: &Driver,
    site: &Site<'_>,
    kernel: &LoadedKernel,
    block: Dim3,
) -> Option<Vec<Rule>> {
    let extras = Extras { block: Some(block), ..*site.extras() };
    let request = Request { checks: site.request.checks.check(Checks::THREADS), ..site.request };
    let site = &Site { request, dry_run: site.dry_run.in_any_profile(), extras: Some(&extras), ..*site };
    let attempt = Attempt::new(driver, site, kernel, Location::caller()).ok()?;
    if !attempt.selection.due.contains(Checks::THREADS) || kernel.entry.is_none() {
        return None;
    }
    let checked = attempt.with_only(Checks::STRICT | Checks::DRY_RUN).check(false).ok()?;
    let launch = attempt.recall(Checks::THREADS, checked.route, &checked.shape).ok()??;
    Some(attempt.verdict(&launch)?.findings.iter().map(Finding::rule).collect())
}
