//! Follows chosen threads of a launch through its kernel, and finds one that certainly makes a bad access.
//!
//! Whatever a thread loads from a buffer or from shared memory is unknown, and nothing unknown refuses a
//! launch. The work is bounded by a count of instructions, so the verdict is the same on every machine.
//!
//! This crate serves `launch-runtime` and `launch-check`, which pin its version. It has no interface of
//! its own to keep: its items change without notice.

#![forbid(unsafe_code)]

// Each group of modules imports only from those above it.
mod launch;
mod report;

mod value;

mod program;

mod key;
mod thread;

mod search;

mod history;
mod threads;

#[doc(hidden)]
pub use {
    history::History,
    key::ArgumentFilter,
    launch::{Item, Launch, Passed},
    program::Program,
    report::{Fault, Gap, Report, SourceLine},
    threads::{Finding, Reshape, Threads, Verdict},
};
