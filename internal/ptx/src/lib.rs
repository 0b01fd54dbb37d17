//! Reads PTX text, in two ways.
//!
//! [`scan`] goes quickly through a whole module for the facts that each launch needs, such as its kernels' parameters.
//! [`Outline::decode`] reads one kernel into the [IR](ir), which every deeper analysis works on.
//!
//! This crate serves `launch-runtime`, its macros and `launch-check`, which pin its version. It has no interface of
//! its own to keep: its items change without notice.

#![forbid(unsafe_code)]

// Each group of modules imports only from those above it.
mod error;

mod text;

pub mod ir;

mod scan;

pub use error::{MAX_BYTES, ScanError, Shortened};
pub use ir::{Code, Outline};
pub use scan::{Assumption, Entry, Module, Param, Uncounted, Version, scan};
pub use text::source::{file_name, read, text_start};
