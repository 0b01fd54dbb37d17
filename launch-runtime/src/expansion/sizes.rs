//! The parts of a `Request` as plain names, which rustc resolves sooner than those of a type.

use launch_core::__private::{Extent, Request};

/// [`Request::NONE`].
pub const NO_KEYS: Request = Request::NONE;

/// [`Extent::UNKNOWN`].
pub const UNKNOWN: Extent = Extent::UNKNOWN;
