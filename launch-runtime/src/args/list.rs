//! Arguments that are collected at run time.

use std::borrow::BorrowMut;
use std::ffi::c_void;
use std::fmt;
use std::mem::MaybeUninit;

use cudarc::driver::{CudaStream, DeviceRepr, DriverError};
use launch_core::__private::Argument;

use super::buffer::{Buffer, BufferMut, Null, Pointer};
use super::value::kind_of;
use super::{ArgList, ForeignBuffer, KernelArg, Launching, Signature};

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
    entries: Vec<Entry<'a>>,
    /// Room for the driver's table, so that a launch allocates nothing.
    pointers: Vec<*mut c_void>,
}

type Word = MaybeUninit<u128>;

/// Room for most kernels' arguments, so that a list seldom grows.
const USUAL_LEN: usize = 16;

pub(super) enum Entry<'a> {
    Small(Argument, Word),
    Large(Argument, Box<[Word]>),
    Read(Pointer<Option<&'a (dyn Buffer + 'a)>>),
    Write(Pointer<Option<&'a mut (dyn BufferMut + 'a)>>),
}

impl<'a> Args<'a> {
    /// An empty list.
    #[inline]
    #[must_use]
    pub fn new() -> Self {
        Self { entries: Vec::with_capacity(USUAL_LEN), pointers: Vec::with_capacity(USUAL_LEN) }
    }

    /// Appends an argument. A value's bytes are copied now, even if it is passed by reference.
    pub fn push<Form>(&mut self, argument: impl KernelArg<'a, Form>) -> &mut Self {
        argument.push_onto(self);
        self
    }

    /// Appends a null pointer, as a bare `None` does in a tuple.
    pub fn push_null(&mut self) -> &mut Self {
        self.push(Null::None)
    }

    /// How many arguments it has.
    #[must_use]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether it has none.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn push_value<T: DeviceRepr>(&mut self, value: &T) {
        let copy_to = |words: &mut [Word]| {
            // SAFETY: each caller below passes at least the bytes of a `T`, which may hold uninitialised ones.
            unsafe { words.as_mut_ptr().cast::<u8>().copy_from(std::ptr::from_ref(value).cast(), size_of::<T>()) }
        };
        let argument = Argument::of::<T>(kind_of::<T>());
        self.push_entry(if size_of::<T>() <= size_of::<Word>() {
            let mut word = Word::uninit();
            copy_to(std::slice::from_mut(&mut word));
            Entry::Small(argument, word)
        } else {
            let mut words = Box::new_uninit_slice(size_of::<T>().div_ceil(size_of::<Word>()));
            copy_to(&mut words);
            Entry::Large(argument, words)
        });
    }

    #[inline]
    pub(super) fn push_entry(&mut self, entry: Entry<'a>) {
        self.entries.push(entry);
        self.pointers.push(std::ptr::null_mut());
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

macro_rules! arg_list {
    ($($type:ty),+) => {$(
        // SAFETY: `bind` fills `pointers`, which has a slot for each entry, with the addresses of
        // their bytes. All of these are on the heap.
        unsafe impl<'a> ArgList for $type {
            const SIGNATURE: Signature = Signature::Unknown;

            type Pointers = *mut *mut c_void;

            #[inline]
            fn each(&self, visit: &mut impl FnMut(Argument)) {
                for entry in &self.entries {
                    match entry {
                        Entry::Small(argument, _) | Entry::Large(argument, _) => visit(*argument),
                        Entry::Read(_) | Entry::Write(_) => visit(Argument::POINTER),
                    }
                }
            }

            #[inline]
            fn each_stream<'s>(&'s self, visit: &mut impl FnMut(&'s CudaStream)) {
                for entry in &self.entries {
                    match entry {
                        Entry::Small(..) | Entry::Large(..) => {}
                        Entry::Read(buffer) => buffer.each_stream(visit),
                        Entry::Write(buffer) => buffer.each_stream(visit),
                    }
                }
            }

            #[inline]
            fn bind(&mut self, on: Launching<'_>) -> Result<Self::Pointers, ForeignBuffer> {
                let Args { entries, pointers } = BorrowMut::<Args<'a>>::borrow_mut(self);
                for (entry, pointer) in entries.iter_mut().zip(&mut *pointers) {
                    *pointer = match entry {
                        Entry::Small(_, word) => word.as_mut_ptr().cast(),
                        Entry::Large(_, words) => words.as_mut_ptr().cast(),
                        Entry::Read(buffer) => buffer.bind(on)?,
                        Entry::Write(buffer) => buffer.bind(on)?,
                    };
                }
                Ok(if pointers.is_empty() { std::ptr::null_mut() } else { pointers.as_mut_ptr() })
            }

            #[inline]
            fn table(pointers: &mut Self::Pointers) -> *mut *mut c_void {
                *pointers
            }

            #[inline]
            fn record(&self, stream: &CudaStream) -> Result<(), DriverError> {
                self.entries.iter().try_for_each(|entry| match entry {
                    Entry::Small(..) | Entry::Large(..) => Ok(()),
                    Entry::Read(buffer) => buffer.record(stream),
                    Entry::Write(buffer) => buffer.record(stream),
                })
            }
        }
    )+};
}

arg_list!(Args<'a>, &mut Args<'a>);
