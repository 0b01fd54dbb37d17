//! What one thread remembers of the guarded copies of one kernel, so that a launch takes no lock.

use std::panic::Location;
use std::rc::Rc;

use launch_guard::{Gap, Mode};

use crate::guard::watch::Ticket;

#[derive(Default)]
pub(crate) struct Guards {
    pub(crate) sites: Vec<Rc<SiteGuard>>,
    /// Why the latest launch that asked for a guard went without.
    pub(crate) obstacle: Option<String>,
    /// What the latest copy does not check.
    pub(crate) gaps: Vec<Gap>,
}

/// What decides a launch's copy and its tag, besides the types of its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct GuardKey {
    /// Only its address is compared.
    pub(crate) location: *const Location<'static>,
    pub(crate) mode: Mode,
    pub(crate) are_aligned: bool,
    pub(crate) allowed_rules: u64,
    pub(crate) max_registers: Option<u32>,
}

/// The copy that one site launches with arguments of one kind.
pub(crate) struct SiteGuard {
    pub(crate) key: GuardKey,
    /// The `Arg::type_id` of each argument.
    pub(crate) arguments: Vec<usize>,
    /// The error is the reason why it cannot be guarded.
    pub(crate) ticket: Result<Ticket, String>,
}
