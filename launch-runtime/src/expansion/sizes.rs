//! The parts of a `Request` as plain names, which rustc resolves faster than a type's associated names.

use launch_core::__private::{Choice, Extent, Request};

/// [`Request::NONE`].
pub const NO_KEYS: Request = Request::NONE;

/// [`Extent::UNKNOWN`].
pub const UNKNOWN: Extent = Extent::UNKNOWN;

/// [`UNKNOWN`], as the value of a key that may be omitted.
pub const SOME_UNKNOWN: Option<Extent> = Some(UNKNOWN);

/// A `grid` or a `block` of literals.
#[inline(always)]
pub const fn sized(x: u64, y: u64, z: u64) -> Choice {
    Choice::Sized(Extent::new([x, y, z]))
}

/// A `config` that is not known.
pub const SOME_CONFIG: Request = Request { shared: SOME_UNKNOWN, ..NO_KEYS }.grid(UNKNOWN).block(UNKNOWN);
