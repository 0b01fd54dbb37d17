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

// Each module imports only from those above it.
mod size;

mod gpu;

mod model;

mod check;

mod choose;

mod wording;

mod violation;

pub use check::access::Witness;
pub use check::rule::Rule;
pub use gpu::capability::Capability;
pub use gpu::device::Gpu;
pub use gpu::limits::{Limits, RegisterAllocation};
pub use gpu::occupancy::{Occupancy, Resource, Usage, occupancy};
pub use gpu::owner::Owner;
pub use gpu::target::Target;
pub use model::checks::Checks;
pub use model::names::ParseTargetError;
pub use model::targets::Targets;
pub use size::number::Number;
pub use size::shape::{Axis, Dim3};
pub use violation::Violation;

/// Items for the other crates of this project. They may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::check::access::{BadAccess, Memory, Origin};
    pub use crate::check::arguments::ArgumentCheck;
    pub use crate::check::case::Case;
    pub use crate::check::legal_range::LegalRange;
    pub use crate::check::names::{WrongName, allowed_named, checks_named, names_in};
    pub use crate::check::safe::UnsafePart;
    pub use crate::check::selection::{Environment, Selection};
    pub use crate::check::threads::{Hazard, Location, ThreadIndex};
    pub use crate::choose::auto::PerBlock;
    pub use crate::choose::fix::{Fix, Remedy};
    pub use crate::gpu::capability::{Portability, PtxTarget};
    pub use crate::gpu::device::device;
    pub use crate::model::argument::{Argument, ArgumentIndex, Kind, Parameter, Passing, TupleLayout, Type};
    pub use crate::model::bounds::{Bound, Bounds};
    pub use crate::model::checks::{Allowed, Asked};
    pub use crate::model::image_bounds::ImageBounds;
    pub use crate::model::kernel::KernelFacts;
    pub use crate::model::key::{Key, Place, ValueKind};
    pub use crate::model::plan::Plan;
    pub use crate::model::primitive::{Encoding, Primitive};
    pub use crate::model::request::{Choice, Request};
    pub use crate::model::signature::{Access, AxesRead, Element, LaunchUsage, Role};
    pub use crate::model::targets::Rows;
    pub use crate::size::extent::Extent;
    pub use crate::size::shape::Shape;
    pub use crate::violation::{
        Violations, access_violation, attribute_violation, for_safety, hazard_violation, is_wider_integer,
        item_violations, lifting_help, message, place, size_missing_shared, with_passing_block,
    };
    pub use crate::wording::access::AccessContext;
    pub use crate::wording::line::{Line, SourceName};
    pub use crate::wording::obstacle::Obstacle;
    pub use crate::wording::text::Text;
    pub use crate::wording::threads::HazardContext;
}
