//! Follows one thread.

mod follow;
mod loop_skip;
pub(crate) mod machine;
mod memory;
mod stack;
pub(crate) mod warp;
