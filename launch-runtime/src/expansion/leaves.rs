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
use crate::args::tuple::{ArgList, Classified};

/// What the launch gets of any `list`, whose type the token takes.
#[inline(always)]
pub fn erased<A: ArgList>(list: &A, _: Token<A>) -> &[Arg] {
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
    /// What the launch gets.
    #[inline(always)]
    pub fn erased(&mut self) -> [Arg; N] {
        (self.erase)(&mut self.tuple)
    }
}

macro_rules! hold {
    ($name:ident $count:literal: $($class:ident $mark:ident)+) => {
        /// Holds that many arguments. The token takes their classes.
        #[inline(always)]
        #[allow(non_snake_case, clippy::too_many_arguments, reason = "each value is named for its type")]
        pub fn $name<'s, $($mark, $class: KernelArg<'s, $mark>),+>(
            $($class: $class,)+
            _: Token<Classes<($($class::Class,)+)>>,
        ) -> Held<($($class,)+), $count> {
            Held { tuple: ($($class,)+), erase: |($($class,)+)| [$($class.erase()),+] }
        }

        // SAFETY: `Described` is an array of `Argument`s, and no value of `Self` exists.
        unsafe impl<$($class: Class),+> ArgList for Classes<($($class,)+)> {
            type Described = [Argument; $count];

            const DESCRIBED: Option<Self::Described> = Some([$($class::ARGUMENT),+]);
        }

        impl<$($mark, $class: Class<Inner: Known<$mark>>),+> Classified<($($mark,)+)> for Classes<($($class,)+)> {
            const CLASSIFIED: Option<Self::Described> = Some([$(classified::<$class, $mark>()),+]);
        }
    };
}

hold!(hold1 1: A MA);
hold!(hold2 2: A MA B MB);
hold!(hold3 3: A MA B MB C MC);
hold!(hold4 4: A MA B MB C MC D MD);
hold!(hold5 5: A MA B MB C MC D MD E ME);
hold!(hold6 6: A MA B MB C MC D MD E ME F MF);
hold!(hold7 7: A MA B MB C MC D MD E ME F MF G MG);
hold!(hold8 8: A MA B MB C MC D MD E ME F MF G MG H MH);
hold!(hold9 9: A MA B MB C MC D MD E ME F MF G MG H MH I MI);
hold!(hold10 10: A MA B MB C MC D MD E ME F MF G MG H MH I MI J MJ);
hold!(hold11 11: A MA B MB C MC D MD E ME F MF G MG H MH I MI J MJ K MK);
hold!(hold12 12: A MA B MB C MC D MD E ME F MF G MG H MH I MI J MJ K MK L ML);
hold!(hold13 13: A MA B MB C MC D MD E ME F MF G MG H MH I MI J MJ K MK L ML M MM);
hold!(hold14 14: A MA B MB C MC D MD E ME F MF G MG H MH I MI J MJ K MK L ML M MM N MN);
hold!(hold15 15: A MA B MB C MC D MD E ME F MF G MG H MH I MI J MJ K MK L ML M MM N MN O MO);
hold!(hold16 16: A MA B MB C MC D MD E ME F MF G MG H MH I MI J MJ K MK L ML M MM N MN O MO P MP);
