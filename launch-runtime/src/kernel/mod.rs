//! What is known of kernels. None of it keeps a module or a context alive.

pub(crate) mod cache;
#[cfg(feature = "guard")]
pub(crate) mod guards;
pub(crate) mod image;
pub(crate) mod load;
pub(crate) mod loaded;
pub(crate) mod loader;
pub(crate) mod passed;
mod ptx_bytes;
pub(crate) mod registry;
#[cfg(feature = "guard")]
pub(crate) mod safe;
pub(crate) mod table;
pub(crate) mod typed;
