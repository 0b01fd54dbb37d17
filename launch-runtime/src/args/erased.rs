//! An argument without its type, so that one function that is not generic can launch.

use std::any::type_name;
use std::ffi::c_void;
use std::rc::Rc;

use cudarc::driver::sys::{CUdeviceptr, CUevent};
use cudarc::driver::{CudaContext, CudaStream, LaunchArgs};
use launch_core::__private::{Argument, Kind};

/// One argument. Whoever holds it also holds the borrow that `data` came from.
#[derive(Clone, Copy, Debug)]
pub struct Arg {
    pub(crate) ty: &'static ArgType,
    /// The bytes of a value, or cudarc's struct of a buffer. It is null for `None`.
    pub(crate) data: *mut c_void,
}

/// What an argument's type tells. Equal addresses mean equal types.
#[derive(Debug)]
pub struct ArgType {
    /// The size of a value, or of a buffer's element.
    pub(crate) size: usize,
    pub(crate) align: usize,
    /// The name of that type. `TypeId` would need it to be `'static`.
    pub(crate) name: fn() -> &'static str,
    pub(crate) buffer: Option<BufferType>,
}

/// How to use a buffer. Each function takes the `data` of an [`Arg`] of this type that is not null.
#[derive(Debug)]
pub(crate) struct BufferType {
    #[expect(dead_code, reason = "no rule reads it yet")]
    pub(crate) is_mut: bool,
    pub(crate) is_unified: bool,
    pub(super) describe: unsafe fn(*mut c_void) -> Described<'static>,
    pub(super) access: unsafe fn(*mut c_void, &CudaStream) -> Access,
    pub(super) push: unsafe fn(*mut c_void, &mut LaunchArgs<'_>) -> Option<Held<'static>>,
}

/// What a buffer tells without a call of the driver.
#[derive(Clone, Copy)]
pub(crate) struct Described<'a> {
    pub(crate) stream: &'a CudaStream,
    /// Its elements.
    pub(crate) len: usize,
}

/// What cudarc's `device_ptr` gives.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub(crate) address: CUdeviceptr,
    /// The buffer's event to record after a launch, or null.
    pub(crate) event: CUevent,
    /// The context of that event, which the buffer keeps alive.
    pub(crate) event_context: *const CudaContext,
}

/// Something that cudarc's builder points into.
pub(crate) type Held<'a> = Rc<dyn Opaque + 'a>;

pub(crate) trait Opaque {}

impl<T> Opaque for T {}

/// An argument that is a buffer, and not `None`.
#[derive(Clone, Copy)]
pub(crate) struct Buffer<'a> {
    pub(crate) ty: &'a BufferType,
    data: *mut c_void,
}

macro_rules! kinds {
    ($($kind:ident: $($type:ty),+;)+) => {
        /// A primitive number.
        pub trait Primitive {
            const KIND: Kind;
        }

        $($(impl Primitive for $type {
            const KIND: Kind = Kind::$kind;
        })+)+

        fn kind_named(name: &str) -> Kind {
            $(if $(name == type_name::<$type>())||+ {
                return Kind::$kind;
            })+
            Kind::Bytes
        }
    };
}

kinds! {
    Float: f32, f64;
    Integer: bool, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize;
}

impl ArgType {
    pub(super) const fn of<T>(buffer: Option<BufferType>) -> Self {
        Self { size: size_of::<T>(), align: align_of::<T>(), name: type_name::<T>, buffer }
    }

    /// What the kernel is passed.
    pub(crate) fn argument(&self) -> Argument {
        match self.buffer {
            Some(_) => Argument::POINTER,
            None => Argument { size: self.size, align: self.align, kind: kind_named((self.name)()) },
        }
    }
}

impl Arg {
    #[inline]
    pub(crate) fn buffer(&self) -> Option<Buffer<'_>> {
        match &self.ty.buffer {
            Some(ty) if !self.data.is_null() => Some(Buffer { ty, data: self.data }),
            _ => None,
        }
    }
}

impl<'a> Buffer<'a> {
    #[inline]
    pub(crate) fn describe(self) -> Described<'a> {
        // SAFETY: the buffer is borrowed for `'a`, and keeps its stream in an `Arc` that no launch replaces.
        unsafe { (self.ty.describe)(self.data) }
    }

    /// cudarc's `device_ptr`, which makes `stream` wait if the buffer is unified or its own
    /// `CudaContext` value tracks events. Nothing is recorded.
    #[inline]
    pub(crate) fn access(self, stream: &CudaStream) -> Access {
        // SAFETY: the buffer is borrowed for `'a`, mutably if its type says so.
        unsafe { (self.ty.access)(self.data, stream) }
    }

    /// # Safety
    ///
    /// `builder` is not used after the result is dropped.
    pub(crate) unsafe fn push(self, builder: &mut LaunchArgs<'a>) -> Option<Held<'a>> {
        // SAFETY: as above, and by the caller's promise.
        unsafe { (self.ty.push)(self.data, builder) }
    }
}
