//! Renames `launch-runtime`, re-exports its macros, and wraps one in a macro of its own.

#![deny(warnings, clippy::pedantic)]
#![forbid(unsafe_code)]

pub use gpu::{LaunchError, Launched, Targets, cudarc, gpu, kernels, launch, launch_config, targets};

/// Launches a thread for each of `$n` items.
#[macro_export]
macro_rules! for_each {
    ($kernel:expr, $n:expr, $block:expr; $($argument:expr),*) => {
        $crate::launch!($kernel, elements = $n, block = $block, args = ($($argument,)*))
    };
}

const GPUS: Targets = targets!(sm_75..);
const TILE: usize = 16;

kernels!(pub mod tour = "../tour.ptx");

/// A shape for an image, with no `unsafe` anywhere in this crate.
///
/// # Errors
///
/// If the image is empty or too large.
pub fn tiles(width: usize, height: i32) -> Result<cudarc::driver::LaunchConfig, LaunchError> {
    launch_config!(elements = (width, height), block = (TILE, TILE), shared = TILE * size_of::<f32>(), target = GPUS)
}
