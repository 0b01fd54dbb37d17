//! What const evaluation knows of an argument, by its type.
//!
//! The rules ask whether a type is `f32`, `u8` and so on, but Rust has no specialisation and the type may be generic.
//! So the site passes a literal `0` for each argument, called its mark. [`Known`] is implemented for every type with a
//! mark of `u8`, and also for numbers and arrays with a mark of `i32`. If only the first fits, rustc makes the `0` a
//! `u8`. If both fit, the `0` falls back to `i32`, which selects the impl that names the type.

use std::marker::PhantomData;

use launch_core::__private::{Argument, Passing, Primitive, Type};

/// The part of an argument's type that the rules ask about.
pub trait Class {
    /// The type of a value, or of a buffer's elements.
    type Inner;

    /// The argument, with that type left as unknown.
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

/// The class of an `Option` of a buffer of the class `C`.
pub struct Optional<C>(PhantomData<C>);

impl<C> Class for Optional<C> {
    type Inner = ();

    const ARGUMENT: Argument = Argument::pointer(Passing::Null);
}

/// The class of an argument whose value decides what it is.
pub enum Undecided {}

impl Class for Undecided {
    type Inner = ();

    const ARGUMENT: Argument = Argument { size: 0, align: 1, passing: Passing::Unknown };
}

/// What is known of a type, given the type of its mark.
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
