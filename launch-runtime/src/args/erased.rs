//! An argument without its type, so that one function that is not generic can launch.

use std::any::type_name;
use std::ffi::c_void;
use std::rc::Rc;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaEvent, CudaStream, LaunchArgs};
use launch_core::__private::{Argument, Kind};

/// One argument. Whoever holds it also holds the borrow that `data` came from.
#[derive(Clone, Copy, Debug)]
pub struct Arg {
    pub(crate) ty: &'static ArgType,
    pub(crate) at: Whereabouts,
}

/// Where an argument lies.
#[derive(Clone, Copy, Debug)]
pub struct Whereabouts {
    /// cudarc's struct of a buffer, or else the bytes that the kernel gets.
    pub(crate) data: *mut c_void,
    /// The stream of a buffer, which keeps it in an `Arc` that no launch replaces. Otherwise null.
    pub(super) stream: *const CudaStream,
}

impl Whereabouts {
    /// That of `None`.
    pub(super) const NULL: Self = Self::of_value(&0u64 as *const CUdeviceptr as *mut c_void);

    #[inline(always)]
    pub(super) const fn of_value(data: *mut c_void) -> Self {
        Self { data, stream: std::ptr::null() }
    }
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

/// How to use a buffer. Each function takes the `data` of a [`Buffer`] of this type.
#[derive(Debug)]
pub(crate) struct BufferType {
    #[expect(dead_code, reason = "no rule reads it yet")]
    pub(crate) is_mut: bool,
    pub(crate) is_unified: bool,
    pub(super) len: unsafe fn(*mut c_void) -> usize,
    pub(super) access: unsafe fn(*mut c_void, &CudaStream) -> Access<'static>,
    pub(super) push: unsafe fn(*mut c_void, &mut LaunchArgs<'_>) -> Option<Held<'static>>,
}

/// What cudarc's `device_ptr` gives.
#[derive(Clone, Copy)]
pub(crate) struct Access<'a> {
    pub(crate) address: CUdeviceptr,
    /// The buffer's event to record after a launch.
    pub(crate) event: Option<&'a CudaEvent>,
}

/// Something that cudarc's builder points into.
pub(crate) type Held<'a> = Rc<dyn Opaque + 'a>;

pub(crate) trait Opaque {}

impl<T> Opaque for T {}

/// An argument that is a buffer, and not `None`.
#[derive(Clone, Copy)]
pub(crate) struct Buffer<'a> {
    pub(crate) ty: &'a BufferType,
    pub(crate) stream: &'a CudaStream,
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
            match name {
                $($(stringify!($type))|+ => Kind::$kind,)+
                _ => Kind::Bytes,
            }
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
    #[inline(always)]
    pub(crate) fn buffer(&self) -> Option<Buffer<'_>> {
        if self.at.stream as usize == 0 {
            return None;
        }
        // SAFETY: only the type of a buffer gives a stream.
        let Some(ty) = &self.ty.buffer else { unsafe { std::hint::unreachable_unchecked() } };
        // SAFETY: whoever holds the argument borrows the buffer, which keeps its stream alive.
        Some(Buffer { ty, stream: unsafe { &*self.at.stream }, data: self.at.data })
    }
}

impl<'a> Buffer<'a> {
    /// Its elements.
    pub(crate) fn len(self) -> usize {
        // SAFETY: the buffer is borrowed for `'a`.
        unsafe { (self.ty.len)(self.data) }
    }

    /// cudarc's `device_ptr`, which makes `stream` wait if the buffer is unified or its own
    /// `CudaContext` value tracks events. Nothing is recorded.
    #[inline(always)]
    pub(crate) fn access(self, stream: &CudaStream) -> Access<'a> {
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
