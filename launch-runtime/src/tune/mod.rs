//! `tune = true`: finds the fastest block by timing the launches that the program makes anyway.
//!
//! Each attempt goes through [`launch`], so it has the site's checks, and one that is refused launches nothing.

// Each module imports only from those above it.
mod class;
pub(crate) mod file;
mod fingerprint;
mod misfits;
mod search;

pub(crate) mod store;

mod tuning;

use std::rc::Rc;
use std::sync::Arc;

use cudarc::driver::CudaStream;
use launch_core::__private::{Choice, Extent};
use launch_core::{Checks, Dim3};

use self::fingerprint::Fingerprint;
use self::tuning::{Running, SharedTuning, Tuning};
use crate::args::structs::{Packed, has_tuples};
use crate::driver::entry_points::Driver;
use crate::driver::stopwatch::Stopwatch;
use crate::error::LaunchError;
use crate::extras::Extras;
use crate::kernel::cache;
use crate::kernel::loaded::LoadedKernel;
use crate::launch::launched::Launched;
use crate::launch::route::Route;
use crate::launch::site::{DryRun, Site};
use crate::launch::{launch, preview};

/// [`launch`], for a site with `tune`. A program that has none links nothing of this.
///
/// # Safety
///
/// As for `launch!`, with any block that `auto` could choose.
#[track_caller]
pub(crate) unsafe fn launch_tuned(site: &Site<'_>, is_on: bool) -> Result<Launched, LaunchError> {
    if has_tuples(site.args) {
        // SAFETY: by the caller's promise.
        return unsafe { launch_tuned(&Site { args: Packed::default().of(site.args), ..*site }, is_on) };
    }
    // SAFETY: by the caller's promise.
    unsafe {
        match is_on.then(|| Tuned::of(site)).flatten() {
            Some(tuned) => tuned.launch(),
            None => launch(site),
        }
    }
}

/// A launch that has a search, running or settled.
struct Tuned<'a> {
    driver: &'static Driver,
    site: &'a Site<'a>,
    kernel: Rc<LoadedKernel>,
    stream: &'a CudaStream,
    shared: Arc<SharedTuning>,
}

/// Each `unsafe` function here has the `# Safety` of [`launch_tuned`].
impl<'a> Tuned<'a> {
    /// `None` if there is nothing to tune, or if the launch is bound to fail.
    fn of(site: &'a Site<'a>) -> Option<Self> {
        let (driver, stream) = (Driver::get()?, Route::of(site).ok()?.stream?);
        let kernel = cache::get(driver, site.callee.function).ok()?;
        Some(Self { driver, site, shared: SharedTuning::of(driver, site, &kernel)?, kernel, stream })
    }

    #[track_caller]
    unsafe fn launch(&self) -> Result<Launched, LaunchError> {
        let (site, fingerprint, tuning) = (self.site, Fingerprint::of(self.site), self.shared.lock());
        let Tuning::Settled(settled) = &*tuning else {
            drop(tuning);
            // SAFETY: by the caller's promise.
            return unsafe { self.search() };
        };
        let (blocks, passed, winner_has_passed) =
            (Arc::clone(&settled.blocks), settled.passed.get(&fingerprint).copied(), settled.winner_has_passed);
        drop(tuning);
        // SAFETY: by the caller's promise.
        match passed.map(|block| unsafe { self.attempt(block, site.dry_run, None) }) {
            Some(Err(error)) if error.may_be_of_block() => {}
            Some(outcome) => return outcome,
            None => {}
        }
        // The winner may be illegal for another size of its class. Such a launch gets the nearest block that is legal.
        for (at, &block) in blocks.iter().enumerate().filter(|&(_, &block)| !self.is_misfit(block)) {
            let is_trusted = winner_has_passed && at == 0 && self.adds_no_threads(block);
            let dry_run = if is_trusted { site.dry_run } else { site.dry_run.in_any_profile() };
            // SAFETY: by the caller's promise.
            match unsafe { self.attempt(block, dry_run, None) } {
                Err(error) if error.may_be_of_block() => {}
                outcome => return outcome.inspect(|_| self.shared.lock().note(fingerprint, block)),
            }
        }
        // SAFETY: by the caller's promise.
        unsafe { self.untuned() }
    }

