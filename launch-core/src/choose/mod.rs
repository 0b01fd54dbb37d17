//! Finds legal launches: the sizes for `auto`, and a fix to offer in place of an illegal launch.

pub(crate) mod auto;
pub(crate) mod fix;
