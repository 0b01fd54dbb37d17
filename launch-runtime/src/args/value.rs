//! Arguments that are passed by value.

use std::ffi::c_void;

use cudarc::driver::DeviceRepr;

use super::class::Value;
use super::erased::{Arg, ArgType, Whereabouts};
use super::kernel_arg::{KernelArg, Sealed};

pub enum ByValue {}
pub enum ByReference {}

impl<T> Sealed<ByValue> for T {}
impl<T> Sealed<ByReference> for &T {}

#[diagnostic::do_not_recommend]
impl<T: DeviceRepr> KernelArg<'_, ByValue> for T {
    type Class = Value<T>;

    #[inline(always)]
    fn erase(&mut self) -> Arg {
        Arg { ty: const { &ArgType::of::<T>(None) }, at: Whereabouts::of_value(self as *mut T as *mut c_void) }
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceRepr> KernelArg<'_, ByReference> for &T {
    type Class = Value<T>;

    #[inline(always)]
    fn erase(&mut self) -> Arg {
        Arg { ty: const { &ArgType::of::<T>(None) }, at: Whereabouts::of_value(*self as *const T as *mut c_void) }
    }
}
