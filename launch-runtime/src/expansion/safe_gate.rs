//! The methods of a [`Gate`] whose kernel is safe, and what they demand of its arguments' types.

use super::arg_holders::Classes;
use super::gate::Gate;
use crate::args::class::{Elements, Optional, Undecided, Value};
use crate::args::structs::Struct;
use crate::args::tuple::{Leaf, Listed, NoArgs, Pair};
use crate::error::LaunchError;
use crate::kernel::typed::{Declared, Safe};
use crate::launch::launch;
use crate::launch::launched::Launched;
use crate::tune::launch_tuned;

/// The launch of a safe kernel with the arguments `A`.
pub trait SafeGate<A> {
    /// Checks, guards and launches.
    fn launch(self) -> Result<Launched, LaunchError>
    where
        A: SafeArguments;

    /// The same, for a site with `tune`.
    fn launch_tuned(self, is_on: bool) -> Result<Launched, LaunchError>
    where
        A: SafeArguments;
}

impl<K: Declared<Safety = Safe>, A> SafeGate<A> for Gate<'_, K, A> {
    #[inline(always)]
    #[track_caller]
    fn launch(self) -> Result<Launched, LaunchError>
    where
        A: SafeArguments,
    {
        // SAFETY: the callee was made for `K`, so it `is_safe`. Such a launch demands nothing but `Confined`.
        unsafe { launch(self.site) }
    }

    #[inline(always)]
    #[track_caller]
    fn launch_tuned(self, is_on: bool) -> Result<Launched, LaunchError>
    where
        A: SafeArguments,
    {
        // SAFETY: as above.
        unsafe { launch_tuned(self.site, is_on) }
    }
}

/// An element that a kernel may fill with any bits.
#[diagnostic::on_unimplemented(
    message = "a safe launch cannot write a buffer of `{Self}`",
    label = "`{Self}` is not `bytemuck::Pod`",
    note = "the kernel could write any bits, so each must be a value: use numbers, or derive `Pod` for a `#[repr(C)]` struct"
)]
pub trait AnyBits {}

#[diagnostic::do_not_recommend]
impl<T: bytemuck::Pod> AnyBits for T {}

/// [`Confined`] under another name, so that rustc's error does not list all impls of that.
pub trait SafeArguments {}

impl<A: Confined> SafeArguments for A {}

/// Arguments, or the class of one, in which each `&mut` buffer that the type shows has [`AnyBits`] elements. The launch
/// checks the others, which come through an `ArgRef` or an `Args`.
pub trait Confined {}

impl<T> Confined for Value<T> {}
impl<T> Confined for Elements<T, false> {}
impl<T: AnyBits> Confined for Elements<T, true> {}
impl<C: Confined> Confined for Optional<C> {}
impl Confined for Undecided {}
impl<T> Confined for Struct<T> where Classes<T>: Confined {}

impl Confined for NoArgs {}
impl Confined for Listed<'_> {}
impl<C: Confined> Confined for Leaf<'_, C> {}
impl<A: Confined, B: Confined> Confined for Pair<A, B> {}

/// Implements the trait for that many arguments, and for each smaller number.
macro_rules! lists {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Confined $(, $rest: Confined)*> Confined for Classes<($first, $($rest,)*)> {}
        lists!($($rest)*);
    };
}

lists!(A B C D E F G H I J K L M N O P);
