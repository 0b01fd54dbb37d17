//! `tune = true`: finds the fastest block by timing the launches that the program makes anyway.
//!
//! Each attempt goes through [`launch`], so it meets every check, and one that is refused has no effect.

// Each module imports only from those above it.
mod class;
pub(crate) mod file;
mod search;

pub(crate) mod store;

mod tuning;

use std::sync::Arc;

use cudarc::driver::CudaStream;
use launch_core::Dim3;

use self::tuning::{Running, Shared, Tuning, fingerprint};
use crate::driver::entry_points::Driver;
use crate::driver::stopwatch::Stopwatch;
use crate::error::LaunchError;
use crate::extras::Extras;
use crate::launch::launch;
use crate::launch::launched::Launched;
use crate::launch::route::Route;
use crate::launch::site::{DryRun, Site};

/// [`launch`], for a site with `tune`. A program that has none links nothing of this.
///
/// # Safety
///
/// As for `launch!`, with any block that `auto` could choose.
#[track_caller]
pub unsafe fn launch_tuned(site: &Site<'_>, is_on: bool) -> Result<Launched, LaunchError> {
    let stream = Route::of(site).ok().and_then(|route| route.stream);
    let tuned = Driver::get()
        .filter(|_| is_on)
        .zip(stream)
        .and_then(|(driver, stream)| Some(Tuned { driver, site, stream, shared: Shared::of(driver, site)? }));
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
    stream: &'a CudaStream,
    shared: Arc<Shared>,
}

enum Course {
    Search,
    Auto,
    Winner(Block),
}

/// One that is doubted gets a dry run in a release build too.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Block {
    Doubted(Dim3),
    Trusted(Dim3),
}

/// Each of these has the `# Safety` of [`launch_tuned`].
impl Tuned<'_> {
    #[track_caller]
    unsafe fn launch(&self) -> Result<Launched, LaunchError> {
        let course = match &*self.shared.lock_as_is() {
            Tuning::Searching(_) => Course::Search,
            Tuning::Auto => Course::Auto,
            Tuning::Settled { block, verdicts } => match verdicts.get(&fingerprint(self.site)) {
                Some(true) => Course::Winner(Block::Trusted(*block)),
                Some(false) => Course::Auto,
                None => Course::Winner(Block::Doubted(*block)),
            },
        };
        // SAFETY: by the caller's promise.
        unsafe {
            match course {
                Course::Winner(block) => self.with_winner(block),
                Course::Auto => launch(self.site),
                Course::Search => self.search(),
            }
        }
    }

    /// A winner may be illegal for another size of its class. Such a launch gets the block of `auto`.
    #[track_caller]
    unsafe fn with_winner(&self, block: Block) -> Result<Launched, LaunchError> {
        // SAFETY: by the caller's promise.
        let mut outcome = unsafe { self.attempt(block, None) };
        let is_refused = outcome.as_ref().is_err_and(LaunchError::may_be_of_block);
        if is_refused {
            // SAFETY: by the caller's promise.
            outcome = unsafe { launch(self.site) };
        }
        if outcome.is_ok() && (is_refused || matches!(block, Block::Doubted(_))) {
            self.shared.lock_as_is().note(fingerprint(self.site), !is_refused);
        }
        outcome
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
            let Some(block) = block else { return unsafe { launch(self.site) }.map(Launched::while_searching) };

            let stopwatch = trial.map(|_| Stopwatch::new(self.driver, self.stream));
            // SAFETY: by the caller's promise.
            let outcome = unsafe { self.attempt(Block::Doubted(block), stopwatch.as_ref()) };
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

    #[track_caller]
    unsafe fn attempt(&self, block: Block, stopwatch: Option<&Stopwatch>) -> Result<Launched, LaunchError> {
        let (block, dry_run) = match (block, self.site.dry_run) {
            (Block::Doubted(block), DryRun::ByProfile(_)) => (block, DryRun::ByKey(true)),
            (Block::Doubted(block) | Block::Trusted(block), as_written) => (block, as_written),
        };
        let extras = Extras { block: Some(block), stopwatch, ..*self.site.extras() };
        // SAFETY: by the caller's promise.
        unsafe { launch(&Site { extras: Some(&extras), dry_run, ..*self.site }) }
    }
}