    /// Whether the kernel was written for other candidates, and not for `block`.
    fn is_misfit(&self, block: Dim3) -> bool {
        self.shared.misfits.has(self.driver, self.site, &self.kernel, block)
    }

    /// Launches with `block` in place of the choice of `auto`.
    #[track_caller]
    unsafe fn attempt(
        &self,
        block: Dim3,
        dry_run: DryRun,
        stopwatch: Option<&Stopwatch>,
    ) -> Result<Launched, LaunchError> {
        let (mut site, extras) = (*self.site, Extras { block: Some(block), stopwatch, ..*self.site.extras() });
        match (stopwatch, site.request.cluster, self.kernel.facts.required_cluster) {
            // A launch with no extras can skip the checks that a like one has passed.
            (None, None, None) => site.request.block = Choice::Sized(Extent::of(block)),
            // Only for `auto` is a grid rounded up to whole clusters.
            _ => site.extras = Some(&extras),
        }
        // SAFETY: by the caller's promise.
        unsafe { launch(&Site { dry_run, ..site }) }
    }

    /// Whether `block` adds no thread to those that the launch has without `tune`. Only such an extra thread could
    /// make a block that passed the dry run for one size fail it for another.
    fn adds_no_threads(&self, block: Dim3) -> bool {
        let request = &self.site.request;
        let fills = |elements: Extent| {
            elements.axes().into_iter().zip(Extent::of(block).axes()).all(|(all, each)| all % each == 0)
        };
        (request.elements.is_some_and(fills) && matches!((request.grid, request.cluster), (Choice::Omitted, None)))
            || preview(self.driver, self.site, &self.kernel).plan().block.dim3() == Some(block)
    }

    /// Launches with the block of `auto`. When no candidate is legal, the error is then about that block.
    #[track_caller]
    unsafe fn untuned(&self) -> Result<Launched, LaunchError> {
        let mut site = Site { dry_run: self.site.dry_run.in_any_profile(), ..*self.site };
        // A misfit may be the only block that stays in bounds, and must not launch for that.
        if preview(self.driver, self.site, &self.kernel).plan().block.dim3().is_some_and(|block| self.is_misfit(block))
        {
            site.request.checks = site.request.checks.check(Checks::THREADS);
        }
        // SAFETY: by the caller's promise.
        unsafe { launch(&site) }
    }

    /// Tries blocks until one launches. A refused block leaves the search only if another one then launches.
    #[track_caller]
    unsafe fn search(&self) -> Result<Launched, LaunchError> {
        let (is_capturing, mut refused) = (self.driver.is_capturing(self.stream), Vec::new());
        loop {
            let mut tuning = if is_capturing { self.shared.lock() } else { self.shared.lock_and_collect() };
            let Tuning::Searching(searching) = &mut *tuning else {
                drop(tuning);
                // SAFETY: by the caller's promise.
                return unsafe { self.launch() };
            };
            let trial = if is_capturing { None } else { searching.search.next(&refused) };
            let block = trial.map(|trial| trial.block).or_else(|| searching.search.best(&refused));
            drop(tuning);
            // SAFETY: by the caller's promise.
            let Some(block) = block else { return unsafe { self.untuned() }.map(Launched::while_searching) };
            if self.is_misfit(block) {
                if let Tuning::Searching(searching) = &mut *self.shared.lock() {
                    trial.into_iter().for_each(|trial| searching.search.cancel(trial));
                    searching.search.exclude(&[block]);
                }
                continue;
            }

            let stopwatch = trial.map(|_| Stopwatch::new(self.driver, self.stream));
            // SAFETY: by the caller's promise.
            let outcome = unsafe { self.attempt(block, self.site.dry_run.in_any_profile(), stopwatch.as_ref()) };
            if let Tuning::Searching(searching) = &mut *self.shared.lock() {
                match trial.zip(stopwatch) {
                    Some((trial, stopwatch)) if outcome.is_ok() => {
                        let work = self.site.request.elements.map_or(1, |elements| elements.volume()) as f64;
                        searching.running.push(Running { trial, stopwatch, work });
                    }
                    Some((trial, _)) => searching.search.cancel(trial),
                    None => {}
                }
                searching.search.exclude(if outcome.is_ok() { &refused } else { &[] });
            }
            match outcome {
                Err(error) if error.may_be_of_block() => refused.push(block),
                outcome => return outcome.map(Launched::while_searching),
            }
        }
    }
}
