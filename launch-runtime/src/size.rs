//! Reads a size of any integer type, the same way in const evaluation and at run time.
//!
//! Const evaluation cannot call trait methods, so each type describes its layout in a constant, and
//! one `const fn` reads them all.

use std::mem::offset_of;

use launch_core::__private::Extent;
use launch_core::{Axis, Dim3, Number};

/// A size of one to three axes: an integer, a tuple or an array of integers, a [`Dim3`], or a
/// reference to one of these.
///
/// # Safety
///
/// The hidden constant describes the type's memory. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a size",
    label = "not a size",
    note = "a size is an integer, or a tuple or an array of one to three integers"
)]
pub unsafe trait Size: Copy + Sealed {
    #[doc(hidden)]
    const LAYOUT: Layout;
}

/// Any primitive integer type, or a reference to one.
///
/// # Safety
///
/// The hidden constant describes the type's memory. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer",
    label = "not an integer",
    note = "an axis of a size, and `shared`, take any primitive integer type; a function for `shared` is written `|block| f(block)`"
)]
pub unsafe trait Integer: Size {
    #[doc(hidden)]
    const FIELD: Field;
}

pub trait Sealed {}

impl<S: Sealed> Sealed for &S {}

/// Where the axes of a size lie, after following `references`.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    references: usize,
    axes: [Option<Field>; 3],
}

/// Where an integer lies: at `offset`, and then behind `references`.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    offset: usize,
    references: usize,
    bytes: usize,
    signed: bool,
}

const fn at<I: Integer>(offset: usize) -> Option<Field> {
    Some(Field { offset, ..I::FIELD })
}

macro_rules! sizes {
    ($(<$($param:ident),*> $type:ty = $axes:expr;)+) => {$(
        impl<$($param),*> Sealed for $type {}

        // SAFETY: each field is an `Integer` at its offset within the type.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($param: Integer),*> Size for $type {
            const LAYOUT: Layout = Layout { references: 0, axes: $axes };
        }
    )+};
}

macro_rules! integers {
    ($($type:ty),+) => {$(
        // SAFETY: the width and the sign are those of the type.
        #[diagnostic::do_not_recommend]
        unsafe impl Integer for $type {
            const FIELD: Field = Field { offset: 0, references: 0, bytes: size_of::<Self>(), signed: Self::MIN != 0 };
        }
        sizes! { <> $type = [at::<Self>(0), None, None]; }
    )+};
}

integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

sizes! {
    <X> (X,) = [at::<X>(offset_of!(Self, 0)), None, None];
    <X, Y> (X, Y) = [at::<X>(offset_of!(Self, 0)), at::<Y>(offset_of!(Self, 1)), None];
    <X, Y, Z> (X, Y, Z) = [at::<X>(offset_of!(Self, 0)), at::<Y>(offset_of!(Self, 1)), at::<Z>(offset_of!(Self, 2))];
    <I> [I; 1] = [at::<I>(0), None, None];
    <I> [I; 2] = [at::<I>(0), at::<I>(size_of::<I>()), None];
    <I> [I; 3] = [at::<I>(0), at::<I>(size_of::<I>()), at::<I>(2 * size_of::<I>())];
    <> Dim3 = [at::<u32>(offset_of!(Self, x)), at::<u32>(offset_of!(Self, y)), at::<u32>(offset_of!(Self, z))];
}

// SAFETY: `S` is sized, so the reference is a thin pointer to what `S::LAYOUT` describes.
#[diagnostic::do_not_recommend]
unsafe impl<S: Size> Size for &S {
    const LAYOUT: Layout = Layout { references: S::LAYOUT.references + 1, ..S::LAYOUT };
}

// SAFETY: `I` is sized, so the reference is a thin pointer to what `I::FIELD` describes.
#[diagnostic::do_not_recommend]
unsafe impl<I: Integer> Integer for &I {
    const FIELD: Field = Field { references: I::FIELD.references + 1, ..I::FIELD };
}

/// The value of an integer.
#[inline]
pub const fn number<I: Integer>(integer: I) -> Number {
    // SAFETY: `FIELD` describes `I`.
    unsafe { read((&raw const integer).cast(), I::FIELD) }
}

/// The value of a size. An axis that it lacks is 1.
#[inline]
pub const fn extent<S: Size>(size: S) -> Extent {
    // SAFETY: `LAYOUT` says how many references lead to the axes.
    let base = unsafe { follow((&raw const size).cast(), S::LAYOUT.references) };
    let (mut extent, mut axis) = (Extent::new([1; 3]), 0);
    while axis < 3 {
        if let Some(field) = S::LAYOUT.axes[axis] {
            // SAFETY: `LAYOUT` describes the value at `base`.
            extent = extent.with(Axis::ALL[axis], unsafe { read(base, field) });
        }
        axis += 1;
    }
    extent
}

/// # Safety
///
/// `pointer` starts a chain of at least that many thin references.
#[inline(always)]
const unsafe fn follow(mut pointer: *const u8, mut references: usize) -> *const u8 {
    while references > 0 {
        // SAFETY: by the caller's promise, a reference lies here.
        pointer = unsafe { *pointer.cast::<*const u8>() };
        references -= 1;
    }
    pointer
}

/// # Safety
///
/// `field` describes an integer of the live value at `base`.
#[inline(always)]
const unsafe fn read(base: *const u8, field: Field) -> Number {
    // SAFETY: by the caller's promise, an aligned integer of this width and sign lies there.
    unsafe {
        let at = follow(base.add(field.offset), field.references);
        match (field.bytes, field.signed) {
            (1, false) => Number::from_u128(*at as u128),
            (2, false) => Number::from_u128(*at.cast::<u16>() as u128),
            (4, false) => Number::from_u128(*at.cast::<u32>() as u128),
            (8, false) => Number::from_u128(*at.cast::<u64>() as u128),
            (_, false) => Number::from_u128(*at.cast::<u128>()),
            (1, true) => Number::from_i128(*at.cast::<i8>() as i128),
            (2, true) => Number::from_i128(*at.cast::<i16>() as i128),
            (4, true) => Number::from_i128(*at.cast::<i32>() as i128),
            (8, true) => Number::from_i128(*at.cast::<i64>() as i128),
            (_, true) => Number::from_i128(*at.cast::<i128>()),
        }
    }
}
