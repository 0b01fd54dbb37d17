//! Everything that talks to the driver, or that relies on how cudarc does.

pub(crate) mod attribute;
mod capture;
pub(crate) mod code;
pub(crate) mod config;
pub(crate) mod device;
pub(crate) mod entry_points;
mod library;
#[cfg(feature = "guard")]
pub(crate) mod mapped;
pub(crate) mod proxy;
pub(crate) mod stopwatch;
pub(crate) mod versioned;
