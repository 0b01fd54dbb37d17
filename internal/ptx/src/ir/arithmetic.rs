//! Types, and the operations on them that are modelled exactly.

use super::Space;

/// How the bits of a type are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// `.b32` and the like, and `.pred`.
    Bits,
    /// `.u32` and the like.
    Unsigned,
    /// `.s32` and the like.
    Signed,
    /// `.f32` or `.f64`.
    Float,
    /// Any smaller float, alone or packed.
    Narrow,
}

/// The type of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    /// How it is read.
    pub class: Class,
    /// Its width; 1 for a predicate.
    pub bits: u8,
}

impl Type {
    /// `.pred`.
    pub const PREDICATE: Self = Self { class: Class::Bits, bits: 1 };
}

/// A function of up to four operands, named for its instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the PTX ISA describes each")]
pub enum Arithmetic {
    Mov,
    /// `cvta`: the same place, as an address of this state space or as a generic one.
    Cvta {
        space: Space,
        to_generic: bool,
    },
    Add,
    Sub,
    /// `mul.lo` or `mad.lo`, `mul24.lo` aside. A `mul` has no third operand, which counts as 0.
    Mad,
    MadHigh,
    MadWide,
    Mad24,
    Div,
    Rem,
    Abs,
    Neg,
    Min,
    Max,
    Sad,
    And,
    Or,
    Xor,
    Not,
    Cnot,
    Lop3,
    Shl,
    Shr,
    Funnel {
        is_left: bool,
        wraps: bool,
    },
    Popc,
    Clz,
    Brev,
    Bfind {
        gives_shift: bool,
    },
    Bfe,
    Bfi,
    Prmt,
    Selp,
    /// A comparison, as a predicate.
    Test(Comparison),
    /// `cvt` from this type.
    Convert {
        from: Type,
        rounding: Rounding,
        saturates: bool,
    },
    Float(FloatOp),
}

/// Float arithmetic that is rounded to the nearest, once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the PTX ISA describes each")]
pub enum FloatOp {
    /// With no `.rn`, the assembler may fuse a product and a sum, and round only the latter.
    Add {
        may_fuse: bool,
    },
    Sub {
        may_fuse: bool,
    },
    Mul {
        may_fuse: bool,
    },
    Fma,
    Div,
    Rcp,
    Sqrt,
    Abs,
    Neg,
    Min,
    Max,
}

/// The rounding of a conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// None is named, or `.rn`.
    Nearest,
    /// `.rz`, `.rm` or `.rp`.
    Directed,
    /// `.rni`.
    WholeNearest,
    /// `.rzi`.
    WholeTowardZero,
    /// `.rmi`.
    WholeDown,
    /// `.rpi`.
    WholeUp,
}

/// For which orders of two operands a comparison holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    /// The first is less.
    pub less: bool,
    /// They are equal.
    pub equal: bool,
    /// The first is greater.
    pub greater: bool,
    /// One is a NaN.
    pub unordered: bool,
}
