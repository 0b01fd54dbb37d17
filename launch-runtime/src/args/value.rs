//! Arguments that are passed by value.

use std::any::type_name;
use std::borrow::Borrow;
use std::ffi::c_void;
use std::marker::PhantomData;

use cudarc::driver::{CudaStream, DeviceRepr, DriverError};
use launch_core::__private::{Argument, Kind};

use super::{ArgList, Args, ForeignBuffer, KernelArg, Launching, Signature};

/// What the compiler knows of a value's kind.
pub trait Class {
    const KIND: Kind;
}

/// The class of a value whose type is generic, or no primitive.
pub enum Unclassified {}

impl Class for Unclassified {
    const KIND: Kind = Kind::Bytes;
}

macro_rules! primitives {
    ($($kind:ident: $($type:ty),+;)+) => {
        $($(impl Class for $type {
            const KIND: Kind = Kind::$kind;
        })+)+

        /// The kind of `T`, in generic code too. `TypeId` would need `T: 'static`; the names are
        /// constants, so the comparisons fold away.
        #[inline]
        pub(super) fn kind_of<T>() -> Kind {
            $(if $(type_name::<T>() == type_name::<$type>())||+ {
                return Kind::$kind;
            })+
            Kind::Bytes
        }
    };
}

primitives! {
    Float: f32, f64;
    Integer: bool, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize;
}

/// A `T`, or a reference to one.
pub struct Value<Holder, T, C = Unclassified>(Holder, PhantomData<fn(T, C)>);

impl<Holder, T: Class> Value<Holder, T> {
    /// Lets const evaluation tell an integer from a float.
    #[inline]
    pub fn __launch_classify(self) -> Value<Holder, T, T> {
        Value(self.0, PhantomData)
    }
}

// SAFETY: the one pointer is to the `T` that the holder is or refers to.
unsafe impl<Holder: Borrow<T>, T, C: Class> ArgList for Value<Holder, T, C> {
    const SIGNATURE: Signature = Signature::One(Argument::of::<T>(C::KIND));

    type Pointers = *mut c_void;

    #[inline(always)]
    fn each(&self, visit: &mut impl FnMut(Argument)) {
        visit(Argument::of::<T>(kind_of::<T>()));
    }

    #[inline(always)]
    fn each_stream<'s>(&'s self, _: &mut impl FnMut(&'s CudaStream)) {}

    #[inline(always)]
    fn bind(&mut self, _: Launching<'_>) -> Result<*mut c_void, ForeignBuffer> {
        Ok(std::ptr::from_ref::<T>(self.0.borrow()).cast_mut().cast())
    }

    #[inline(always)]
    fn record(&self, _: &CudaStream) -> Result<(), DriverError> {
        Ok(())
    }
}

pub enum ByValue {}
pub enum ByReference {}

#[diagnostic::do_not_recommend]
impl<'a, T: DeviceRepr> KernelArg<'a, ByValue> for T {
    type Leaf = Value<T, T>;

    #[inline]
    fn leaf(self) -> Self::Leaf {
        Value(self, PhantomData)
    }

    fn push_onto(self, list: &mut Args<'a>) {
        list.push_value(&self);
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: DeviceRepr> KernelArg<'a, ByReference> for &T {
    type Leaf = Value<Self, T>;

    #[inline]
    fn leaf(self) -> Self::Leaf {
        Value(self, PhantomData)
    }

    fn push_onto(self, list: &mut Args<'a>) {
        list.push_value(self);
    }
}
