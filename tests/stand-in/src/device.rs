//! Six GPUs, each with its primary context.

use std::cell::Cell;
use std::ffi::{c_char, c_int};

use crate::{Code, INVALID_VALUE, SUCCESS, give};

pub(crate) struct Device {
    pub(crate) capability: c_int,
    pub(crate) sms: c_int,
    pub(crate) threads_per_sm: c_int,
    pub(crate) blocks_per_sm: c_int,
    pub(crate) shared_per_sm: c_int,
}

pub(crate) const DEVICES: [Device; 6] = [
    Device { capability: 90, sms: 132, threads_per_sm: 2048, blocks_per_sm: 32, shared_per_sm: 233_472 },
    Device { capability: 86, sms: 82, threads_per_sm: 1536, blocks_per_sm: 16, shared_per_sm: 102_400 },
    Device { capability: 89, sms: 128, threads_per_sm: 1536, blocks_per_sm: 24, shared_per_sm: 102_400 },
    Device { capability: 80, sms: 108, threads_per_sm: 2048, blocks_per_sm: 32, shared_per_sm: 167_936 },
    Device { capability: 75, sms: 40, threads_per_sm: 1024, blocks_per_sm: 16, shared_per_sm: 65_536 },
    // Newer than any table, and with more shared memory.
    Device { capability: 150, sms: 200, threads_per_sm: 2048, blocks_per_sm: 32, shared_per_sm: 400_384 },
];

impl Device {
    pub(crate) fn reserved(&self) -> c_int {
        if self.capability >= 80 { 1024 } else { 0 }
    }

    pub(crate) fn shared_optin(&self) -> c_int {
        self.shared_per_sm - self.reserved()
    }
}

/// A context's handle is its device's ordinal plus this.
const FIRST_CONTEXT: usize = 0x1000;

thread_local!(static CURRENT: Cell<usize> = const { Cell::new(0) });

/// Set in the handle of a green context, and of its streams.
pub(crate) const GREEN: usize = 0x10;
pub(crate) const GREEN_SMS: c_int = 8;

/// The ordinal of the current context's device, with [`GREEN`].
pub(crate) fn current_context() -> usize {
    CURRENT.get().wrapping_sub(FIRST_CONTEXT)
}

pub(crate) fn current() -> usize {
    current_context() & !GREEN
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDriverGetVersion(out: *mut c_int) -> Code {
    unsafe { give(out, if cfg!(old_driver) { 11040 } else { 13050 }) }
}

#[unsafe(no_mangle)]
pub extern "C" fn cuInit(_: u32) -> Code {
    SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuGetErrorName(code: Code, out: *mut *const c_char) -> Code {
    let name = match code {
        1 => c"CUDA_ERROR_INVALID_VALUE",
        222 => c"CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
        800 => c"CUDA_ERROR_NOT_PERMITTED",
        _ => return INVALID_VALUE,
    };
    unsafe { give(out, name.as_ptr()) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuGetErrorString(code: Code, out: *mut *const c_char) -> Code {
    unsafe { cuGetErrorName(code, out) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceGetCount(out: *mut c_int) -> Code {
    unsafe { give(out, DEVICES.len() as c_int) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceGet(out: *mut c_int, ordinal: c_int) -> Code {
    unsafe { give(out, ordinal) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceGetAttribute(out: *mut c_int, attribute: c_int, ordinal: c_int) -> Code {
    let device = &DEVICES[ordinal as usize];
    let value = match attribute {
        1..=3 => 1024,
        4 => 64,
        5 => c_int::MAX,
        6 | 7 => 65535,
        8 => 49152,
        12 | 82 => 65536,
        16 => device.sms,
        39 => device.threads_per_sm,
        75 => device.capability / 10,
        76 => device.capability % 10,
        81 => device.shared_per_sm,
        // Managed memory, concurrent access to it, cooperative launch, memory pools.
        83 | 89 | 95 | 115 => 1,
        97 => device.shared_optin(),
        106 => device.blocks_per_sm,
        111 => device.reserved(),
        120 if !cfg!(old_driver) => c_int::from(device.capability >= 90),
        150 if device.capability >= 150 => 500_000,
        _ => return INVALID_VALUE,
    };
    unsafe { give(out, value) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDevicePrimaryCtxRetain(out: *mut usize, ordinal: c_int) -> Code {
    unsafe { give(out, FIRST_CONTEXT + ordinal as usize) }
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDevicePrimaryCtxRelease_v2(ordinal: c_int) -> Code {
    log!("release context {ordinal}");
    SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuCtxGetCurrent(out: *mut usize) -> Code {
    unsafe { give(out, CURRENT.get()) }
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxSetCurrent(context: usize) -> Code {
    CURRENT.set(context);
    SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuCtxGetDevice(out: *mut c_int) -> Code {
    unsafe { give(out, current() as c_int) }
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxSynchronize() -> Code {
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxDestroy_v2(context: usize) -> Code {
    log!("destroy context {context}");
    SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceGetName(out: *mut [u8; 9], _: c_int, _: c_int) -> Code {
    unsafe { give(out, *b"Stand-in\0") }
}
