//! A launch, its kernel and its limits, as plain data.

pub(crate) mod argument;
pub(crate) mod bounds;
pub(crate) mod checks;
pub(crate) mod image_bounds;
pub(crate) mod kernel;
pub(crate) mod key;
pub(crate) mod names;
pub(crate) mod plan;
pub(crate) mod primitive;
pub(crate) mod request;
pub(crate) mod signature;
pub(crate) mod targets;
