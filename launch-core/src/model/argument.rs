//! What a launch passes, and what a kernel takes.

use super::primitive::Primitive;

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

/// What is known of the Rust type of a value, or of a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// A number.
    Primitive(Primitive),
    /// An array.
    Array,
    /// A type of the program's own, or a generic one that is not known yet.
    Other,
}

/// How an argument is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// As a copy of its bytes.
    Value(Type),
    /// As the address of a buffer.
    Buffer {
        /// Whether that is borrowed mutably.
        is_mut: bool,
        /// The type of its elements.
        element: Type,
    },
    /// As a null pointer, or as what may be one.
    Null,
    /// As the struct of the items of a tuple.
    Tuple,
    /// In a way that is known only at run time. Its size counts as 0.
    Unknown,
}

/// What a launch passes in one position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    /// Its size in bytes.
    pub size: usize,
    /// Its alignment in bytes.
    pub align: usize,
    /// Whether it is a value, a buffer or null, and of which type.
    pub passing: Passing,
}

impl Argument {
    /// A device pointer.
    #[inline(always)]
    pub const fn pointer(passing: Passing) -> Self {
        Self { size: size_of::<u64>(), align: align_of::<u64>(), passing }
    }

    /// The kind to compare with the parameter's. A 16-bit float counts as `Bytes`, since PTX declares it as a struct.
    #[inline]
    pub(crate) const fn kind(&self) -> Kind {
        match self.passing {
            Passing::Buffer { .. } | Passing::Null => Kind::Pointer,
            Passing::Value(Type::Primitive(Primitive::F32 | Primitive::F64)) => Kind::Float,
            Passing::Value(Type::Primitive(primitive)) if !primitive.is_float() => Kind::Integer,
            Passing::Value(_) | Passing::Tuple | Passing::Unknown => Kind::Bytes,
        }
    }
}

/// Lays out the items of a tuple as `#[repr(C)]` lays out the fields of a struct.
#[derive(Clone, Copy, Debug)]
pub struct TupleLayout {
    end: usize,
    align: usize,
    is_known: bool,
}

impl TupleLayout {
    /// The layout of no items.
    pub const EMPTY: Self = Self { end: 0, align: 1, is_known: true };

    /// Appends `item`, and gives its offset.
    pub const fn push(&mut self, item: &Argument) -> usize {
        let offset = self.end.next_multiple_of(item.align);
        self.end = offset + item.size;
        self.align = if item.align > self.align { item.align } else { self.align };
        self.is_known &= !matches!(item.passing, Passing::Unknown);
        offset
    }

    /// The tuple as one argument.
    pub const fn argument(self) -> Argument {
        match self.is_known {
            true => {
                Argument { size: self.end.next_multiple_of(self.align), align: self.align, passing: Passing::Tuple }
            }
            false => Argument { size: 0, align: 1, passing: Passing::Unknown },
        }
    }
}

/// Names an argument, or an item of a tuple among the arguments. Both count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArgumentIndex {
    /// The position of the argument.
    pub argument: usize,
    /// The position of the item. The items of a nested tuple each count as one.
    pub item: Option<u32>,
}

impl ArgumentIndex {
    /// The whole argument at this position.
    pub const fn whole(argument: usize) -> Self {
        Self { argument, item: None }
    }
}
