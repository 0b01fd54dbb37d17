//! Finds legal launches: for `auto`, and in place of an illegal one.

pub(crate) mod auto;
pub(crate) mod fix;
