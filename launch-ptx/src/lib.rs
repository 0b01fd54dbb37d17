//! PTX text in, facts about each kernel out.
//!
//! This crate serves `launch_runtime::kernels!` and `launch-check`, which pin its version. It has no
//! interface of its own to keep: its items change without notice.

#![forbid(unsafe_code)]

mod assumption;
mod body;
#[doc(hidden)]
pub mod code;
mod declaration;
mod demangle;
mod error;
mod find;
mod header;
mod lexer;
mod listing;
mod module;
mod names;
mod reach;
mod source;
mod spelling;
mod symbols;

#[doc(hidden)]
pub use {
    assumption::{Assumption, Uncounted},
    code::{Code, Outline},
    error::ScanError,
    find::NameError,
    listing::Choices,
    module::{Entry, Module, Param, Version, scan},
    names::{field_names, full_field_names},
    source::{MAX_BYTES, read, text_start},
};
