//! What const evaluation knows of an argument, by its type.
//!
//! An element's type has no bound to ask, and may be generic. So [`Known`] holds for every type under the
//! mark `u8`, and for numbers and arrays under `i32` too. A site gives each argument a bare `0` as its mark.
//! Where both hold, rustc lets that fall back to `i32`, once it has inferred all else.

use std::marker::PhantomData;

use launch_core::__private::{Argument, Passing, Primitive, Type};

/// The part of an argument's type that the rules ask about.
pub trait Class {
    /// The type of a value, or of a buffer's elements.
    type Inner;

    /// With that type unknown.
    const ARGUMENT: Argument;
}

/// The class of a value.
pub struct Value<T>(PhantomData<fn() -> T>);

impl<T> Class for Value<T> {
    type Inner = T;

    const ARGUMENT: Argument =
        Argument { size: size_of::<T>(), align: align_of::<T>(), passing: Passing::Value(Type::Other) };
}

/// The class of a buffer.
pub struct Elements<T, const IS_MUT: bool>(PhantomData<fn() -> T>);

impl<T, const IS_MUT: bool> Class for Elements<T, IS_MUT> {
    type Inner = T;

    const ARGUMENT: Argument = Argument::pointer(Passing::Buffer { is_mut: IS_MUT, element: Type::Other });
}

/// The class of an `Option` of a buffer.
pub enum Optional {}

impl Class for Optional {
    type Inner = ();

    const ARGUMENT: Argument = Argument::pointer(Passing::Null);
}

/// The class of an argument whose value decides what it is.
pub enum Undecided {}

impl Class for Undecided {
    type Inner = ();

    const ARGUMENT: Argument = Argument { size: 0, align: 1, passing: Passing::Unknown };
}

/// A type as far as `Mark` lets it be told.
pub trait Known<Mark> {
    const TYPE: Type;
}

impl<T> Known<u8> for T {
    const TYPE: Type = Type::Other;
}

impl<T, const N: usize> Known<i32> for [T; N] {
    const TYPE: Type = Type::Array;
}

macro_rules! primitives {
    ($($type:ty = $primitive:ident),+) => {$(
        impl Known<i32> for $type {
            const TYPE: Type = Type::Primitive(Primitive::$primitive);
        }
    )+};
}

primitives!(u8 = U8, u16 = U16, u32 = U32, u64 = U64, u128 = U128, usize = Usize, bool = Bool, f32 = F32);
primitives!(i8 = I8, i16 = I16, i32 = I32, i64 = I64, i128 = I128, isize = Isize, f64 = F64);
#[cfg(feature = "f16")]
primitives!(half::f16 = F16, half::bf16 = Bf16);

/// The argument of the class `C`, with its inner type.
pub(crate) const fn classified<C: Class<Inner: Known<Mark>>, Mark>() -> Argument {
    let mut argument = C::ARGUMENT;
    if let Passing::Value(inner) | Passing::Buffer { element: inner, .. } = &mut argument.passing {
        *inner = <C::Inner as Known<Mark>>::TYPE;
    }
    argument
}
