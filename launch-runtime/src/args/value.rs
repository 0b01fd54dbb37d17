//! Arguments that are passed by value.

use std::ffi::c_void;

use cudarc::driver::DeviceRepr;

use super::class::Value;
use super::erased::{Arg, ArgPointers, ArgType};
use super::kernel_arg::{KernelArg, Sealed};
use crate::driver::versioned::with_cudarcs;

pub enum ByValue {}
pub enum ByReference {}
pub enum AsTensorMap {}

impl<T> Sealed<ByValue> for T {}
impl<T> Sealed<ByReference> for &T {}
impl<T> Sealed<AsTensorMap> for T {}

#[inline(always)]
pub(super) fn value<T>(value: &T) -> Arg {
    Arg::new(const { &ArgType::of::<T>(None) }, ArgPointers::of_value(value as *const T as *mut c_void))
}

macro_rules! values {
    ($(<$($generic:ident)?> $type:ty as $form:ty: $value:ty;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generic: DeviceRepr)?> KernelArg<'_, $form> for $type {
            type Class = Value<$value>;

            #[inline(always)]
            fn erase(&mut self) -> Arg {
                value::<$value>(self)
            }
        }
    )+};
}

values! {
    <T> T as ByValue: T;
    <T> &T as ByReference: T;
}

with_cudarcs! {
    values! {
        <> CUtensorMap as AsTensorMap: CUtensorMap;
        <> &CUtensorMap as AsTensorMap: CUtensorMap;
    }
}
