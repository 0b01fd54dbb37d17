//! What a kernel's code does with its parameters and with the shape of its launch.

use core::fmt;

use super::argument::{Kind, Parameter};
use super::primitive::Primitive;

/// What a kernel does with one parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Nothing that tells its type.
    Unknown,
    /// It computes on it as this. The sign of an integer is a guess.
    Value(Primitive),
    /// It dereferences it, and computes on these elements if that is certain.
    Pointer(Access, Option<Element>),
}

/// What a kernel does through a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It only reads.
    Read,
    /// It reads, and hands the pointer to where it cannot be followed.
    Uncertain,
    /// It writes.
    Written,
}

/// What a kernel computes on, of the memory behind a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    /// The sign of an integer is a guess.
    pub primitive: Primitive,
    /// Whether that may be a part of a larger integer: a compiler loads only the half that is used, and
    /// programs keep pairs of 16-bit floats in a `u32`.
    pub may_be_part: bool,
    /// Whether an integer may be the bits of floats, so that only its size is certain.
    pub may_be_float: bool,
}

/// How a kernel uses the shape of its launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchUsage {
    /// Of `threadIdx` and `blockDim`.
    pub block: AxesRead,
    /// Of `blockIdx` and `gridDim`.
    pub grid: AxesRead,
    /// Whether the lanes of a warp differ by more than `threadIdx`.
    pub tells_lanes_apart: bool,
    /// Whether it uses dynamic shared memory without asking how much there is.
    pub needs_dynamic_shared: bool,
    /// Whether it may have a `griddepcontrol.wait`.
    pub may_wait: bool,
}

/// The axes of a block or of a grid that a kernel may read, with a bit for each from x up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AxesRead {
    /// Those on which it reads its own position.
    pub positions: u8,
    /// Those on which it reads the size.
    pub sizes: u8,
}

impl Element {
    /// Whether the same buffers suit `other`.
    pub fn is_like(self, other: Self) -> bool {
        let are_integers = !self.primitive.is_float() && !other.primitive.is_float();
        let is_same_but_for_sign = are_integers && self.primitive.size() == other.primitive.size();
        self == other || (is_same_but_for_sign && Self { primitive: other.primitive, ..self } == other)
    }
}

impl AxesRead {
    /// Every axis.
    pub const ALL: Self = Self { positions: 7, sizes: 7 };
}

impl LaunchUsage {
    /// Those that refuse nothing.
    pub const UNKNOWN: Self = Self {
        block: AxesRead::ALL,
        grid: AxesRead::ALL,
        tells_lanes_apart: true,
        needs_dynamic_shared: false,
        may_wait: true,
    };
}

impl Role {
    /// How Rust would write an argument for `parameter`.
    pub fn display(self, parameter: &Parameter) -> impl fmt::Display + use<> {
        let Parameter { size, kind, .. } = *parameter;
        fmt::from_fn(move |f| match (self, kind, size) {
            (Self::Pointer(access, element), ..) => {
                let borrow = match access {
                    Access::Read => "&",
                    Access::Uncertain => "&mut? ",
                    Access::Written => "&mut ",
                };
                write!(
                    f,
                    "{borrow}[{}]",
                    element.filter(|element| !element.may_be_float).map_or("_", |element| element.primitive.name())
                )
            }
            (_, Kind::Float, _) => write!(f, "f{}", u64::from(size) * 8),
            (Self::Value(primitive), ..) => f.write_str(primitive.name()),
            (_, Kind::Integer, 1) => f.write_str("u8"),
            (_, Kind::Integer, 2 | 4) => write!(f, "i{}", size * 8),
            (_, _, 8) => f.write_str("_"),
            _ => write!(f, "[u8; {size}]"),
        })
    }
}
