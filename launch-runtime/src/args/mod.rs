//! The arguments of a launch: what may be one, and the small value that a site turns each into.

mod buffer;
pub(crate) mod class;
pub(crate) mod custom;
pub(crate) mod erased;
mod foreign;
pub(crate) mod kernel_arg;
pub(crate) mod list;
pub(crate) mod storage;
pub(crate) mod tuple;
mod value;

pub use buffer::Null;
