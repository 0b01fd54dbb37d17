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
//! | check a shape for cudarc's own builder | [`launch_config!`] |
//! | check arguments and launch bounds at compile time, from PTX | [`kernels!`] |
//! | name the GPUs that a program supports | [`targets!`] |
//! | push arguments in a loop | [`Args`] |
//! | ask how many threads run at once | [`occupancy`], [`Target::limits`], [`gpu`] |
//!
//! # Features
//!
//! `detect-cuda`, on by default, builds cudarc for the CUDA version of `nvcc`, or for the latest if
//! there is none. A version or a link mode that the program picks on its own cudarc dependency wins.

#![deny(unsafe_op_in_unsafe_fn)]

mod args;
mod borrow;
mod cache;
mod call;
mod compile_time;
mod config;
mod device;
mod driver;
mod error;
mod explain;
mod facts;
mod judge;
mod launch;
mod launched;
mod macros;
mod size;
mod submit;
mod typed;

pub use args::{Args, KernelArg};
pub use cache::clear_cache;
pub use config::{Sizes, launch_config};
pub use cudarc;
pub use device::gpu;
pub use error::{ErrorKind, LaunchError};
pub use launch_core::{
    Axis, Capability, Dim3, Gpu, Limits, Number, Occupancy, Owner, ParseTargetError, RegisterAllocation, Resource,
    Rule, Target, Targets, Usage, Violation, occupancy,
};
pub use launched::Launched;
pub use size::{Integer, Size};
pub use typed::Kernel;

/// What expansions call. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use launch_core::__private::{
        Choice, Extent, Kernel as KernelFacts, Key, Kind, Parameter, Portability, PtxTarget, Request,
    };
    pub use launch_core::{Axis, Capability, Dim3, Number};
    pub use launch_macros::{kernels, launch, launch_config, targets};

    pub use crate::args::{NoArgs, Null, Pair, argument, argument_list};
    pub use crate::borrow::{Borrowing, Detach, kernel, stream};
    pub use crate::compile_time::{Named, Token, evaluate, judge_arguments, judge_config, judge_shape, named};
    pub use crate::config::config;
    pub use crate::launch::launch;
    pub use crate::size::{extent, number};
    pub use crate::typed::{Declaration, Declared, Kernel, Loaded, Module, Names};
}
