//! Kernels written in Rust, for the target `nvptx64-nvidia-cuda`. `scripts/regenerate-rust-ptx` makes their PTX.

#![no_std]
#![feature(abi_ptx, stdarch_nvptx)]

use core::arch::nvptx::{_block_dim_x, _block_idx_x, _thread_idx_x};

/// Adds `a * x` to `y`. All threads share the output, so it is a pointer and not a `&mut [f32]`.
///
/// # Safety
///
/// `y` has as many elements as `x`.
#[expect(improper_ctypes_definitions, reason = "a slice is passed as its pointer and its length")]
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn axpy(y: *mut f32, x: &[f32], a: f32) {
    // SAFETY: these only read registers.
    let i = unsafe { _block_idx_x() as usize * _block_dim_x() as usize + _thread_idx_x() as usize };
    if let Some(x) = x.get(i) {
        // SAFETY: `i` is within `x`, so it is within `y`, and no other thread has the same `i`.
        unsafe { *y.add(i) += a * x };
    }
}
