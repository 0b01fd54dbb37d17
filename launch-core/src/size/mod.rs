//! Numbers and sizes.

pub(crate) mod extent;
pub(crate) mod number;
pub(crate) mod shape;
