//! Arguments that are device memory.

use std::ffi::c_void;
use std::rc::Rc;
use std::sync::Arc;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{
    CudaEvent, CudaSlice, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, LaunchArgs, PushKernelArg,
    SyncOnDrop, UnifiedSlice, UnifiedView, UnifiedViewMut,
};

use super::class::{Elements, Optional};
use super::erased::{Access, After, Arg, ArgPointers, ArgType, BufferType, KeptAlive, Proof, is_number};
use super::kernel_arg::{KernelArg, Sealed};

/// Device memory that a kernel can read, or something that holds it.
pub trait Readable {
    type Element;

    const READ: &'static ArgType;

    fn memory(&self) -> ArgPointers;
}

/// Device memory that a kernel can write, or something that holds it.
pub trait Writable: Readable {
    const WRITE: &'static ArgType;

    fn memory_mut(&mut self) -> ArgPointers;
}

/// Takes the event out of `device_ptr`'s guard. Dropped, the guard would record after a refused launch too, would
/// hide a failure, and with a single stream would skip the event that host reads of unified memory await.
///
/// # Safety
///
/// The result is not used after the buffer is dropped.
#[inline(always)]
pub(super) unsafe fn access((address, guard): (CUdeviceptr, SyncOnDrop<'_>)) -> Access<'static> {
    let after = match guard {
        // SAFETY: by the caller's promise.
        SyncOnDrop::Record(Some((event, _))) => After::Record(unsafe { &*(event as *const CudaEvent) }),
        SyncOnDrop::Sync(Some(_)) => After::Synchronize,
        _ => After::Nothing,
    };
    std::mem::forget(guard);
    Access { address, after }
}

/// Hands a view to the builder, and gives what keeps that view alive.
///
/// # Safety
///
/// The builder is not used after the result is dropped, nor the result after the view's buffer is.
unsafe fn push_view<'a, T: 'a>(view: CudaView<'a, T>, builder: &mut LaunchArgs<'a>) -> KeptAlive<'static> {
    let view = Rc::new(view);
    // SAFETY: by the caller's promise. Only lifetimes change.
    unsafe {
        builder.arg(&*Rc::as_ptr(&view));
        std::mem::transmute::<KeptAlive<'a>, KeptAlive<'static>>(view)
    }
}

/// `$pointer` is cudarc's method for the address, and `$push` hands `$buffer` to `$builder`.
macro_rules! buffer_type {
    ($is_mut:literal, $is_unified:literal, $pointer:ident, |$buffer:ident, $builder:ident| $push:expr) => {
        &ArgType::of::<T>(Some(BufferType {
            is_mut: $is_mut,
            holds_numbers: is_number::<T>,
            always_waits: $is_unified,
            // SAFETY: the `data` of this type points to a `Self`, which is borrowed as `is_mut` says.
            len: |data| unsafe { DeviceSlice::len(&*(data as *const Self)) },
            // SAFETY: as above.
            access: |data, stream| unsafe { access((*(data as *mut Self)).$pointer(stream)) },
            // SAFETY: as above. The builder is dropped before that borrow ends, whatever its own lifetime
            // says, and before the result is.
            push: Some(|data, builder| unsafe {
                let ($buffer, $builder) = (data as *mut Self, &mut *(&raw mut *builder).cast::<LaunchArgs<'_>>());
                $push
            }),
        }))
    };
}

macro_rules! memories {
    ($($type:ty, unified = $unified:literal $(, $writable:ident)?: |$buffer:ident, $builder:ident| $read:expr;)+) => {$(
        impl<T> Readable for $type {
            type Element = T;

            const READ: &'static ArgType = buffer_type!(false, $unified, device_ptr, |$buffer, $builder| $read);

            #[inline(always)]
            fn memory(&self) -> ArgPointers {
                ArgPointers { stream: &raw const **DeviceSlice::stream(self), data: self as *const Self as *mut c_void }
            }
        }
        $(impl<T> $writable for $type {
            const WRITE: &'static ArgType = buffer_type!(true, $unified, device_ptr_mut, |buffer, builder| {
                builder.arg(&mut *buffer);
                None
            });

            #[inline(always)]
            fn memory_mut(&mut self) -> ArgPointers {
                ArgPointers { stream: &raw const **DeviceSlice::stream(self), data: self as *mut Self as *mut c_void }
            }
        })?
    )+};
}

