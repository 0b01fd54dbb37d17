//! Finds the candidates that the kernel was not written for. They stay in bounds, may be fast, and give wrong results.

use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use launch_core::{Dim3, Rule};

use super::fingerprint::Fingerprint;
use crate::driver::entry_points::Driver;
use crate::kernel::loaded::LoadedKernel;
use crate::launch::broken_thread_rules;
use crate::launch::site::Site;

/// The most rows of [`Misfits::judged`].
const MOST_JUDGED: usize = 4096;

/// What the check `threads` finds with each candidate of one tuning. Each is checked when it is first needed.
pub(super) struct Misfits {
    /// From the block of `auto` to the farthest.
    candidates: Vec<Dim3>,
    /// Whether each candidate that has been judged is a misfit.
    judged: Mutex<HashMap<Candidate, bool>>,
}

/// A block, for the launches that one verdict on it holds for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Candidate {
    block: Dim3,
    /// `None` for all launches.
    launches: Option<Fingerprint>,
}

impl Misfits {
    pub(super) fn among(candidates: Vec<Dim3>) -> Self {
        Self { candidates, judged: Mutex::default() }
    }

    /// Whether another candidate breaks only some of the rules that `block` breaks, or none. A finding that all have
    /// is no reason to prefer one.
    ///
    /// Judging a block may call the program's closure for `shared`, so no lock is held for it.
    pub(super) fn has(&self, driver: &Driver, site: &Site<'_>, kernel: &LoadedKernel, block: Dim3) -> bool {
        // With `elements`, the grid makes up for a small block. Without, a block that covers one row may not cover a longer one.
        let candidate = Candidate { block, launches: site.request.elements.is_none().then(|| Fingerprint::of(site)) };
        let broken_rules = |block| broken_thread_rules(driver, site, kernel, block);
        let judged = || self.judged.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&is_misfit) = judged().get(&candidate) {
            return is_misfit;
        }
        let Some(own) = broken_rules(block) else { return false };
        let is_better = |rules: Vec<Rule>| rules.len() < own.len() && rules.iter().all(|rule| own.contains(rule));
        let is_misfit =
            !own.is_empty() && self.candidates.iter().filter_map(|&other| broken_rules(other)).any(is_better);
        let mut judged = judged();
        if judged.len() == MOST_JUDGED {
            judged.clear();
        }
        judged.insert(candidate, is_misfit);
        is_misfit
    }
}
