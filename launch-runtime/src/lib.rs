//! CUDA kernel launches for [cudarc], checked as early as their numbers are known.
//!
//! ```no_run
//! use launch_runtime::cudarc::driver::{CudaFunction, CudaSlice};
//! use launch_runtime::{LaunchError, launch};
//!
//! fn axpy(kernel: &CudaFunction, y: &mut CudaSlice<f32>, x: &CudaSlice<f32>) -> Result<(), LaunchError> {
//!     let n = y.len().min(x.len());
//!     // SAFETY: the kernel touches the first `n` floats of each buffer, and writes only `y`.
//!     unsafe { launch!(kernel, elements = n, block = 256, target = sm_75.., args = (y, x, 2.0f32, n)) }?;
//!     Ok(())
//! }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | check and launch | [`launch!`] |
//! | launch with no `unsafe` | `#[safe]` in [`kernels!`], [`Loader::load_safe`] |
//! | catch every bad access, on the GPU | `checks = [guard]`, [`fault`] |
//! | check a shape for cudarc's own builder | [`launch_config!`] |
//! | check arguments and launch bounds at compile time, from a `.cu` file, PTX, a cubin or a fatbin | [`kernels!`] |
//! | check kernels that are found by name against their PTX | [`load_module`] |
//! | check element types, `&mut` and axes too, or allow a rule | `#[checks(..)]` in [`kernels!`], [`Loader`], [`Checks`] |
//! | see what was checked | [`Launched::checks`], `LAUNCH_CHECKS=all,warn` |
//! | name the GPUs that a program supports | [`targets!`] |
//! | push arguments in a loop | [`Args`] |
//! | pass an enum, or any `DevicePtr` | [`AsKernelArg`], [`ArgRef`] |
//! | keep the blocks that `tune = true` finds | [`set_tuning_file`], [`tuning_error`] |
//! | ask how many threads run at once | [`occupancy`], [`Target::limits`], [`gpu`] |
//!
//! # Features
//!
//! `detect-cuda`, on by default, builds cudarc for the CUDA version of `nvcc`, or for the latest if
//! there is none. A version or a link mode that the program picks on its own cudarc dependency wins.
//!
//! `cubin`, on by default, reads cubins and fatbins. Without it, `kernels!` takes only PTX, and the kernels of
//! any other image are plain functions.
//!
//! `guard`, on by default, has the check of that name, and safe launches.
//!
//! `nvcc`, on by default, lets `kernels!` take a `.cu` file.
//!
//! `f16` turns on cudarc's, so that `half::f16` and `half::bf16` can be arguments and elements.

#![deny(unsafe_op_in_unsafe_fn)]

// Each group of modules imports only from those above it.
mod driver;
mod size;
mod stderr;

mod args;
mod error;
mod extras;

#[cfg(feature = "guard")]
mod guard;

mod config;
mod gpu;
mod kernel;

mod launch;

mod tune;

mod expansion;
mod macros;

pub use args::custom::{ArgRef, AsKernelArg, AsKernelArgMut};
pub use args::kernel_arg::KernelArg;
pub use args::list::Args;
pub use config::{Sizes, launch_config};
pub use cudarc;
pub use driver::attribute::LaunchAttribute;
pub use error::{ErrorKind, LaunchError};
pub use gpu::gpu;
#[cfg(feature = "guard")]
pub use guard::fault;
pub use kernel::cache::clear_cache;
pub use kernel::load::{load_module, load_module_strict};
pub use kernel::loader::{Loader, PtxSource};
#[cfg(feature = "guard")]
pub use kernel::safe::{SafeFunction, SafeModule};
pub use kernel::typed::Kernel;
pub use launch::launched::Launched;
pub use launch_core::{
    Axis, Capability, Checks, Dim3, Gpu, Limits, Number, Occupancy, Owner, ParseTargetError, RegisterAllocation,
    Resource, Rule, Target, Targets, Usage, Violation, Witness, occupancy,
};
pub use size::{Integer, Size};
pub use tune::file::TuningError;
pub use tune::store::{set_tuning_file, tuning_error};

/// What expansions call. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use std::option::Option::{None, Some};

    pub use launch_core::__private::Choice::{Auto, Sized};
    pub use launch_core::__private::{
        Access, Asked, AxesRead, Element, Extent, KernelFacts, Kind, LaunchUsage, Parameter, Portability, Primitive,
        PtxTarget, Request, Role,
    };
    pub use launch_core::{Axis, Capability, Dim3, Number};
    pub use launch_macros::{kernels, launch, launch_config, targets};

    pub use crate::args::Null;
    pub use crate::args::tuple::{NO_ARGS, Pair, argument, argument_list};
    pub use crate::config::{config, configured};
    pub use crate::expansion::arg_holders::*;
    pub use crate::expansion::borrow::{attributes, kernel, stream};
    pub use crate::expansion::compile_time::{
        Named, Token, Types, blame, blame_argument, blame_axis, check_arguments, check_config, check_launch,
        check_shape, named, raise,
    };
    pub use crate::expansion::gate::Gate;
    pub use crate::expansion::sizes::{NO_KEYS, SOME_CONFIG, SOME_UNKNOWN, UNKNOWN, sized};
    pub use crate::extras::{Extras, per_block};
    pub use crate::kernel::typed::{
        Declaration, Declared, Embedded, Fields, Kernel, LoadedModule, Names, Safe, Unsafe,
    };
    pub use crate::launch::site::DryRun::{ByKey, ByProfile};
    pub use crate::launch::site::Site;
    pub use crate::size::{extent, number};

    /// What a site imports.
    pub mod prelude {
        pub use crate::__private as __launch;
        pub use crate::expansion::borrow::{Borrowing as _, Detach as _};
        #[cfg(feature = "guard")]
        pub use crate::expansion::safe_gate::SafeGate as _;
    }
}
