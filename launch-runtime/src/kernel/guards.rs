//! What one thread remembers of the guarded copies of one kernel, so that a launch takes no lock.

use std::panic::Location;

use launch_guard::Gap;

use crate::guard::kernel::Recipe;
use crate::guard::watch::Ticket;

#[derive(Default)]
pub(crate) struct Guards {
    pub(crate) sites: Vec<SiteGuard>,
    /// Why the latest launch that asked for a guard went without.
    pub(crate) obstacle: Option<String>,
    /// What the latest copy does not check.
    pub(crate) gaps: Vec<Gap>,
}

/// The copy that one site launches with arguments of one kind.
pub(crate) struct SiteGuard {
    pub(crate) location: &'static Location<'static>,
    pub(crate) recipe: Recipe,
    /// The error is the reason why it cannot be guarded.
    pub(crate) ticket: Result<Ticket, String>,
}
