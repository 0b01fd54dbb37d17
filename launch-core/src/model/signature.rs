//! What a kernel's code does with its parameters and with the shape of its launch.

use core::fmt;

use super::argument::{Kind, Parameter};
use super::primitive::Primitive;

/// What a kernel does with one parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Nothing in the code shows its type.
    Unknown,
    /// The kernel computes on it as a number of this type. The sign of an integer is a guess.
    Value(Primitive),
    /// The kernel dereferences it. The element type is given if it is certain.
    Pointer(Access, Option<Element>),
}

/// What a kernel does through a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It only reads.
    Read,
    /// It may write: the pointer escapes to where the analysis cannot follow it.
    Uncertain,
    /// It writes.
    Written,
}

/// The type that a kernel computes on after loading through a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    /// The type. The sign of an integer is a guess.
    pub primitive: Primitive,
    /// Whether the buffer may hold wider integers, of which this is a part. A compiler may load only the half that is
    /// used, and programs keep pairs of 16-bit floats in a `u32`.
    pub may_be_part: bool,
    /// Whether an integer may be the bits of floats, so that only its size is certain.
    pub may_be_float: bool,
}

/// How a kernel uses the shape of its launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchUsage {
    /// The axes of `threadIdx` and `blockDim` that it reads.
    pub block: AxesRead,
    /// The axes of `blockIdx` and `gridDim` that it reads.
    pub grid: AxesRead,
    /// Whether it can tell the lanes of a warp apart without `threadIdx`, as by `%laneid` or a shuffle.
    pub tells_lanes_apart: bool,
    /// Whether it uses dynamic shared memory, and never reads `%dynamic_smem_size`.
    pub needs_dynamic_shared: bool,
    /// Whether it may have a `griddepcontrol.wait`.
    pub may_wait: bool,
}

/// The axes of a block or a grid that a kernel may read, as bit masks: 1 for x, 2 for y and 4 for z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AxesRead {
    /// The axes of `threadIdx` or `blockIdx`.
    pub positions: u8,
    /// The axes of `blockDim` or `gridDim`.
    pub sizes: u8,
}

impl Element {
    /// Whether `other` accepts the same buffers, which is so if they differ at most in sign.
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
    /// The usage to assume of a kernel that cannot be analysed. No strict check refuses a launch with it.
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
