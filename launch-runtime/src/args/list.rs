//! Arguments that are collected at run time.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use smallvec::SmallVec;

use super::buffer::Null;
use super::erased::Arg;
use super::kernel_arg::KernelArg;

/// A list of arguments built at run time, for `launch!(.., args = list)`.
///
/// It takes what a tuple takes (see [`KernelArg`]), and is checked against the kernel in the same
/// way. Pass `&mut list` to launch with it again. Buffers stay borrowed for `'a`. It allocates nothing
/// up to 32 arguments whose values take 512 bytes.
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
    /// The `data` of a value is set only by [`Self::erased`], since the list may move.
    arguments: SmallVec<[Arg; USUAL_LEN]>,
    /// The bytes of the values, each in whole words.
    values: SmallVec<[Word; 2 * USUAL_LEN]>,
    buffers: PhantomData<&'a mut ()>,
}

type Word = MaybeUninit<u64>;

/// The arguments that a launch handles with no allocation.
pub(crate) const USUAL_LEN: usize = 32;

impl<'a> Args<'a> {
    /// An empty list.
    #[inline]
    #[must_use]
    pub fn new() -> Self {
        Self { arguments: SmallVec::new(), values: SmallVec::new(), buffers: PhantomData }
    }

    /// Appends an argument. A value's bytes are copied now, even if it is passed by reference.
    #[inline]
    pub fn push<Form>(&mut self, mut argument: impl KernelArg<'a, Form>) -> &mut Self {
        self.push_erased(Arg::of(&mut argument))
    }

    #[inline]
    fn push_erased(&mut self, argument: Arg) -> &mut Self {
        if argument.ty.buffer.is_none() {
            let start = self.values.len();
            for _ in 0..argument.ty.size.div_ceil(size_of::<Word>()) {
                self.values.push(Word::uninit());
            }
            // SAFETY: the value is still borrowed, and the new words have room for its bytes.
            unsafe {
                self.values[start..]
                    .as_mut_ptr()
                    .cast::<u8>()
                    .copy_from_nonoverlapping(argument.data.cast(), argument.ty.size)
            };
        }
        self.arguments.push(argument);
        self
    }

    /// The arguments, which are valid while the list stays borrowed.
    #[inline]
    pub(crate) fn erased(&mut self) -> &[Arg] {
        let mut next = self.values.as_mut_ptr();
        for argument in self.arguments.iter_mut().filter(|argument| argument.ty.buffer.is_none()) {
            argument.data = next.cast();
            next = next.wrapping_add(argument.ty.size.div_ceil(size_of::<Word>()));
        }
        &self.arguments
    }

    /// Appends a null pointer, as a bare `None` does in a tuple.
    pub fn push_null(&mut self) -> &mut Self {
        self.push(Null::None)
    }

    /// How many arguments it has.
    #[must_use]
    pub fn len(&self) -> usize {
        self.arguments.len()
    }

    /// Whether it has none.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.arguments.is_empty()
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
