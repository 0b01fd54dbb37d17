//! The public macros. Each passes `$crate` to its procedural half, so that it works when this crate
//! is renamed or re-exported.

#[doc = include_str!("../docs/launch.md")]
#[macro_export]
macro_rules! launch {
    ($($input:tt)*) => {
        $crate::__private::launch!($crate; $($input)*)
    };
}

/// Checks a shape and gives cudarc's `LaunchConfig` for it: the one-line way in for existing code.
///
/// ```text
/// launch_config!(KEY = VALUE, ...) -> Result<cudarc::driver::LaunchConfig, LaunchError>
/// ```
///
/// It is safe, and needs no GPU. It takes `grid`, `elements`, `block`, `shared`, `config` and `target` as
/// [`launch!`] does, and checks them at the same times. With no `target`, it refuses only what no GPU
/// can run. It knows neither the kernel nor the device, so:
///
/// - there is no `auto`;
/// - a zero in `elements` is an error, since a `LaunchConfig` cannot skip a launch;
/// - `shared` above 49152 is an error, since only `launch!` can opt the kernel in.
///
/// ```
/// use launch_runtime::launch_config;
///
/// let n = 1usize << 32;
/// let config = launch_config!(elements = n, block = 1024, target = sm_75..)?;
/// assert_eq!(config.grid_dim, (4_194_304, 1, 1));
/// # Ok::<(), launch_runtime::LaunchError>(())
/// ```
///
/// ```compile_fail
/// const TILE: usize = 64;
/// launch_runtime::launch_config!(grid = 1, block = (TILE, TILE)); // 4096 threads
/// ```
///
/// The function [`launch_config()`](crate::launch_config()) does the same without a macro.
#[macro_export]
macro_rules! launch_config {
    ($($input:tt)*) => {
        $crate::__private::launch_config!($crate; $($input)*)
    };
}

/// Names a set of GPUs, as a constant [`Targets`](crate::Targets) for `target =`.
///
/// | Written | Means |
/// |---|---|
/// | `sm_86`, `sm_90a`, `compute_80` | GPUs of that compute capability |
/// | `sm_100f` | that one and the later ones of its family |
/// | `sm_75..` | that one and all later ones up to sm_121 |
/// | `sm_75..=sm_90` | both and all between |
/// | `[sm_61, sm_80..]`, or without the brackets | all that are listed |
///
/// Ranges and families mean the 32 targets from sm_10 to sm_121 for good, so a release that adds a GPU
/// stops no program from compiling.
///
/// ```
/// use launch_runtime::{Targets, launch_config, targets};
///
/// const GPUS: Targets = targets!(sm_75..);
/// assert!(GPUS.contains("sm_86".parse()?));
/// launch_config!(grid = 1, block = 1024, target = GPUS)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[macro_export]
macro_rules! targets {
    ($($input:tt)*) => {
        $crate::__private::targets!($crate; $($input)*)
    };
}

#[doc = include_str!("../docs/kernels.md")]
#[macro_export]
macro_rules! kernels {
    ($($input:tt)*) => {
        $crate::__private::kernels! { $crate; $($input)* }
    };
}
