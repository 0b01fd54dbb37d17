//! Arguments that are device memory, ordered across streams as cudarc's builder orders them.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use cudarc::driver::sys::{CUdeviceptr, CUevent};
use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, DriverError, SyncOnDrop,
    UnifiedSlice, UnifiedView, UnifiedViewMut, result,
};
use launch_core::__private::Argument;

use super::list::Entry;
use super::{ArgList, Args, ForeignBuffer, KernelArg, Launching, Signature};

/// A buffer that a stream has been made to wait for.
#[derive(Clone, Copy)]
pub struct Access {
    address: CUdeviceptr,
    /// The buffer's event to record after the launch, or null.
    event: CUevent,
}

impl Access {
    const NULL: Self = Self { address: 0, event: std::ptr::null_mut() };

    /// Takes over the guard's one job. It would record after a refused launch too, would hide a
    /// failure, and with a single stream would skip the event that host reads of unified memory await.
    #[inline]
    fn new((address, guard): (CUdeviceptr, SyncOnDrop<'_>), records: bool) -> Result<Self, ForeignBuffer> {
        let guard = ManuallyDrop::new(guard);
        if records && let SyncOnDrop::Record(Some((event, stream))) = &*guard {
            let is_ours = event.context().cu_ctx() == stream.context().cu_ctx();
            return if is_ours { Ok(Self { address, event: event.cu_event() }) } else { Err(ForeignBuffer) };
        }
        Ok(Self { address, ..Self::NULL })
    }
}

/// Device memory that a kernel can read.
pub trait Buffer {
    fn own_stream(&self) -> &CudaStream;
    fn read(&self, on: Launching<'_>) -> Result<Access, ForeignBuffer>;
}

/// Device memory that a kernel can write.
pub trait BufferMut: Buffer {
    fn write(&mut self, on: Launching<'_>) -> Result<Access, ForeignBuffer>;
}

macro_rules! buffers {
    (unified = $unified:literal; read $($readable:ty),+; write $($writable:ty),+) => {
        $(impl<T> Buffer for $readable {
            #[inline]
            fn own_stream(&self) -> &CudaStream {
                DeviceSlice::stream(self)
            }

            #[inline]
            fn read(&self, on: Launching<'_>) -> Result<Access, ForeignBuffer> {
                Access::new(self.device_ptr(on.stream), $unified || on.tracks_events)
            }
        })+
        $(impl<T> BufferMut for $writable {
            #[inline]
            fn write(&mut self, on: Launching<'_>) -> Result<Access, ForeignBuffer> {
                Access::new(self.device_ptr_mut(on.stream), $unified || on.tracks_events)
            }
        })+
    };
}

buffers!(unified = false; read CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>; write CudaSlice<T>, CudaViewMut<'_, T>);
buffers!(unified = true; read UnifiedSlice<T>, UnifiedView<'_, T>, UnifiedViewMut<'_, T>; write UnifiedSlice<T>, UnifiedViewMut<'_, T>);

macro_rules! holders {
    (read $($readable:ty),+; write $($writable:ty),+) => {
        $(impl<B: Buffer> Buffer for $readable {
            #[inline]
            fn own_stream(&self) -> &CudaStream {
                B::own_stream(self)
            }

            #[inline]
            fn read(&self, on: Launching<'_>) -> Result<Access, ForeignBuffer> {
                B::read(self, on)
            }
        })+
        $(impl<B: BufferMut> BufferMut for $writable {
            #[inline]
            fn write(&mut self, on: Launching<'_>) -> Result<Access, ForeignBuffer> {
                B::write(self, on)
            }
        })+
    };
}

holders!(read &B, &mut B, Box<B>, Arc<B>; write &mut B, Box<B>);

/// A borrow of a buffer, which says whether the kernel reads or writes it.
pub trait Use {
    fn stream(&self) -> Option<&CudaStream>;
    fn access(&mut self, on: Launching<'_>) -> Result<Access, ForeignBuffer>;
}

impl<B: Buffer + ?Sized> Use for &B {
    #[inline]
    fn stream(&self) -> Option<&CudaStream> {
        Some(B::own_stream(self))
    }

    #[inline(always)]
    fn access(&mut self, on: Launching<'_>) -> Result<Access, ForeignBuffer> {
        B::read(self, on)
    }
}

impl<B: BufferMut + ?Sized> Use for &mut B {
    #[inline]
    fn stream(&self) -> Option<&CudaStream> {
        Some(B::own_stream(self))
    }

    #[inline(always)]
    fn access(&mut self, on: Launching<'_>) -> Result<Access, ForeignBuffer> {
        B::write(self, on)
    }
}

impl<U: Use> Use for Option<U> {
    #[inline]
    fn stream(&self) -> Option<&CudaStream> {
        self.as_ref()?.stream()
    }

    #[inline(always)]
    fn access(&mut self, on: Launching<'_>) -> Result<Access, ForeignBuffer> {
        self.as_mut().map_or(Ok(Access::NULL), |buffer| buffer.access(on))
    }
}

/// The type that the macro gives to a bare `None`.
pub type Null = Option<&'static CudaSlice<u8>>;

/// A buffer as an argument.
pub struct Pointer<U> {
    buffer: U,
    access: Access,
}

impl<U> Pointer<U> {
    #[inline]
    fn new(buffer: U) -> Self {
        Self { buffer, access: Access::NULL }
    }
}

// SAFETY: the one pointer is to `address`, a device pointer of 8 bytes.
unsafe impl<U: Use> ArgList for Pointer<U> {
    const SIGNATURE: Signature = Signature::One(Argument::POINTER);

    type Pointers = *mut c_void;

    #[inline(always)]
    fn each(&self, visit: &mut impl FnMut(Argument)) {
        visit(Argument::POINTER);
    }

    #[inline(always)]
    fn each_stream<'s>(&'s self, visit: &mut impl FnMut(&'s CudaStream)) {
        self.buffer.stream().into_iter().for_each(visit);
    }

    #[inline(always)]
    fn bind(&mut self, on: Launching<'_>) -> Result<*mut c_void, ForeignBuffer> {
        self.access = self.buffer.access(on)?;
        Ok((&raw mut self.access.address).cast())
    }

    #[inline(always)]
    fn record(&self, stream: &CudaStream) -> Result<(), DriverError> {
        if self.access.event.is_null() {
            return Ok(());
        }
        // SAFETY: the event belongs to the buffer, which is still borrowed, and to `stream`'s context.
        unsafe { result::event::record(self.access.event, stream.cu_stream()) }
    }
}

pub enum AsPointer {}

/// `$optional` makes the argument an `Option` of a borrow, the one form that a list stores.
macro_rules! pointers {
    ($($type:ty where B: $bound:ident => $entry:ident($use:ty) by $optional:expr;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, 'b: 'a, B: $bound> KernelArg<'a, AsPointer> for $type {
            type Leaf = Pointer<Option<$use>>;

            #[inline]
            fn leaf(self) -> Self::Leaf {
                Pointer::new($optional(self))
            }

            fn push_onto(self, list: &mut Args<'a>) {
                list.push_entry(Entry::$entry(Pointer::new($optional(self).map(|buffer| buffer as _))));
            }
        }
    )+};
}

pointers! {
    &'b B where B: Buffer => Read(&'b B) by Some;
    &'b mut B where B: BufferMut => Write(&'b mut B) by Some;
    Option<&'b B> where B: Buffer => Read(&'b B) by std::convert::identity;
    Option<&'b mut B> where B: BufferMut => Write(&'b mut B) by std::convert::identity;
    &'b Option<B> where B: Buffer => Read(&'b B) by Option::as_ref;
    &'b mut Option<B> where B: BufferMut => Write(&'b mut B) by Option::as_mut;
}
