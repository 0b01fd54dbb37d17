//! Arguments whose types are known, as a tree of [`Pair`]s. In memory the tree is an array of erased arguments,
//! and its type tells const evaluation what they are. A short tuple written at the site uses `arg_holders` instead.

use std::marker::PhantomData;

use launch_core::__private::Argument;

use super::class::{Class, Known, classified};
use super::erased::Arg;
use super::kernel_arg::KernelArg;
use super::list::Args;

/// The type of a site's arguments.
///
/// # Safety
///
/// `Described` is laid out as an array of `Argument`s.
pub unsafe trait ArgList: Sized {
    /// What const evaluation knows of each argument.
    type Described: Copy;

    /// `None` for a list that is built at run time.
    const DESCRIBED: Option<Self::Described>;
}

/// Arguments that a site holds in erased form.
pub trait Erased {
    /// The arguments as `launch` takes them.
    fn erased(&self) -> &[Arg];
}

/// Erased arguments that lie within the value itself. Only such values can be paired.
///
/// # Safety
///
/// `Self` is laid out as an array of valid `Arg`s.
pub unsafe trait Inline {}

// SAFETY: it is an empty array.
unsafe impl Inline for NoArgs {}
// SAFETY: it is one `Arg`, whose data stays borrowed for as long as the leaf lives.
unsafe impl<C> Inline for Leaf<'_, C> {}
// SAFETY: `repr(C)` lays two arrays of one type out as one.
unsafe impl<A: Inline, B: Inline> Inline for Pair<A, B> {}

impl<T: Inline> Erased for T {
    #[inline(always)]
    fn erased(&self) -> &[Arg] {
        // SAFETY: by the contract of `Inline`.
        unsafe { std::slice::from_raw_parts((&raw const *self).cast(), const { size_of::<T>() / size_of::<Arg>() }) }
    }
}

/// A list whose description also has the type of each number and element. [`class`](super::class) explains `Marks`.
pub trait Classified<Marks>: ArgList {
    const CLASSIFIED: Option<Self::Described>;
}

/// `described` as a slice.
pub(crate) const fn described<A: ArgList>(described: &A::Described) -> &[Argument] {
    let len = size_of::<A::Described>() / size_of::<Argument>();
    // SAFETY: by the contract of the trait.
    unsafe { std::slice::from_raw_parts((&raw const *described).cast(), len) }
}

/// No arguments.
#[repr(C)]
pub struct NoArgs([Arg; 0]);

/// No arguments.
pub const NO_ARGS: NoArgs = NoArgs([]);

// SAFETY: `Described` is an array.
unsafe impl ArgList for NoArgs {
    type Described = [Argument; 0];

    const DESCRIBED: Option<Self::Described> = Some([]);
}

impl<Marks> Classified<Marks> for NoArgs {
    const CLASSIFIED: Option<Self::Described> = Self::DESCRIBED;
}

/// One argument of the class `C`, borrowed for `'s`.
#[repr(transparent)]
pub struct Leaf<'s, C>(Arg, PhantomData<(&'s mut (), Unowned<C>)>);

type Unowned<C> = fn() -> C;

// SAFETY: a leaf does nothing by itself. What it points to is a temporary of the same site, so a future
// that holds the leaf is `Send` only if that is too.
unsafe impl<C> Send for Leaf<'_, C> {}

// SAFETY: `Described` is one `Argument`.
unsafe impl<C: Class> ArgList for Leaf<'_, C> {
    type Described = Argument;

    const DESCRIBED: Option<Argument> = Some(C::ARGUMENT);
}

impl<Mark, C: Class<Inner: Known<Mark>>> Classified<Mark> for Leaf<'_, C> {
    const CLASSIFIED: Option<Argument> = Some(classified::<C, Mark>());
}

