//! A launch as the program asks for it, with as much of it as is known so far.

use super::checks::Asked;
use super::key::Key;
use crate::size::extent::Extent;

/// The value of `grid` or `block`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// Each launch reads the discriminant, which is quicker from a byte of its own than from a niche.
#[repr(u8)]
pub enum Choice {
    /// The key is not there.
    Omitted,
    /// `auto`.
    Auto,
    /// A size.
    Sized(Extent),
}

/// The keys of a launch that concern its shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    /// `skip_empty`.
    pub skip_empty: bool,
    /// `non_portable_cluster`.
    pub non_portable_cluster: bool,
    /// `cooperative`.
    pub cooperative: bool,
    /// `dependent`.
    pub dependent: bool,
    /// `checks`, `allow` and `strict`.
    pub checks: Asked,
    /// `grid`.
    pub grid: Choice,
    /// `elements`.
    pub elements: Option<Extent>,
    /// `block`.
    pub block: Choice,
    /// `shared`. Its bytes are the x axis, so that it can be unknown or out of range like any size.
    pub shared: Option<Extent>,
    /// `cluster`.
    pub cluster: Option<Extent>,
}

impl Request {
    /// A request with no key.
    pub const NONE: Self = Self {
        grid: Choice::Omitted,
        elements: None,
        block: Choice::Omitted,
        shared: None,
        skip_empty: false,
        cluster: None,
        non_portable_cluster: false,
        cooperative: false,
        dependent: false,
        checks: Asked::NONE,
    };

    /// With this `grid`.
    pub const fn grid(self, size: Extent) -> Self {
        Self { grid: Choice::Sized(size), ..self }
    }

    /// With these `elements`.
    pub const fn elements(self, size: Extent) -> Self {
        Self { elements: Some(size), ..self }
    }

    /// With this `block`.
    pub const fn block(self, size: Extent) -> Self {
        Self { block: Choice::Sized(size), ..self }
    }

    /// The size that was given for `key`.
    #[inline]
    pub const fn size(&self, key: Key) -> Option<&Extent> {
        match (key, self) {
            (Key::Grid, Self { grid: Choice::Sized(size), .. })
            | (Key::Block, Self { block: Choice::Sized(size), .. })
            | (Key::Elements, Self { elements: Some(size), .. })
            | (Key::Cluster, Self { cluster: Some(size), .. })
            | (Key::Shared, Self { shared: Some(size), .. }) => Some(size),
            _ => None,
        }
    }
}
