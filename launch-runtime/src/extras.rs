//! The keys that few launches have. They are kept apart, so that any other site fills in just one field.

use launch_core::__private::PerBlock;
use launch_core::{Dim3, Number};

use crate::driver::attribute::LaunchAttribute;
use crate::driver::stopwatch::Stopwatch;
use crate::size::{Integer, number};

/// A closure for `shared`, `attributes`, and what `tune` adds.
#[derive(Clone, Copy)]
pub struct Extras<'a> {
    pub(crate) shared: PerBlock<'a>,
    pub(crate) attributes: &'a [LaunchAttribute],
    /// The block that tuning has chosen, in place of the choice of `auto`.
    pub(crate) block: Option<Dim3>,
    pub(crate) stopwatch: Option<&'a Stopwatch>,
}

impl<'a> Extras<'a> {
    /// A launch with no extras.
    pub const NONE: Self = Self { shared: None, attributes: &[], block: None, stopwatch: None };

    /// Adds the closure of `shared =`.
    #[inline]
    pub fn shared(self, shared: &'a dyn Fn(Dim3) -> Number) -> Self {
        Self { shared: Some(shared), ..self }
    }

    /// Adds the list of `attributes =`.
    #[inline]
    pub fn attributes(self, attributes: &'a [LaunchAttribute]) -> Self {
        Self { attributes, ..self }
    }
}

/// The closure of `shared =`, for any type of integer.
#[inline]
pub fn per_block<I: Integer>(bytes: impl Fn(Dim3) -> I) -> impl Fn(Dim3) -> Number {
    move |block| number(bytes(block))
}
