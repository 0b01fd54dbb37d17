//! Rewrites the PTX of a kernel so that it checks each of its accesses before it makes it.
//!
//! `support` says whether a kernel can be guarded. `plan` decides what each access is compared with, and where.
//! `emit` writes a new module from the IR and that plan. The new kernel has one more parameter, the [`Table`], and
//! describes a bad access in a [`Record`].
//!
//! This crate serves `launch-runtime`, its macros and `launch-check`, which pin its version. It has no interface of
//! its own to keep: its items change without notice.

#![forbid(unsafe_code)]

// Each group of modules imports only from those above it.
mod error;
mod kernel;
mod options;

mod region;
mod table;

mod record;
mod support;

mod plan;

mod emit;

pub use error::{Gap, NotGuardable};
pub use kernel::Kernel;
pub use launch_analysis::provenance::Field;
pub use options::{Buffer, Mode, Options, Placed, Variables};
pub use record::{Fault, RECORD_WORDS, Record, Sites};
pub use table::{LaunchId, SLOTS, Table, TableValues};

/// A kernel that checks its own accesses.
pub struct Guarded {
    /// A module with that kernel alone, under its old name.
    pub ptx: String,
    /// The size of each of its parameters, but for the last.
    pub parameter_bytes: Vec<u64>,
    /// What its last parameter must hold.
    pub table: Table,
    /// What its records refer to.
    pub sites: Sites,
    /// Whether a bad access always ends in a trap, because a thread that only left could make others wait for ever.
    pub always_traps: bool,
    /// Whether its threads may wait for each other, perhaps for those of other blocks.
    pub may_wait: bool,
    /// The accesses that it does not check. There are none in [`Mode::Safe`].
    pub gaps: Vec<Gap>,
}

impl Kernel<'_> {
    /// Why the kernel cannot be guarded in this `mode`, as far as that is known before its arguments are.
    pub fn check_guardable(&self, mode: Mode) -> Result<(), NotGuardable> {
        support::check(self, mode).map(drop)
    }

    /// Writes the guarded kernel, in time linear in its size.
    pub fn guard(&self, options: &Options<'_>) -> Result<Guarded, NotGuardable> {
        self.check_buffers(options.buffers)?;
        let flattened = plan::arms::flattened(self);
        let plan = plan::Plan::of(&flattened, options, plan::products::Products::of(self, &flattened))?;
        let (ptx, table) = emit::module(&plan)?;
        Ok(Guarded {
            ptx,
            parameter_bytes: self.parameters().map(|parameter| parameter.bytes.unwrap_or(0)).collect(),
            table,
            sites: plan.sites(),
            always_traps: plan.always_traps,
            may_wait: plan.always_traps || !plan.polls.is_empty(),
            gaps: plan.gaps,
        })
    }
}
