//! Limits of every CUDA target, the rules of a launch, and occupancy, with no GPU and no toolkit.
//!
//! Programs that launch kernels depend on `launch-runtime`, which re-exports everything here.
//!
//! ```
//! use launch_core::{Resource, Target, Usage, occupancy};
//!
//! let limits = "sm_11".parse::<Target>()?.limits();
//! let light = occupancy(limits, Usage::threads(256));
//! assert_eq!((light.blocks_per_sm, light.bound_by), (3, Resource::Threads));
//! # Ok::<(), launch_core::ParseTargetError>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]

mod arguments;
mod auto;
mod bounds;
mod case;
mod fix;
mod gpu;
mod kernel;
mod limits;
mod names;
mod number;
mod occupancy;
mod plan;
mod registers;
mod request;
mod rules;
mod shape;
mod table;
mod target;
mod targets;
mod text;
mod violation;
mod wording;

pub use gpu::Gpu;
pub use limits::{Limits, RegisterAllocation};
pub use names::ParseTargetError;
pub use number::Number;
pub use occupancy::{Occupancy, Resource, Usage, occupancy};
pub use shape::{Axis, Dim3};
pub use target::{Capability, Target};
pub use targets::Targets;
pub use violation::{Owner, Rule, Violation};

/// What the other crates of this project share. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use crate::arguments::{Argument, ArgumentBytes, Kind, Parameter, argument_count};
    pub use crate::bounds::{Bound, Bounds};
    pub use crate::case::{Case, Violations};
    pub use crate::fix::{Fix, Remedy};
    pub use crate::gpu::device;
    pub use crate::kernel::{Kernel, Portability, PtxTarget};
    pub use crate::plan::Plan;
    pub use crate::request::{Choice, Extent, Key, Place, Request};
    pub use crate::shape::Shape;
    pub use crate::targets::Rows;
    pub use crate::text::Text;
    pub use crate::violation::{message, place};
}
