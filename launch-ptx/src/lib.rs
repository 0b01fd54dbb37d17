//! PTX text in, facts about each kernel out.
//!
//! This crate serves `launch_runtime::kernels!` and `launch-check`, which pin its version. It has no
//! interface of its own to keep: its items change without notice.

#![forbid(unsafe_code)]

mod body;
mod declaration;
mod error;
mod header;
mod lexer;
mod module;
mod names;
mod reach;
mod source;
mod symbols;

#[doc(hidden)]
pub use {
    error::ScanError,
    module::{Entry, Module, Param, Version, scan},
    names::{NameError, field_names},
    source::{MAX_BYTES, read, text_start},
};
