//! The causes of a [`LaunchError`](crate::LaunchError).

use std::ffi::OsStr;
use std::panic::Location;

use cudarc::driver::DriverError;
use launch_core::__private::WrongName;
use launch_core::Violation;
use launch_ptx::Version;

use crate::driver::code::Code;
use crate::driver::config::Dispatch;

#[cfg_attr(not(feature = "guard"), expect(dead_code))]
pub(crate) enum Failure {
    Illegal(Vec<Violation>),
    Stream(StreamFault),
    /// The driver refused the launch itself.
    Refused {
        error: DriverFailure,
        dispatch: Dispatch,
    },
    /// The driver refused an attribute that the launch needs.
    OptIn(DriverFailure),
    /// The driver refused an image, which has this `.version` if it is PTX.
    Load {
        error: DriverFailure,
        version: Option<Version>,
    },
    /// A cubin or a fatbin that could crash the driver, for this reason. An `ImageError` is not `UnwindSafe`, and a
    /// `LaunchError` must be.
    Damaged(String),
    Driver(DriverFailure),
    /// A variable of the environment is neither 0 nor 1.
    Variable {
        name: &'static str,
        value: &'static OsStr,
    },
    /// `LAUNCH_CHECKS` has a word that is no check.
    ChecksVariable(WrongName<'static>),
    /// What `Loader::source` was given is not PTX, for this reason.
    Source(String),
    /// A guard has stopped a bad access.
    Stopped(Box<Stopped>),
    /// The kernel cannot be guarded, for this reason.
    NotGuardable(String),
    /// The GPU runs a cubin, and the driver cannot compile the PTX of this version that a guard is made from.
    TooOldToGuard {
        error: DriverFailure,
        version: Version,
    },
    NoDriver,
    NoSuchGpu {
        count: i32,
    },
}

/// A bad access that a guard has stopped, and the launch that it belongs to.
pub(crate) struct Stopped {
    pub(crate) violation: Violation,
    pub(crate) kernel: String,
    pub(crate) location: &'static Location<'static>,
    /// Whether the kernel has trapped, which ends its context.
    pub(crate) has_trapped: bool,
}

/// An error of the driver, by its own number and as cudarc can express it.
#[derive(Clone, Copy)]
pub(crate) struct DriverFailure {
    pub(crate) code: Code,
    pub(crate) source: DriverError,
}

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "guard"), expect(dead_code))]
pub(crate) enum StreamFault {
    Several,
    NoBuffer,
    ForeignStream { named: bool },
    ForeignBuffer,
    UnreachableBuffer,
    SafeInCapture,
    SafeOnPerThreadStream,
}

impl Failure {
    /// Whether the driver refused a launch that had passed the checks, or an attribute for it.
    pub(crate) fn is_refusal_by_driver(&self) -> bool {
        matches!(self, Self::Refused { .. } | Self::OptIn(_))
    }

    /// Whether out-of-date facts of the kernel could be its cause. The dry run's findings rest on the PTX alone.
    pub(crate) fn may_be_from_stale_facts(&self) -> bool {
        match self {
            Self::Illegal(violations) => violations.iter().all(|found| found.witness().is_none()),
            other => matches!(other, Self::Stream(_)) || other.is_refusal_by_driver(),
        }
    }

    pub(crate) fn unless_legal(violations: impl Iterator<Item = Violation>) -> Result<(), Self> {
        let violations: Vec<_> = violations.collect();
        if violations.is_empty() { Ok(()) } else { Err(Self::Illegal(violations)) }
    }
}

impl From<Code> for DriverFailure {
    fn from(code: Code) -> Self {
        Self { code, source: code.nearest() }
    }
}

impl From<DriverError> for DriverFailure {
    fn from(source: DriverError) -> Self {
        Self { code: source.into(), source }
    }
}

impl<E: Into<DriverFailure>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Driver(error.into())
    }
}

impl From<StreamFault> for Failure {
    fn from(fault: StreamFault) -> Self {
        Self::Stream(fault)
    }
}

/// The result of a step of a launch. Its error is boxed, since a `Failure` is large to move.
pub(crate) type Outcome<T = ()> = Result<T, Box<Failure>>;

macro_rules! boxed {
    ($($cause:ty),+) => {$(
        impl From<$cause> for Box<Failure> {
            fn from(cause: $cause) -> Self {
                Box::new(cause.into())
            }
        }
    )+};
}

boxed!(Code, DriverError, StreamFault);
