//! Finds legal launches: for `auto`, and in place of an illegal one.

mod auto;
pub(crate) mod fix;
