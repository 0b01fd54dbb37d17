//! Arguments whose form is chosen at run time.

use std::fmt;
use std::marker::PhantomData;

use cudarc::driver::{DevicePtr, DevicePtrMut, DeviceRepr};

use super::buffer::NULL;
use super::class::Undecided;
use super::erased::Arg;
use super::foreign;
use super::kernel_arg::{KernelArg, Sealed};
use super::value::value;

/// A borrowed argument of any kind. It is what [`AsKernelArg`] gives, and how generic code passes a buffer.
///
/// ```no_run
/// use launch_runtime::cudarc::driver::{CudaFunction, DevicePtr, DevicePtrMut};
/// use launch_runtime::{ArgRef, LaunchError, launch};
///
/// fn copy<T>(kernel: &CudaFunction, y: &mut impl DevicePtrMut<T>, x: &impl DevicePtr<T>) -> Result<(), LaunchError> {
///     let n = y.len().min(x.len());
///     unsafe { launch!(kernel, elements = n, block = 256, args = (ArgRef::write(y), ArgRef::read(x), n)) }?;
///     Ok(())
/// }
/// ```
///
/// It meets the same checks as what it stands for, but at run time. cudarc's buffers are ordered across streams as
/// always. A type of your own is ordered as its `device_ptr` and the guard of that say; a launch may call that
/// more than once, and before it is refused.
pub struct ArgRef<'a>(Arg, PhantomData<&'a mut ()>);

impl<'a> ArgRef<'a> {
    /// A buffer that the kernel only reads.
    #[inline]
    pub fn read<T>(buffer: &'a impl DevicePtr<T>) -> Self {
        Self(foreign::read(buffer), PhantomData)
    }

    /// A buffer that the kernel may write. A safe launch takes it only if its elements are primitive numbers.
    #[inline]
    pub fn write<T>(buffer: &'a mut impl DevicePtrMut<T>) -> Self {
        Self(foreign::write(buffer), PhantomData)
    }

    /// A buffer that the kernel may write, which a safe launch takes too.
    #[cfg(feature = "guard")]
    #[inline]
    pub fn write_pod<T: bytemuck::Pod>(buffer: &'a mut impl DevicePtrMut<T>) -> Self {
        Self(Arg { proof: super::erased::Proof::Pod, ..foreign::write(buffer) }, PhantomData)
    }

    /// A value, whose bytes the kernel gets.
    #[inline]
    pub fn value(of: &'a impl DeviceRepr) -> Self {
        Self(value(of), PhantomData)
    }

    /// A null pointer.
    #[must_use]
    pub const fn null() -> Self {
        Self(NULL, PhantomData)
    }
}

impl fmt::Debug for ArgRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ArgRef").field(&self.0.argument().passing).finish()
    }
}

/// Makes a type of your own an argument: by `&`, and by value if it is `Copy`. For `&mut` there is
/// [`AsKernelArgMut`]. A type that stands for a part of a buffer needs neither: give it a method that returns a view.
///
/// ```
/// use launch_runtime::cudarc::driver::CudaSlice;
/// use launch_runtime::{ArgRef, Args, AsKernelArg};
///
/// enum Bias {
///     Each(CudaSlice<f32>),
///     None,
/// }
///
/// impl AsKernelArg for Bias {
///     fn as_kernel_arg(&self) -> ArgRef<'_> {
///         match self {
///             Self::Each(buffer) => ArgRef::read(buffer),
///             Self::None => ArgRef::null(),
///         }
///     }
/// }
///
/// assert_eq!(Args::new().push(&Bias::None).len(), 1);
/// ```
pub trait AsKernelArg {
    /// What the kernel gets for `&self`, or for `self`.
    fn as_kernel_arg(&self) -> ArgRef<'_>;
}

/// Makes `&mut` of a type of your own an argument that the kernel may write through.
pub trait AsKernelArgMut {
    /// What the kernel gets for `&mut self`: [`ArgRef::write`] of a buffer.
    fn as_kernel_arg_mut(&mut self) -> ArgRef<'_>;
}

pub enum Borrowed {}
pub enum Copied {}

impl<T> Sealed<Borrowed> for T {}
impl<T> Sealed<Copied> for T {}

#[diagnostic::do_not_recommend]
impl<'a, 'b: 'a> KernelArg<'a, Borrowed> for ArgRef<'b> {
    type Class = Undecided;

    #[inline(always)]
    fn erase(&mut self) -> Arg {
        self.0
    }
}

#[diagnostic::do_not_recommend]
impl<'a, 'b: 'a, U: AsKernelArg + ?Sized> KernelArg<'a, Borrowed> for &'b U {
    type Class = Undecided;

    #[inline(always)]
    fn erase(&mut self) -> Arg {
        U::as_kernel_arg(self).0
    }
}

#[diagnostic::do_not_recommend]
impl<'a, 'b: 'a, U: AsKernelArgMut + ?Sized> KernelArg<'a, Borrowed> for &'b mut U {
    type Class = Undecided;

    #[inline(always)]
    fn erase(&mut self) -> Arg {
        U::as_kernel_arg_mut(self).0
    }
}

#[diagnostic::do_not_recommend]
impl<'a, 'b: 'a> KernelArg<'a, Borrowed> for Option<ArgRef<'b>> {
    type Class = Undecided;

    #[inline(always)]
    fn erase(&mut self) -> Arg {
        self.as_ref().map_or(NULL, |argument| argument.0)
    }
}

#[diagnostic::do_not_recommend]
impl<'a, U: AsKernelArg + Copy + 'a> KernelArg<'a, Copied> for U {
    type Class = Undecided;

    const HOLDS_BUFFER: bool = true;

    #[inline(always)]
    fn erase(&mut self) -> Arg {
        U::as_kernel_arg(self).0
    }
}
