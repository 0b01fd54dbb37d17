//! The arguments of a launch: what may be one, and how it reaches the driver.

mod buffer;
mod list;
mod tuple;
mod value;

use std::ffi::c_void;

use cudarc::driver::{CudaStream, DriverError};
use launch_core::__private::Argument;

pub use buffer::Null;
pub use list::Args;
pub use tuple::{NoArgs, Pair, argument_list};

/// Something that a kernel can take as one argument.
///
/// | Argument | The kernel gets |
/// |---|---|
/// | `&` or `&mut` of a `CudaSlice`, a `UnifiedSlice` or a view of one | its device pointer |
/// | an `Option` of such a reference, or a reference to an `Option` of a buffer | that, or a null pointer |
/// | a `DeviceRepr` value, or `&` of one | a copy of its bytes |
///
/// `'a` is how long a buffer stays borrowed. `Form` is inferred, and only keeps the forms apart; a
/// helper that takes any argument is generic over it:
///
/// ```
/// use launch_runtime::{Args, KernelArg};
///
/// fn push_with_len<'a, Form>(args: &mut Args<'a>, data: impl KernelArg<'a, Form>, len: usize) {
///     args.push(data).push(len);
/// }
/// ```
///
/// Only this crate implements the trait. For a struct of your own, implement `DeviceRepr`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's argument",
    label = "not a kernel argument",
    note = "pass a device buffer as `&buffer` or `&mut buffer`, and a value whose type implements `DeviceRepr`"
)]
pub trait KernelArg<'a, Form> {
    #[doc(hidden)]
    type Leaf: ArgList<Pointers = *mut c_void>;

    #[doc(hidden)]
    fn leaf(self) -> Self::Leaf;

    #[doc(hidden)]
    fn push_onto(self, list: &mut Args<'a>);
}

/// One argument of a tuple.
#[inline]
pub fn argument<'a, Form, A: KernelArg<'a, Form>>(argument: A) -> A::Leaf {
    argument.leaf()
}

/// What the compiler knows of a list of arguments.
#[derive(Clone, Copy, Debug)]
pub enum Signature {
    Empty,
    One(Argument),
    Both(&'static Signature, &'static Signature),
    /// The list is built at run time.
    Unknown,
}

/// The stream of a launch.
#[derive(Clone, Copy)]
pub struct Launching<'a> {
    stream: &'a CudaStream,
    /// Whether its context orders buffers by events. cudarc is asked once, not for each buffer.
    tracks_events: bool,
}

impl<'a> Launching<'a> {
    #[inline]
    pub(crate) fn on(stream: &'a CudaStream) -> Self {
        Self { stream, tracks_events: stream.context().is_managing_stream_synchronization() }
    }
}

/// A buffer whose events belong to another context than the launch's stream.
#[derive(Debug)]
pub struct ForeignBuffer;

/// Arguments in the form that a launch consumes.
///
/// # Safety
///
/// [`Self::table`] of the result of [`Self::bind`] points to one pointer for each argument that
/// [`Self::each`] visits, and each of those to as many bytes as that visit says. They stay valid
/// while both values are neither moved nor changed.
pub unsafe trait ArgList {
    const SIGNATURE: Signature;

    type Pointers;

    fn each(&self, visit: &mut impl FnMut(Argument));

    /// Visits the stream of each buffer. It lives in an `Arc` that the buffer holds.
    fn each_stream<'s>(&'s self, visit: &mut impl FnMut(&'s CudaStream));

    /// Makes the stream wait for what the buffers are doing on other streams, as cudarc's builder does.
    fn bind(&mut self, on: Launching<'_>) -> Result<Self::Pointers, ForeignBuffer>;

    /// The `kernelParams` of the driver.
    #[inline]
    fn table(pointers: &mut Self::Pointers) -> *mut *mut c_void {
        if size_of::<Self::Pointers>() == 0 { std::ptr::null_mut() } else { (&raw mut *pointers).cast() }
    }

    /// Tells the buffers of the launch on `stream`, whose context is current.
    fn record(&self, stream: &CudaStream) -> Result<(), DriverError>;
}
