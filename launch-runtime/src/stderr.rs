//! Prints each notice once for a process.

use std::fmt;
use std::io::Write;
use std::panic::Location;
use std::sync::{LazyLock, Mutex, PoisonError};

use foldhash::HashSet;
use launch_core::{Checks, Rule};

/// What a notice is about.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Topic {
    /// What was checked of a kernel.
    Summary(KernelKey),
    /// A check that cannot run on a kernel.
    CannotRun(KernelKey, Checks),
    /// A rule that launches of a kernel break at one site.
    Finding(KernelKey, &'static Location<'static>, Rule),
    /// Checks that cannot run on the modules that one site loads.
    Module(&'static Location<'static>, Checks),
    /// A rule that the loader at one site allows in vain.
    Unliftable(&'static Location<'static>, Rule),
}

/// Names a kernel however often its module is loaded, as it is by each test of a suite.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum KernelKey {
    /// With the hash of its image, if that is known.
    Named { name: String, image: Option<u64> },
    /// A plain function of a driver that tells no names.
    Unnamed { address: usize },
}

impl fmt::Display for KernelKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named { name, .. } => write!(f, "kernel `{name}`"),
            Self::Unnamed { address } => write!(f, "kernel {address:#x}"),
        }
    }
}

/// Whether this is the first call for `topic`.
pub(crate) fn is_new(topic: Topic) -> bool {
    static TOLD: LazyLock<Mutex<HashSet<Topic>>> = LazyLock::new(Mutex::default);
    TOLD.lock().unwrap_or_else(PoisonError::into_inner).insert(topic)
}

/// Prints `notice` in one write. `eprintln!` would not do: `cargo test` hides it for a test that passes, and it panics
/// if stderr is closed.
pub(crate) fn print(notice: fmt::Arguments<'_>) {
    _ = std::io::stderr().write_all(format!("{notice}\n").as_bytes());
}
