//! PTX, a cubin or a fatbin in, the facts of each kernel for each target out.
//!
//! This crate serves `launch-runtime` and `launch-check`, which pin its version. It has no interface of its
//! own to keep: its items change without notice.

#![forbid(unsafe_code)]

mod error;
mod layout;
mod member;
mod names;

#[cfg(feature = "cubin")]
mod cubin;
#[cfg(feature = "cubin")]
mod fatbin;

mod image;

#[doc(hidden)]
pub use {
    error::ImageError,
    image::{Format, Image, Source, check_layout},
    member::{Member, Ptx},
    names::{Choices, Name, NameError, field_names, find_kernel, full_field_names},
};
