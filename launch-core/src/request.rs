//! A launch as the program asks for it, with as much of it as is known so far.

use crate::{Axis, Dim3, Number};

/// A key of `launch!` that an error can blame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each is named for its key")]
pub enum Key {
    Grid,
    Elements,
    Block,
    Shared,
    Target,
    Stream,
    Args,
    Cluster,
    NonPortableCluster,
    Cooperative,
}

impl Key {
    /// The key as it is written.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Grid => "grid",
            Self::Elements => "elements",
            Self::Block => "block",
            Self::Shared => "shared",
            Self::Target => "target",
            Self::Stream => "stream",
            Self::Args => "args",
            Self::Cluster => "cluster",
            Self::NonPortableCluster => "non_portable_cluster",
            Self::Cooperative => "cooperative",
        }
    }
}

/// The part of a call that a violation blames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The key.
    pub key: Key,
    /// The axis or the argument within its value, unless the whole value is at fault.
    pub item: Option<usize>,
}

/// A size whose axes may be unknown, or far past any limit.
///
/// An unknown axis counts as 1, the least that it can legally be. That decides every upper limit as
/// far as it can be decided, so only the rules of covering, dividing and equality ask what is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub(crate) axes: [u64; 3],
    pub(crate) known: [bool; 3],
    /// The first axis that was given as no `u64`. It is unknown to all rules but that one.
    pub(crate) unfit: Option<Unfit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Unfit {
    pub(crate) axis: Axis,
    pub(crate) value: Number,
}

impl Extent {
    /// A size of which nothing is known.
    pub const UNKNOWN: Self = Self { axes: [1; 3], known: [false; 3], unfit: None };

    /// A size that is wholly known.
    #[inline]
    pub const fn new(axes: [u64; 3]) -> Self {
        Self { axes, known: [true; 3], unfit: None }
    }

    /// The same size as `size`.
    #[inline]
    pub const fn of(size: Dim3) -> Self {
        Self::new([size.x as u64, size.y as u64, size.z as u64])
    }

    /// With `value` on `axis`.
    #[inline]
    pub const fn with(mut self, axis: Axis, value: Number) -> Self {
        let Some(fits) = value.to_u64() else {
            if self.unfit.is_none() {
                self.unfit = Some(Unfit { axis, value });
            }
            return self.without(axis);
        };
        self.axes[axis as usize] = fits;
        self.known[axis as usize] = true;
        self
    }

    /// With `axis` unknown.
    #[inline]
    pub const fn without(mut self, axis: Axis) -> Self {
        self.axes[axis as usize] = 1;
        self.known[axis as usize] = false;
        self
    }

    /// The size on each axis, with 1 for an unknown one.
    #[inline]
    pub const fn axes(&self) -> [u64; 3] {
        self.axes
    }

    /// The product of the axes, or `u128::MAX` past it.
    #[inline]
    pub const fn volume(&self) -> u128 {
        (self.axes[0] as u128 * self.axes[1] as u128).saturating_mul(self.axes[2] as u128)
    }

    /// The size in the driver's type, if it is known and fits.
    #[inline]
    pub const fn dim3(&self) -> Option<Dim3> {
        let [x, y, z] = self.axes;
        if self.is_known() && x | y | z <= u32::MAX as u64 {
            Some(Dim3::new(x as u32, y as u32, z as u32))
        } else {
            None
        }
    }

    /// Whether every axis is known.
    #[inline]
    pub const fn is_known(&self) -> bool {
        self.known[0] && self.known[1] && self.known[2]
    }

    #[inline]
    pub(crate) const fn has_zero(&self) -> bool {
        self.axes[0] == 0 || self.axes[1] == 0 || self.axes[2] == 0
    }

    /// Whether every known axis is 1.
    #[inline]
    pub(crate) const fn may_be_one(&self) -> bool {
        self.axes[0] == 1 && self.axes[1] == 1 && self.axes[2] == 1
    }

    pub(crate) const fn same_as(&self, other: &Self) -> bool {
        self.axes[0] == other.axes[0] && self.axes[1] == other.axes[1] && self.axes[2] == other.axes[2]
    }
}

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
