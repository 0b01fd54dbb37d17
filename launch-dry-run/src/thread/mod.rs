//! Follows one thread.

mod follow;
mod leap;
pub(crate) mod machine;
mod memory;
mod stack;
