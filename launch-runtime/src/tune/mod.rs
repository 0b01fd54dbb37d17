//! `tune = true`: finds the fastest block by timing the launches that the program makes anyway.
//!
//! Each attempt goes through [`launch`], so it meets every check, and one that is refused has no effect.

// Each module imports only from those above it.
mod class;
pub(crate) mod file;
mod recent;
mod search;

pub(crate) mod store;

mod tuning;

use std::sync::Arc;

use cudarc::driver::CudaStream;
use launch_core::__private::{Choice, Extent};
use launch_core::Dim3;

use self::recent::Fingerprint;
use self::tuning::{Running, Shared, Tuning};
use crate::driver::entry_points::Driver;
use crate::driver::stopwatch::Stopwatch;
use crate::error::LaunchError;
use crate::extras::Extras;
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
pub unsafe fn launch_tuned(site: &Site<'_>, is_on: bool) -> Result<Launched, LaunchError> {
    // SAFETY: by the caller's promise.
    let Some(driver) = Driver::get().filter(|_| is_on) else { return unsafe { launch(site) } };
    let fingerprint = Fingerprint::of(site);
    if let Some(block) = fingerprint.recall(driver, site) {
        // SAFETY: by the caller's promise.
        match unsafe { attempt(site, Block::Trusted(block), None) } {
            Err(error) if error.may_be_of_block() => {}
            outcome => return outcome,
        }
    }
    let stream = Route::of(site).ok().and_then(|route| route.stream);
    let tuned =
        stream.and_then(|stream| Some(Tuned { driver, site, fingerprint, stream, shared: Shared::of(driver, site)? }));
    // SAFETY: by the caller's promise.
    unsafe {
        match tuned {
            Some(tuned) => tuned.launch(),
            None => launch(site),
        }
    }
}

struct Tuned<'a> {
    driver: &'static Driver,
    site: &'a Site<'a>,
    fingerprint: Fingerprint,
    stream: &'a CudaStream,
    shared: Arc<Shared>,
}

/// One that is doubted gets a dry run in a release build too.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Block {
    Doubted(Dim3),
    Trusted(Dim3),
}

/// On in any profile, unless the key or the environment says otherwise.
fn forced(dry_run: DryRun) -> DryRun {
    if let DryRun::ByProfile(_) = dry_run { DryRun::ByProfile(true) } else { dry_run }
}

/// Each of these has the `# Safety` of [`launch_tuned`].
impl Tuned<'_> {
    #[cold]
    #[track_caller]
    unsafe fn launch(&self) -> Result<Launched, LaunchError> {
        let tuning = self.shared.lock_as_is();
        let (passed, is_searching) = match &*tuning {
            Tuning::Settled(settled) => (settled.passed.get(&self.fingerprint).copied(), false),
            other => (None, matches!(other, Tuning::Searching(_))),
        };
        drop(tuning);
        // SAFETY: by the caller's promise.
        unsafe {
            if is_searching {
                return self.search();
            }
            if let Some(block) = passed {
                match attempt(self.site, Block::Trusted(block), None) {
                    Err(error) if error.may_be_of_block() => {}
                    outcome => return outcome.inspect(|_| self.fingerprint.remember(&self.shared.identity, block)),
                }
            }
            self.with_new_sizes()
        }
    }

    /// The winner may be illegal for another size of its class. Such a launch gets the nearest block that is legal.
    #[cold]
    #[track_caller]
    unsafe fn with_new_sizes(&self) -> Result<Launched, LaunchError> {
        let settled = match &*self.shared.lock_as_is() {
            Tuning::Settled(settled) => Some((Arc::clone(&settled.blocks), settled.winner_has_passed)),
            _ => None,
        };
        // SAFETY: by the caller's promise.
        let Some((blocks, has_passed)) = settled else { return unsafe { launch(self.site) } };
        for (at, &block) in blocks.iter().enumerate() {
            let is_trusted = has_passed && at == 0 && self.adds_no_threads(block);
            // SAFETY: by the caller's promise.
            match unsafe {
                attempt(self.site, if is_trusted { Block::Trusted(block) } else { Block::Doubted(block) }, None)
            } {
                Err(error) if error.may_be_of_block() => {}
                outcome => return outcome.inspect(|_| self.shared.lock_as_is().note(self.fingerprint, block)),
            }
        }
        // SAFETY: by the caller's promise.
        unsafe { self.untuned() }
    }

    /// Whether `block` has no thread that the launch would lack without `tune`, which is all that the sizes can
    /// change of its dry run.
    fn adds_no_threads(&self, block: Dim3) -> bool {
        let request = &self.site.request;
        let fills = |elements: Extent| {
            elements.axes().into_iter().zip(Extent::of(block).axes()).all(|(all, each)| all % each == 0)
        };
        (request.elements.is_some_and(fills) && matches!((request.grid, request.cluster), (Choice::Omitted, None)))
            || preview(self.driver, self.site).is_some_and(|(_, auto)| auto.plan().block.dim3() == Some(block))
    }

    /// For a launch that no candidate is legal for, whose error is then about the block of `auto`.
    #[track_caller]
    unsafe fn untuned(&self) -> Result<Launched, LaunchError> {
        // SAFETY: by the caller's promise.
        unsafe { launch(&Site { dry_run: forced(self.site.dry_run), ..*self.site }) }
    }

    /// Tries blocks until one launches. Those that were refused are to blame only if one does.
    #[cold]
    #[track_caller]
    unsafe fn search(&self) -> Result<Launched, LaunchError> {
        let (is_capturing, mut refused) = (self.driver.is_capturing(self.stream), Vec::new());
        loop {
            let mut tuning = if is_capturing { self.shared.lock_as_is() } else { self.shared.lock() };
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

            let stopwatch = trial.map(|_| Stopwatch::new(self.driver, self.stream));
            // SAFETY: by the caller's promise.
            let outcome = unsafe { attempt(self.site, Block::Doubted(block), stopwatch.as_ref()) };
            if let Tuning::Searching(searching) = &mut *self.shared.lock_as_is() {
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

/// # Safety
///
/// As for [`launch_tuned`].
#[inline]
#[track_caller]
unsafe fn attempt(site: &Site<'_>, block: Block, stopwatch: Option<&Stopwatch>) -> Result<Launched, LaunchError> {
    let (block, dry_run) = match block {
        Block::Doubted(block) => (block, forced(site.dry_run)),
        Block::Trusted(block) => (block, site.dry_run),
    };
    let extras = Extras { block: Some(block), stopwatch, ..*site.extras() };
    // SAFETY: by the caller's promise.
    unsafe { launch(&Site { extras: Some(&extras), dry_run, ..*site }) }
}
