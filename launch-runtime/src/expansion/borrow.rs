//! Borrows the kernel, the stream and the attributes of a call from whatever holds them.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use cudarc::driver::{CudaFunction, CudaStream};

use super::compile_time::Token;
use crate::driver::attribute::{Attribute, LaunchAttribute};
use crate::kernel::typed::{Declared, Kernel, Safe, Safety, Unsafe};
use crate::launch::site::Callee;

/// Something that leads to a kernel. `Path` is inferred, and keeps the impls from overlapping.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel",
    label = "not a kernel",
    note = "pass a `CudaFunction`, anything that derefs to one, a `SafeFunction`, or a kernel from `kernels!`"
)]
pub trait AsKernel<Path> {
    type Declared: Declared;

    fn function(&self) -> &CudaFunction;
}

pub enum Direct {}
pub struct Through<Path>(PhantomData<Path>);

#[diagnostic::do_not_recommend]
impl AsKernel<Direct> for CudaFunction {
    type Declared = Self;

    #[inline]
    fn function(&self) -> &CudaFunction {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<K: Declared> AsKernel<Direct> for Kernel<K> {
    type Declared = Self;

    #[inline]
    fn function(&self) -> &CudaFunction {
        Kernel::function(self)
    }
}

#[cfg(feature = "guard")]
#[diagnostic::do_not_recommend]
impl AsKernel<Direct> for crate::SafeFunction {
    type Declared = Self;

    #[inline]
    fn function(&self) -> &CudaFunction {
        Self::function(self)
    }
}

#[diagnostic::do_not_recommend]
impl<Path, D: Deref<Target: AsKernel<Path>>> AsKernel<Through<Path>> for D {
    type Declared = <D::Target as AsKernel<Path>>::Declared;

    #[inline]
    fn function(&self) -> &CudaFunction {
        (**self).function()
    }
}

/// The kernel that `holder` leads to. The token carries the kernel's type to const evaluation.
#[inline]
pub fn kernel<Path, H: AsKernel<Path>>(holder: &H, _: Token<H::Declared>) -> Callee<'_> {
    Callee {
        function: holder.function(),
        declaration: H::Declared::DECLARATION,
        is_safe: <H::Declared as Declared>::Safety::IS_SAFE,
    }
}

/// A `Safety` whose launches take attributes of the type `A`.
pub trait Accepts<A> {}

impl<A> Accepts<A> for Unsafe {}
impl<A: Typed> Accepts<A> for Safe {}

/// Our own type of attribute.
#[diagnostic::on_unimplemented(
    message = "a safe launch cannot take a `{Self}`",
    label = "it may hold any handle or address",
    note = "use `LaunchAttribute::priority`, or write `unsafe {{ launch!(kernel.function(), checks = [guard], ..) }}`"
)]
pub trait Typed {}

#[diagnostic::do_not_recommend]
impl Typed for LaunchAttribute {}

/// The value of `attributes =`, by deref coercion.
#[inline]
pub fn attributes<K: Declared<Safety: Accepts<A>>, A: Attribute>(all: &[A], _: Token<K>) -> &[LaunchAttribute] {
    crate::driver::attribute::attributes(all)
}

/// The value of `stream =`, by deref coercion.
#[inline]
pub fn stream(stream: &CudaStream) -> Option<&CudaStream> {
    Some(stream)
}

/// Ends the borrow of the buffer that a stream came from, so that `&mut` of it can be an argument.
pub trait Detach {
    /// What keeps the stream alive.
    type Held<'a>
    where
        Self: 'a;

    /// A clone of the `Arc` if the stream is in one, and else a reference.
    fn __launch_detach(&self) -> Self::Held<'_>;
}

impl Detach for Arc<CudaStream> {
    type Held<'a> = Self;

    #[inline]
    fn __launch_detach(&self) -> Self {
        Arc::clone(self)
    }
}

impl Detach for CudaStream {
    type Held<'a> = &'a Self;

    #[inline]
    fn __launch_detach(&self) -> &Self {
        self
    }
}

/// A method that returns its receiver. rustc reborrows the receiver of a method call, which a macro cannot ask for.
pub trait Borrowing: Sized {
    /// Reborrows a `&mut` variable, which a generic function would move.
    #[inline]
    fn __launch_reborrow(self) -> Self {
        self
    }
}

impl<T> Borrowing for T {}
