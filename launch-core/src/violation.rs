//! A broken rule, as data.

use core::fmt;

use crate::arguments::{Argument, Parameter};
use crate::case::Case;
use crate::request::{Choice, Key, Place};
use crate::text::Text;
use crate::{Axis, Capability, Number, Target, wording};

macro_rules! rules {
    ($($(#[$doc:meta])+ $rule:ident = $name:literal,)+) => {
        /// A rule of launching. Each variant says what a [`Violation`]'s value and limit are.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $($(#[$doc])+ $rule,)+
        }

        impl Rule {
            /// Every rule of this release.
            pub const ALL: &[Self] = &[$(Self::$rule),+];

            /// Its name in snake case, as in the JSON of `launch-check`.
            #[must_use]
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$rule => $name,)+
                }
            }
        }
    };
}

rules! {
    /// A size is negative. The limit is the least that it may be.
    NegativeSize = "negative_size",
    /// A size does not fit in 64 bits. The limit is the most that it may be.
    OversizedNumber = "oversized_number",
    /// An axis is zero. The limit is 1.
    ZeroSize = "zero_size",
    /// The blocks on one axis of the grid are past the limit.
    GridAxis = "grid_axis",
    /// The threads on one axis of the block are past the limit.
    BlockAxis = "block_axis",
    /// The threads of the block are past the GPU's limit.
    ThreadsPerBlock = "threads_per_block",
    /// The threads of the block are past the most whose registers fit.
    Registers = "registers",
    /// The kernel's registers for each thread are past the GPU's limit.
    RegistersPerThread = "registers_per_thread",
    /// The threads of the block are past the kernel's `__launch_bounds__` (`.maxntid`).
    LaunchBounds = "launch_bounds",
    /// One axis of the block differs from the kernel's `.reqntid`, which is the limit.
    RequiredBlock = "required_block",
    /// The launch's threads on one axis are fewer than its `elements`, which are the limit.
    Coverage = "coverage",
    /// The bytes of static plus dynamic shared memory are past the limit.
    SharedMemory = "shared_memory",
    /// The GPU has no clusters. The value is the cluster's blocks, and the limit 0.
    ClusterUnsupported = "cluster_unsupported",
    /// The blocks of the cluster are past the limit.
    ClusterSize = "cluster_size",
    /// One axis of the grid is no multiple of the cluster's, which is the limit.
    ClusterDividesGrid = "cluster_divides_grid",
    /// One axis of the cluster differs from the kernel's `__cluster_dims__`, which is the limit.
    RequiredCluster = "required_cluster",
    /// The kernel needs a cluster and got none. The value is 0, and the limit 1.
    MissingCluster = "missing_cluster",
    /// The GPU has no cooperative launches. The value is 1, and the limit 0.
    CooperativeUnsupported = "cooperative_unsupported",
    /// The blocks of a cooperative grid are past the most that are resident at once.
    CooperativeGrid = "cooperative_grid",
    /// The arguments are not as many as the parameters, which are the limit.
    ArgumentCount = "argument_count",
    /// The bytes of an argument differ from its parameter's, which are the limit.
    ArgumentSize = "argument_size",
    /// An integer or a buffer meets a float of the same size. Value and limit are that size.
    ArgumentType = "argument_type",
    /// The bytes of all arguments are past the limit.
    ArgumentBytes = "argument_bytes",
    /// The GPU cannot run the kernel's PTX. The value is the PTX's `sm_` number, the limit the GPU's.
    PtxTarget = "ptx_target",
}

/// Whose limit a launch broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Owner {
    /// The strictest of the targets named.
    Target(Target),
    /// Every GPU's: none allows more.
    AnyGpu,
    /// A real device's, as it reports it.
    #[non_exhaustive]
    Device {
        /// Its number among the machine's GPUs.
        ordinal: u32,
        /// Its compute capability.
        capability: Capability,
    },
    /// The kernel's.
    Kernel,
    /// That of another key of the same launch.
    Launch,
    /// That of cudarc's `LaunchConfig`, which can express less than `launch!`.
    LaunchConfig,
}

impl Owner {
    pub(crate) const fn capability(self) -> Option<Capability> {
        match self {
            Self::Target(target) => Some(target.capability()),
            Self::Device { capability, .. } => Some(capability),
            _ => None,
        }
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Text::new().owner(*self).as_str())
    }
}

/// The outcome of one rule that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Finding {
    pub(crate) rule: Rule,
    pub(crate) key: Key,
    pub(crate) axis: Option<Axis>,
    pub(crate) value: Number,
    pub(crate) limit: u64,
    pub(crate) owner: Owner,
}

impl Finding {
    #[inline]
    pub(crate) const fn new(rule: Rule, key: Key, value: u128, limit: u64, owner: Owner) -> Self {
        Self { rule, key, axis: None, value: Number::from_u128(value), limit, owner }
    }

    #[inline]
    pub(crate) const fn on(self, axis: Axis) -> Self {
        Self { axis: Some(axis), ..self }
    }
}

/// What the wording needs beyond the finding.
#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "const evaluation has no `Box`")]
pub(crate) enum Evidence {
    Shape(Case),
    Argument { index: usize, given: Argument, parameter: Parameter },
    None,
}

/// One reason why a launch is illegal.
///
/// It displays as the compiler prints it: the value, the limit and whose it is, then `help:` lines
/// with a fix. The words may improve between releases; the data keeps its meaning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Violation {
    pub(crate) finding: Finding,
    pub(crate) evidence: Evidence,
}

impl Violation {
    /// The rule that is broken.
    #[must_use]
    pub const fn rule(&self) -> Rule {
        self.finding.rule
    }

    /// The axis, for a rule that judges each alone.
    #[must_use]
    pub const fn axis(&self) -> Option<Axis> {
        self.finding.axis
    }

    /// The argument's position from 0, for a rule that judges each alone. Messages count from 1.
    #[must_use]
    pub const fn argument(&self) -> Option<usize> {
        match self.evidence {
            Evidence::Argument { index, .. } => Some(index),
            _ => None,
        }
    }

    /// The number that is wrong.
    #[must_use]
    pub const fn value(&self) -> Number {
        self.finding.value
    }

    /// The number that it was held against.
    #[must_use]
    pub const fn limit(&self) -> u64 {
        self.finding.limit
    }

    /// Whose limit that is.
    #[must_use]
    pub const fn owner(&self) -> Owner {
        self.finding.owner
    }
}

/// The words of `violation`.
pub const fn message(violation: &Violation) -> Text {
    let mut text = Text::new();
    wording::write(&mut text, violation);
    text
}

/// The part of the call to underline. Its key may be one that the call omits.
pub const fn place(violation: &Violation) -> Place {
    let Finding { key, axis, .. } = violation.finding;
    let key = match (key, &violation.evidence) {
        (Key::Grid, Evidence::Shape(case)) if matches!(case.request.grid, Choice::Omitted) => Key::Elements,
        _ => key,
    };
    let item = match axis {
        Some(axis) => Some(axis as usize),
        None => violation.argument(),
    };
    Place { key, item }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(message(self).as_str())
    }
}

impl fmt::Debug for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Violation")
            .field("rule", &self.rule())
            .field("axis", &self.axis())
            .field("argument", &self.argument())
            .field("value", &format_args!("{}", self.value()))
            .field("limit", &self.limit())
            .field("owner", &self.owner())
            .finish()
    }
}

impl core::error::Error for Violation {}
