//! Sizes that fit the driver's types.

use core::fmt;

/// One of the three axes of a grid, a block or a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// The first axis, along which the threads of a warp are neighbours.
    X,
    /// The second axis.
    Y,
    /// The third axis.
    Z,
}

impl Axis {
    /// The three axes in order.
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];

    /// `"x"`, `"y"` or `"z"`.
    #[must_use]
    pub const fn name(self) -> &'static str {
        ["x", "y", "z"][self as usize]
    }
}

/// A size on three axes, like CUDA's `dim3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dim3 {
    /// The size on x.
    pub x: u32,
    /// The size on y.
    pub y: u32,
    /// The size on z.
    pub z: u32,
}

impl Dim3 {
    /// A size from its three axes.
    #[inline]
    #[must_use]
    pub const fn new(x: u32, y: u32, z: u32) -> Self {
        Self { x, y, z }
    }

    /// The product of the axes: the threads of a block, or the blocks of a grid.
    #[inline]
    #[must_use]
    pub const fn volume(self) -> u128 {
        self.x as u128 * self.y as u128 * self.z as u128
    }
}

impl From<Dim3> for (u32, u32, u32) {
    fn from(size: Dim3) -> Self {
        (size.x, size.y, size.z)
    }
}

impl fmt::Display for Dim3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.x, self.y, self.z)
    }
}

/// The numbers that `cuLaunchKernel` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Blocks on each axis.
    pub grid: Dim3,
    /// Threads of a block on each axis.
    pub block: Dim3,
    /// Bytes of dynamic shared memory.
    pub shared: u32,
}
