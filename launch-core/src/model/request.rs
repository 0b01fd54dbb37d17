//! A launch as the program asks for it, with as much of it as is known so far.

use super::key::Key;
use crate::size::extent::Extent;

/// The value of `grid` or `block`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// `grid`.
    pub grid: Choice,
    /// `elements`.
    pub elements: Option<Extent>,
    /// `block`.
    pub block: Choice,
    /// `shared`, on x.
    pub shared: Extent,
    /// `cluster`.
    pub cluster: Option<Extent>,
    /// `non_portable_cluster`; true while it is not known.
    pub non_portable_cluster: bool,
    /// `cooperative`; false while it is not known.
    pub cooperative: bool,
}

macro_rules! setters {
    ($($method:ident($($value:ident: $type:ty)?) sets $field:ident = $to:expr;)+) => {$(
        #[doc = concat!("With `", stringify!($field), "` set.")]
        #[inline(always)]
        pub const fn $method(mut self $(, $value: $type)?) -> Self {
            self.$field = $to;
            self
        }
    )+};
}

impl Default for Request {
    fn default() -> Self {
        Self::new()
    }
}

impl Request {
    /// A request with no key. Copying one from a constant would leave code at each call site.
    #[inline(always)]
    pub const fn new() -> Self {
        Self {
            grid: Choice::Omitted,
            elements: None,
            block: Choice::Omitted,
            shared: Extent::new([0, 1, 1]),
            cluster: None,
            non_portable_cluster: false,
            cooperative: false,
        }
    }

    setters! {
        grid(size: Extent) sets grid = Choice::Sized(size);
        auto_grid() sets grid = Choice::Auto;
        elements(size: Extent) sets elements = Some(size);
        block(size: Extent) sets block = Choice::Sized(size);
        auto_block() sets block = Choice::Auto;
        shared(bytes: Extent) sets shared = bytes;
        cluster(size: Extent) sets cluster = Some(size);
        non_portable_cluster(allowed: bool) sets non_portable_cluster = allowed;
        cooperative(wanted: bool) sets cooperative = wanted;
    }

    /// The size that was given for `key`.
    #[inline]
    pub const fn size(&self, key: Key) -> Option<&Extent> {
        match (key, self) {
            (Key::Grid, Self { grid: Choice::Sized(size), .. })
            | (Key::Block, Self { block: Choice::Sized(size), .. })
            | (Key::Elements, Self { elements: Some(size), .. })
            | (Key::Cluster, Self { cluster: Some(size), .. })
            | (Key::Shared, Self { shared: size, .. }) => Some(size),
            _ => None,
        }
    }
}
