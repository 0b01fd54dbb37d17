//! A stand-in for libcuda, so that tests run the real launch path with no GPU. It runs no kernel.
//!
//! It logs the calls that matter, gives the addresses of unloaded kernels to new ones, and refuses
//! the launches that a driver would. With `--cfg old_driver` it lacks
//! everything newer than CUDA 11.4.
//!
//! Each function has the signature and the safety contract of its namesake in `cuda.h`.

#![allow(non_snake_case, clippy::missing_safety_doc)]

/// Logs a call, at the cost of one load while nobody listens.
macro_rules! log {
    ($($format:tt)+) => {
        if $crate::log::is_on() {
            $crate::log::write(format!($($format)+));
        }
    };
}

mod clock;
mod device;
mod function;
mod guard;
mod launch;
mod log;
mod module;
mod stream;

/// `CUresult`.
type Code = u32;

const SUCCESS: Code = 0;
const INVALID_VALUE: Code = 1;
const INVALID_HANDLE: Code = 400;
const COOPERATIVE_TOO_LARGE: Code = 720;
const NOT_FOUND: Code = 500;
#[cfg(not(old_driver))]
const INVALID_CLUSTER_SIZE: Code = 912;

/// Writes a call's result.
unsafe fn give<T>(out: *mut T, value: T) -> Code {
    // SAFETY: the caller of the driver passes room for the result.
    unsafe { out.write(value) };
    SUCCESS
}
