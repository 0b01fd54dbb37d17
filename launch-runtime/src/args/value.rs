//! Arguments that are passed by value.

use std::ffi::c_void;
use std::marker::PhantomData;

use cudarc::driver::DeviceRepr;
use launch_core::__private::{Argument, Kind};

use super::erased::{ArgType, Primitive, Whereabouts};
use super::kernel_arg::{Class, KernelArg, Sealed};

/// The class of a value whose type may be generic.
pub struct Value<T>(PhantomData<fn() -> T>);

impl<T> Class for Value<T> {
    const ARGUMENT: Argument = Argument::of::<T>(Kind::Bytes);
}

/// The class of a value that is seen to be a primitive number.
pub struct Scalar<T>(PhantomData<T>);

impl<T: Primitive> Class for Scalar<T> {
    const ARGUMENT: Argument = Argument::of::<T>(T::KIND);
}

pub enum ByValue {}
pub enum ByReference {}

impl<T> Sealed<ByValue> for T {}
impl<T> Sealed<ByReference> for &T {}

#[diagnostic::do_not_recommend]
impl<T: DeviceRepr> KernelArg<'_, ByValue> for T {
    type Class = Value<T>;

    const TYPE: &'static ArgType = &ArgType::of::<T>(None);

    #[inline(always)]
    fn whereabouts(&mut self) -> Whereabouts {
        Whereabouts::of_value(self as *mut T as *mut c_void)
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceRepr> KernelArg<'_, ByReference> for &T {
    type Class = Value<T>;

    const TYPE: &'static ArgType = &ArgType::of::<T>(None);

    #[inline(always)]
    fn whereabouts(&mut self) -> Whereabouts {
        Whereabouts::of_value(*self as *const T as *mut c_void)
    }
}
