//! Hands a site's arguments to the launch, and their types to const evaluation.
//!
//! rustc takes far longer over a call for each argument and a tree of pairs than over one call. So each usual
//! number of arguments has a function of its own.

use std::convert::Infallible;
use std::marker::PhantomData;

use launch_core::__private::Argument;

use super::compile_time::Token;
use crate::args::class::{Class, Known, classified};
use crate::args::erased::Arg;
use crate::args::kernel_arg::KernelArg;
use crate::args::tuple::{ArgList, Classified, Erased};

/// The arguments of `list` as `launch` takes them. The token carries the type of `list` to const evaluation.
#[inline(always)]
pub fn erased<A: Erased>(list: &A, _: Token<A>) -> &[Arg] {
    list.erased()
}

/// Stands for arguments of the classes in the tuple `T`.
pub struct Classes<T>(Infallible, PhantomData<T>);

/// The `N` arguments of a site, in a temporary that outlives the launch.
pub struct Held<T, const N: usize> {
    tuple: T,
    erase: fn(&mut T) -> [Arg; N],
}

impl<T, const N: usize> Held<T, N> {
    /// The arguments as `launch` takes them.
    #[inline(always)]
    pub fn erased(&mut self) -> [Arg; N] {
        (self.erase)(&mut self.tuple)
    }
}

launch_macros::holders!();

/// Describes the classes of that many arguments, and of each smaller number.
macro_rules! classes {
    () => {};
    ($first:ident $its_mark:ident $($rest:tt)*) => {
        classes!(@all $first $its_mark $($rest)*);
        classes!($($rest)*);
    };
    (@all $($class:ident $mark:ident)+) => {
        // SAFETY: `Described` is an array of `Argument`s.
        unsafe impl<$($class: Class),+> ArgList for Classes<($($class,)+)> {
            type Described = [Argument; [$(stringify!($class)),+].len()];

            const DESCRIBED: Option<Self::Described> = Some([$($class::ARGUMENT),+]);
        }

        impl<$($mark, $class: Class<Inner: Known<$mark>>),+> Classified<($($mark,)+)> for Classes<($($class,)+)> {
            const CLASSIFIED: Option<Self::Described> = Some([$(classified::<$class, $mark>()),+]);
        }
    };
}

classes!(A MA B MB C MC D MD E ME F MF G MG H MH I MI J MJ K MK L ML M MM N MN O MO P MP);
