//! Arguments that are collected at run time.

use std::fmt;
use std::marker::PhantomData;

use super::buffer::Null;
use super::erased::Arg;
use super::kernel_arg::KernelArg;
use super::storage::Lent;

/// A list of arguments built at run time, for `launch!(.., args = list)`.
///
/// It takes what a tuple takes (see [`KernelArg`]), and is checked against the kernel in the same
/// way. Pass `&mut list` to launch with it again. Buffers stay borrowed for `'a`. A new list takes
/// over the memory of the last one that its thread dropped, so it seldom allocates.
///
/// ```no_run
/// # use launch_runtime::cudarc::driver::{CudaFunction, CudaSlice};
/// use launch_runtime::{Args, LaunchError, launch};
///
/// fn copy(kernel: &CudaFunction, out: &mut CudaSlice<f32>, strides: &[usize]) -> Result<(), LaunchError> {
///     let n = out.len();
///     let mut args = Args::new();
///     args.push(out).push(n);
///     for stride in strides {
///         args.push(stride);
///     }
///     unsafe { launch!(kernel, elements = n, block = auto, args = args) }?;
///     Ok(())
/// }
/// ```
pub struct Args<'a> {
    storage: Lent,
    buffers: PhantomData<&'a mut ()>,
}

impl<'a> Args<'a> {
    /// An empty list.
    #[inline]
    #[must_use]
    pub fn new() -> Self {
        Self { storage: Lent::new(), buffers: PhantomData }
    }

    /// Appends an argument. A value's bytes are copied now, even if it is passed by reference.
    #[inline]
    pub fn push<Form>(&mut self, argument: impl KernelArg<'a, Form>) -> &mut Self {
        self.storage.push(argument);
        self
    }

    /// The arguments, which are valid while the list stays borrowed.
    #[inline]
    pub(crate) fn erased(&self) -> &[Arg] {
        self.storage.arguments()
    }

    /// Appends a null pointer, as a bare `None` does in a tuple.
    pub fn push_null(&mut self) -> &mut Self {
        self.push(Null::None)
    }

    /// How many arguments it has.
    #[must_use]
    pub fn len(&self) -> usize {
        self.erased().len()
    }

    /// Whether it has none.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.erased().is_empty()
    }
}

impl Default for Args<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Args<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Args").field("len", &self.len()).finish_non_exhaustive()
    }
}
