//! Arguments whose types are known, as a tree: it takes any number, and needs no allocation.

use cudarc::driver::{CudaStream, DriverError};
use launch_core::__private::Argument;

use super::{ArgList, Args, ForeignBuffer, KernelArg, Launching, Signature};

/// No arguments.
pub struct NoArgs;

// SAFETY: no visits and no pointers.
unsafe impl ArgList for NoArgs {
    const SIGNATURE: Signature = Signature::Empty;

    type Pointers = ();

    #[inline(always)]
    fn each(&self, _: &mut impl FnMut(Argument)) {}

    #[inline(always)]
    fn each_stream<'s>(&'s self, _: &mut impl FnMut(&'s CudaStream)) {}

    #[inline(always)]
    fn bind(&mut self, _: Launching<'_>) -> Result<(), ForeignBuffer> {
        Ok(())
    }

    #[inline(always)]
    fn record(&self, _: &CudaStream) -> Result<(), DriverError> {
        Ok(())
    }
}

/// The arguments of `A`, then those of `B`.
#[repr(C)]
pub struct Pair<A, B>(pub A, pub B);

// SAFETY: only leaves and pairs are paired, and `repr(C)` lays their pointers out as one array.
unsafe impl<A: ArgList, B: ArgList> ArgList for Pair<A, B> {
    const SIGNATURE: Signature = Signature::Both(&A::SIGNATURE, &B::SIGNATURE);

    type Pointers = Pair<A::Pointers, B::Pointers>;

    #[inline(always)]
    fn each(&self, visit: &mut impl FnMut(Argument)) {
        self.0.each(visit);
        self.1.each(visit);
    }

    #[inline(always)]
    fn each_stream<'s>(&'s self, visit: &mut impl FnMut(&'s CudaStream)) {
        self.0.each_stream(visit);
        self.1.each_stream(visit);
    }

    #[inline(always)]
    fn bind(&mut self, on: Launching<'_>) -> Result<Self::Pointers, ForeignBuffer> {
        Ok(Pair(self.0.bind(on)?, self.1.bind(on)?))
    }

    #[inline(always)]
    fn record(&self, stream: &CudaStream) -> Result<(), DriverError> {
        self.0.record(stream)?;
        self.1.record(stream)
    }
}

/// The value of `args =` where it is not written as a tuple.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of a kernel's arguments",
    label = "not a list of arguments",
    note = "write a tuple, as in `args = (&mut y,)`, or pass an `Args` by value or by `&mut`"
)]
pub trait IntoArgList<Forms> {
    type List: ArgList;

    fn into_list(self) -> Self::List;
}

/// The arguments that `list` holds.
#[inline]
pub fn argument_list<Forms, L: IntoArgList<Forms>>(list: L) -> L::List {
    list.into_list()
}

macro_rules! lists {
    ($($type:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl IntoArgList<()> for $type {
            type List = Self;

            #[inline]
            fn into_list(self) -> Self {
                self
            }
        }
    )+};
}

lists!(Args<'_>, &mut Args<'_>);

/// Implements the trait for a tuple in a variable, of each length up to that given.
macro_rules! tuples {
    () => {
        #[diagnostic::do_not_recommend]
        impl IntoArgList<()> for () {
            type List = NoArgs;

            #[inline]
            fn into_list(self) -> NoArgs {
                NoArgs
            }
        }
    };
    ($first:ident $form:ident $($rest:ident $forms:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<'a, $form, $first: KernelArg<'a, $form> $(, $forms, $rest: KernelArg<'a, $forms>)*>
            IntoArgList<(&'a (), $form, $($forms,)*)> for ($first, $($rest,)*)
        {
            type List = tuples!(@type $first $($rest)*);

            #[inline]
            #[expect(non_snake_case, reason = "each value is named for its type")]
            fn into_list(self) -> Self::List {
                let ($first, $($rest,)*) = self;
                tuples!(@value $first $($rest)*)
            }
        }
        tuples!($($rest $forms)*);
    };
    (@type) => { NoArgs };
    (@type $first:ident $($rest:ident)*) => { Pair<$first::Leaf, tuples!(@type $($rest)*)> };
    (@value) => { NoArgs };
    (@value $first:ident $($rest:ident)*) => { Pair($first.leaf(), tuples!(@value $($rest)*)) };
}

tuples!(A FA B FB C FC D FD E FE F FF G FG H FH I FI J FJ K FK L FL);
