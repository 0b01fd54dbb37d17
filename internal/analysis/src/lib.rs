//! Passes over the IR of `launch-ptx`. Each takes a kernel's code, and returns a table.
//!
//! This crate serves `launch-runtime`, its macros and `launch-check`, which pin its version. It has no interface of
//! its own to keep: its items change without notice.
//!
//! Cargo does not optimise what a macro calls, so the hottest loops here use indexes and no iterators.

#![forbid(unsafe_code)]

// Each group of modules imports only from those above it.
pub mod alignment;
pub mod assignments;
pub mod calls;
pub mod constants;
pub mod dominators;
pub mod loops;
pub mod reaching;
pub mod small_atomics;
pub mod used_bits;

pub mod values;

pub mod origins;
pub mod provenance;

mod signature;

pub use signature::Signature;
