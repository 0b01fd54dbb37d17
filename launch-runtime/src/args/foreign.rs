//! Buffers that are known only as a `DevicePtr`.

use std::ffi::c_void;
use std::marker::PhantomData;

use cudarc::driver::{
    CudaSlice, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, UnifiedSlice, UnifiedView, UnifiedViewMut,
};

use super::buffer::{Readable, Writable, access};
use super::erased::{Arg, ArgPointers, ArgType, BufferType, is_number};

/// A program's own buffer type `B`, of elements `T`. Its `device_ptr` and the guard that this returns do its ordering.
struct Foreign<B, T>(PhantomData<fn(B, T)>);

macro_rules! foreign_type {
    ($name:ident, $bound:ident, $is_mut:literal, $pointer:ident) => {
        impl<T, B: $bound<T>> Foreign<B, T> {
            const $name: &'static ArgType = &ArgType::of::<T>(Some(BufferType {
                is_mut: $is_mut,
                holds_numbers: is_number::<T>,
                always_waits: true,
                // SAFETY: the `data` of this type points to a `B`, which is borrowed as `is_mut` says.
                len: |data| unsafe { (*(data as *const B)).len() },
                // SAFETY: as above.
                access: |data, stream| unsafe { access((*(data as *mut B)).$pointer(stream)) },
                push: None,
            }));
        }
    };
}

foreign_type!(READ, DevicePtr, false, device_ptr);
foreign_type!(WRITE, DevicePtrMut, true, device_ptr_mut);

/// Whether the types are the same but for lifetimes. This finds cudarc's own buffers in generic code.
fn is<A, B>() -> bool {
    typeid::of::<A>() == typeid::of::<B>()
}

pub(super) fn read<T, B: DevicePtr<T>>(buffer: &B) -> Arg {
    let ty = match () {
        () if is::<B, CudaSlice<T>>() => CudaSlice::<T>::READ,
        () if is::<B, CudaView<'_, T>>() => CudaView::<T>::READ,
        () if is::<B, CudaViewMut<'_, T>>() => CudaViewMut::<T>::READ,
        () if is::<B, UnifiedSlice<T>>() => UnifiedSlice::<T>::READ,
        () if is::<B, UnifiedView<'_, T>>() => UnifiedView::<T>::READ,
        () if is::<B, UnifiedViewMut<'_, T>>() => UnifiedViewMut::<T>::READ,
        () => Foreign::<B, T>::READ,
    };
    Arg::new(
        ty,
        ArgPointers { stream: &raw const **DeviceSlice::stream(buffer), data: buffer as *const B as *mut c_void },
    )
}

pub(super) fn write<T, B: DevicePtrMut<T>>(buffer: &mut B) -> Arg {
    let ty = match () {
        () if is::<B, CudaSlice<T>>() => CudaSlice::<T>::WRITE,
        () if is::<B, CudaViewMut<'_, T>>() => CudaViewMut::<T>::WRITE,
        () if is::<B, UnifiedSlice<T>>() => UnifiedSlice::<T>::WRITE,
        () if is::<B, UnifiedViewMut<'_, T>>() => UnifiedViewMut::<T>::WRITE,
        () => Foreign::<B, T>::WRITE,
    };
    Arg::new(
        ty,
        ArgPointers { stream: &raw const **DeviceSlice::stream(buffer), data: buffer as *mut B as *mut c_void },
    )
}
