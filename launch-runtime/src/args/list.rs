//! Arguments that are collected at run time.

use std::alloc::Layout;
use std::fmt;
use std::marker::PhantomData;

use bumpalo::Bump;

use super::buffer::Null;
use super::erased::{Arg, Proof};
use super::kernel_arg::KernelArg;
use super::structs;

/// A list of arguments built at run time, for `launch!(.., args = list)`.
///
/// It takes what a tuple takes (see [`KernelArg`]), and is checked against the kernel in the same
/// way. Pass `&mut list` to launch with it again. Buffers stay borrowed for `'a`.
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
    arguments: Vec<Arg>,
    /// The values and views that `arguments` point to.
    values: Bump,
    buffers: PhantomData<&'a mut ()>,
}

impl<'a> Args<'a> {
    /// An empty list.
    #[inline]
    #[must_use]
    pub fn new() -> Self {
        Self { arguments: Vec::with_capacity(16), values: Bump::new(), buffers: PhantomData }
    }

    /// Appends an argument. A value's bytes are copied now, even if it is passed by reference.
    #[inline]
    pub fn push<Form>(&mut self, argument: impl KernelArg<'a, Form>) -> &mut Self {
        self.push_named(argument)
    }

    /// [`Self::push`], with a name for the argument's type.
    fn push_named<Form, A: KernelArg<'a, Form>>(&mut self, mut argument: A) -> &mut Self {
        let arg = if A::HOLDS_BUFFER { self.values.alloc(argument).erase() } else { argument.erase() };
        self.arguments.push(keep(arg, &self.values));
        self
    }

    /// The arguments, which are valid while the list stays borrowed.
    #[inline]
    pub(crate) fn erased(&self) -> &[Arg] {
        &self.arguments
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

/// `arg`, with each of its values copied into `values`. Those are still alive.
fn keep(mut arg: Arg, values: &Bump) -> Arg {
    if arg.ty.unpack.is_some() {
        let mut items = Vec::new();
        arg.for_each_item(&mut |item| items.push(keep(item, values)));
        return structs::of_items(&items, values);
    } else if arg.ty.buffer.is_none() {
        // SAFETY: the size and the alignment are those of the value's type, so the copy has room for it.
        unsafe {
            let copy = values.alloc_layout(Layout::from_size_align_unchecked(arg.ty.size, arg.ty.align)).as_ptr();
            copy.copy_from_nonoverlapping(arg.at.data.cast(), arg.ty.size);
            arg.at.data = copy.cast();
        }
    } else if arg.proof == Proof::Class {
        // The type of a list does not show the classes of its arguments.
        arg.proof = Proof::None;
    }
    arg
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