memories! {
    CudaSlice<T>, unified = false, Writable: |buffer, builder| { builder.arg(&*buffer); None };
    CudaView<'_, T>, unified = false: |buffer, builder| { builder.arg(&*buffer); None };
    // The builder takes no `&CudaViewMut`.
    CudaViewMut<'_, T>, unified = false, Writable: |buffer, builder| Some(push_view((*buffer).as_view(), builder));
    UnifiedSlice<T>, unified = true, Writable: |buffer, builder| { builder.arg(&*buffer); None };
    UnifiedView<'_, T>, unified = true: |buffer, builder| { builder.arg(&*buffer); None };
    UnifiedViewMut<'_, T>, unified = true, Writable: |buffer, builder| { builder.arg(&*buffer); None };
}

macro_rules! holders {
    (read $($readable:ty),+; write $($writable:ty),+) => {
        $(impl<B: Readable> Readable for $readable {
            type Element = B::Element;

            const READ: &'static ArgType = B::READ;

            #[inline(always)]
            fn memory(&self) -> ArgPointers {
                B::memory(self)
            }
        })+
        $(impl<B: Writable> Writable for $writable {
            const WRITE: &'static ArgType = B::WRITE;

            #[inline(always)]
            fn memory_mut(&mut self) -> ArgPointers {
                B::memory_mut(self)
            }
        })+
    };
}

holders!(read &B, &mut B, Box<B>, Arc<B>; write &mut B, Box<B>);

/// The type that the macro gives to a bare `None`.
pub type Null = Option<&'static CudaSlice<u8>>;

/// Any `None`: a buffer's type, with no stream and an address of zero.
pub(super) const NULL: Arg =
    Arg::new(CudaSlice::<u8>::READ, ArgPointers::of_value(&0u64 as *const CUdeviceptr as *mut c_void));

#[inline(always)]
pub(super) fn read<B: Readable>(buffer: &B) -> Arg {
    Arg::new(B::READ, buffer.memory())
}

#[inline(always)]
pub(super) fn write<B: Writable>(buffer: &mut B) -> Arg {
    Arg { ty: B::WRITE, at: buffer.memory_mut(), proof: Proof::Class, is_item: false }
}

/// The form of a buffer.
pub enum AsPointer {}

impl<T> Sealed<AsPointer> for T {}

macro_rules! pointers {
    ($($type:ty where B: $bound:ident => $class:ty, |$argument:ident| $erased:expr;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, 'b: 'a, B: $bound> KernelArg<'a, AsPointer> for $type {
            type Class = $class;

            #[inline(always)]
            fn erase(&mut self) -> Arg {
                let $argument = self;
                $erased
            }
        }
    )+};
}

pointers! {
    &'b B where B: Readable => Elements<B::Element, false>, |buffer| read::<B>(buffer);
    &'b mut B where B: Writable => Elements<B::Element, true>, |buffer| write::<B>(buffer);
    Option<&'b B> where B: Readable => Optional<Elements<B::Element, false>>, |buffer| buffer.map_or(NULL, read);
    Option<&'b mut B> where B: Writable => Optional<Elements<B::Element, true>>, |buffer| buffer.as_deref_mut().map_or(NULL, write);
    &'b Option<B> where B: Readable => Optional<Elements<B::Element, false>>, |buffer| buffer.as_ref().map_or(NULL, read);
    &'b mut Option<B> where B: Writable => Optional<Elements<B::Element, true>>, |buffer| buffer.as_mut().map_or(NULL, write);
}

macro_rules! views {
    ($($view:ident, $is_mut:literal: $erase:ident;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, 'b: 'a, T> KernelArg<'a, AsPointer> for $view<'b, T> {
            type Class = Elements<T, $is_mut>;

            const HOLDS_BUFFER: bool = true;

            #[inline(always)]
            fn erase(&mut self) -> Arg {
                $erase(self)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, 'b: 'a, T> KernelArg<'a, AsPointer> for Option<$view<'b, T>> {
            type Class = Optional<Elements<T, $is_mut>>;

            const HOLDS_BUFFER: bool = true;

            #[inline(always)]
            fn erase(&mut self) -> Arg {
                self.as_mut().map_or(NULL, |view| $erase(view))
            }
        }
    )+};
}

views! {
    CudaView, false: read;
    CudaViewMut, true: write;
    UnifiedView, false: read;
    UnifiedViewMut, true: write;
}
