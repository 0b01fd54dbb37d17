//! The rules. Each is decided here and nowhere else.

pub(crate) mod access;
pub(crate) mod arguments;
pub(crate) mod case;
mod image;
pub(crate) mod legal_range;
pub(crate) mod names;
pub(crate) mod rule;
pub(crate) mod safe;
pub(crate) mod selection;
pub(crate) mod shape;
pub(crate) mod strict;
pub(crate) mod threads;
