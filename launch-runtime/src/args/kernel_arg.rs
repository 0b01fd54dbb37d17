//! What may be an argument.

use super::class::Class;
use super::erased::Arg;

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
/// The trait is sealed. For a struct of your own, implement `DeviceRepr`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's argument",
    label = "not a kernel argument",
    note = "pass a device buffer as `&buffer` or `&mut buffer`, and a value whose type implements `DeviceRepr`"
)]
pub trait KernelArg<'a, Form>: Sealed<Form> {
    #[doc(hidden)]
    type Class: Class;

    /// That of a buffer stays valid for `'a`, and that of a value while `self` is borrowed.
    #[doc(hidden)]
    fn erase(&mut self) -> Arg;
}

/// It is implemented only for forms that no other crate can name.
pub trait Sealed<Form> {}
