//! What a launch passes, and what a kernel takes.

/// How a value's bytes are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An integer or a `bool`. As a parameter it takes pointers too: PTX marks them only sometimes.
    Integer,
    /// A floating-point number.
    Float,
    /// The address of a buffer.
    Pointer,
    /// A struct, or a value of which only the size is known.
    Bytes,
}

/// What a kernel takes in one position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its size in bytes.
    pub size: u32,
    /// How the kernel reads it.
    pub kind: Kind,
    /// Its name in the PTX; empty if that is not known.
    pub name: &'static str,
}

/// What a launch passes in one position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    /// Its size in bytes.
    pub size: usize,
    /// Its alignment in bytes.
    pub align: usize,
    /// What it is.
    pub kind: Kind,
}

impl Argument {
    /// A device pointer.
    pub const POINTER: Self = Self::of::<u64>(Kind::Pointer);

    /// A value of type `T`.
    #[inline]
    pub const fn of<T>(kind: Kind) -> Self {
        Self { size: size_of::<T>(), align: align_of::<T>(), kind }
    }
}
