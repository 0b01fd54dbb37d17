//! What may be an argument.

use super::class::Class;
use super::erased::Arg;

/// Something that a kernel can take as one argument.
///
/// | Argument | The kernel gets |
/// |---|---|
/// | `&` or `&mut` of a `CudaSlice`, a `UnifiedSlice` or a view of one | its device pointer |
/// | a view by value, such as `x.slice(1..)` or `y.slice_mut(1..)` | the same |
/// | an `Option` of one of those, or a reference to an `Option` of a buffer | that, or a null pointer |
/// | a `DeviceRepr` value or cudarc's `sys::CUtensorMap`, or `&` of one | a copy of its bytes |
/// | a tuple of up to 16 arguments, such as `(&x, x.len())` | the `#[repr(C)]` struct of what it would get for each |
/// | an [`ArgRef`](crate::ArgRef), which wraps any `DevicePtr` or `DevicePtrMut`, or an `Option` of one | what it stands for |
/// | an [`AsKernelArg`](crate::AsKernelArg), or `&mut` of an [`AsKernelArgMut`](crate::AsKernelArgMut) | what that gives |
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
/// The trait is sealed. For a struct of numbers, implement `DeviceRepr`, and for an enum `AsKernelArg`. Write a struct
/// that has buffers as a tuple, so that they are ordered and checked.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's argument",
    label = "not a kernel argument",
    note = "pass `&buffer`, `&mut buffer`, a view, a `DeviceRepr` value, a tuple of those, or `ArgRef::read(x)` for any `DevicePtr`"
)]
pub trait KernelArg<'a, Form>: Sealed<Form> {
    #[doc(hidden)]
    type Class: Class;

    /// Whether the value may contain cudarc's struct of a buffer, as a view does. Such a type has nothing to drop.
    #[doc(hidden)]
    const HOLDS_BUFFER: bool = false;

    /// The result is valid while `self` is borrowed. For a buffer that lies outside `self`, it is valid for `'a`.
    #[doc(hidden)]
    fn erase(&mut self) -> Arg;
}

/// Seals [`KernelArg`]: it is implemented only for forms that no other crate can name.
pub trait Sealed<Form> {}