/// One argument of a tuple, from the temporary that it was moved into.
#[inline]
pub fn argument<'s, Form, A: KernelArg<'s, Form>>(held: &'s mut (A,)) -> Leaf<'s, A::Class> {
    Leaf(held.0.erase(), PhantomData)
}

/// The arguments of `A`, then those of `B`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pair<A, B>(pub A, pub B);

// SAFETY: `repr(C)` lays two arrays of one type out as one.
unsafe impl<A: ArgList, B: ArgList> ArgList for Pair<A, B> {
    type Described = Pair<A::Described, B::Described>;

    const DESCRIBED: Option<Self::Described> = both(A::DESCRIBED, B::DESCRIBED);
}

impl<M, N, A: Classified<M>, B: Classified<N>> Classified<(M, N)> for Pair<A, B> {
    const CLASSIFIED: Option<Self::Described> = both(A::CLASSIFIED, B::CLASSIFIED);
}

const fn both<A: Copy, B: Copy>(first: Option<A>, second: Option<B>) -> Option<Pair<A, B>> {
    match (first, second) {
        (Some(first), Some(second)) => Some(Pair(first, second)),
        _ => None,
    }
}

/// The arguments of an [`Args`].
pub struct Listed<'s>(&'s [Arg]);

// SAFETY: `Described` is an array.
unsafe impl ArgList for Listed<'_> {
    type Described = [Argument; 0];

    const DESCRIBED: Option<Self::Described> = None;
}

impl Erased for Listed<'_> {
    #[inline(always)]
    fn erased(&self) -> &[Arg] {
        self.0
    }
}

impl<Marks> Classified<Marks> for Listed<'_> {
    const CLASSIFIED: Option<Self::Described> = None;
}

/// The value of `args =` where it is not written as a tuple.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of a kernel's arguments",
    label = "not a list of arguments",
    note = "write a tuple, as in `args = (&mut y,)`, or pass an `Args` by value or by `&mut`"
)]
pub trait AsArgList<'s, Forms> {
    type List: ArgList + Erased;

    fn list(&'s mut self) -> Self::List;
}

/// The arguments of a list, from the temporary that it was moved into.
#[inline]
pub fn argument_list<'s, Forms, L: AsArgList<'s, Forms>>(held: &'s mut (L,)) -> L::List {
    held.0.list()
}

macro_rules! lists {
    ($($type:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<'s> AsArgList<'s, ()> for $type {
            type List = Listed<'s>;

            #[inline]
            fn list(&'s mut self) -> Listed<'s> {
                Listed(self.erased())
            }
        }
    )+};
}

lists!(Args<'_>, &mut Args<'_>);

/// Implements the trait for a tuple in a variable, of each length up to that given.
macro_rules! tuples {
    () => {
        #[diagnostic::do_not_recommend]
        impl AsArgList<'_, ()> for () {
            type List = NoArgs;

            #[inline]
            fn list(&mut self) -> NoArgs {
                NO_ARGS
            }
        }
    };
    ($first:ident $form:ident $($rest:ident $forms:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<'s, $form, $first: KernelArg<'s, $form> $(, $forms, $rest: KernelArg<'s, $forms>)*>
            AsArgList<'s, ($form, $($forms,)*)> for ($first, $($rest,)*)
        {
            type List = tuples!(@type $first $($rest)*);

            #[inline]
            #[expect(non_snake_case, reason = "each value is named for its type")]
            fn list(&'s mut self) -> Self::List {
                let ($first, $($rest,)*) = self;
                tuples!(@value $first $($rest)*)
            }
        }
        tuples!($($rest $forms)*);
    };
    (@type) => { NoArgs };
    (@type $first:ident $($rest:ident)*) => { Pair<Leaf<'s, $first::Class>, tuples!(@type $($rest)*)> };
    (@value) => { NO_ARGS };
    (@value $first:ident $($rest:ident)*) => { Pair(Leaf($first.erase(), PhantomData), tuples!(@value $($rest)*)) };
}

tuples!(A FA B FB C FC D FD E FE F FF G FG H FH I FI J FJ K FK L FL);
