//! Hands a site's arguments to the launch, and their types to const evaluation.
//!
//! rustc takes far longer over a tree of pairs than over one flat struct, and over a type with lifetimes than
//! over one without. So each usual number of arguments has a struct of its own.

use std::convert::Infallible;
use std::marker::PhantomData;

use launch_core::__private::Argument;

use super::compile_time::Token;
use crate::args::erased::Arg;
use crate::args::kernel_arg::Class;
use crate::args::tuple::{ArgList, Leaf};

/// What the launch gets of any `list`, whose type the token takes.
#[inline(always)]
pub fn erased<A: ArgList>(list: &A, _: Token<A>) -> &[Arg] {
    list.erased()
}

/// Stands for arguments of the classes in the tuple `T`.
pub struct Classes<T>(Infallible, PhantomData<T>);

macro_rules! leaves {
    ([$($class:ident)*]) => {};
    ([$($class:ident)*] $name:ident $next:ident $($rest:ident)*) => {
        leaves!(@one $name $($class)* $next);
        leaves!([$($class)* $next] $($rest)*);
    };
    (@one $name:ident $($class:ident)+) => {
        /// That many arguments.
        #[repr(C)]
        pub struct $name<'s, $($class),+>($(pub Leaf<'s, $class>),+);

        impl<$($class),+> $name<'_, $($class),+> {
            /// What the launch gets. The token takes their classes.
            #[inline(always)]
            pub fn erased(&self, _: Token<Classes<($($class,)+)>>) -> &[Arg] {
                // SAFETY: each leaf is one valid `Arg`, and `repr(C)` lays them out as an array.
                unsafe { &*(self as *const Self as *const [Arg; [$(stringify!($class)),+].len()]) }
            }
        }

        // SAFETY: `Described` is an array of `Argument`s, and no value of `Self` exists.
        unsafe impl<$($class: Class),+> ArgList for Classes<($($class,)+)> {
            type Described = [Argument; [$(stringify!($class)),+].len()];

            const DESCRIBED: Option<Self::Described> = Some([$($class::ARGUMENT),+]);
        }
    };
}

leaves! {
    [] Leaves1 A Leaves2 B Leaves3 C Leaves4 D Leaves5 E Leaves6 F Leaves7 G Leaves8 H
    Leaves9 I Leaves10 J Leaves11 K Leaves12 L Leaves13 M Leaves14 N Leaves15 O Leaves16 P
}
