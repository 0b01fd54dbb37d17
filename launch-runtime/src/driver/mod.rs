//! Everything that talks to the driver, or that relies on how cudarc does.

pub(crate) mod attribute;
pub(crate) mod code;
pub(crate) mod config;
pub(crate) mod device;
pub(crate) mod entry_points;
mod library;
pub(crate) mod proxy;
pub(crate) mod stopwatch;
pub(crate) mod versioned;
