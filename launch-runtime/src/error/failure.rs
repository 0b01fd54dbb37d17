//! The causes of a [`LaunchError`](crate::LaunchError).

use std::ffi::OsStr;

use cudarc::driver::DriverError;
use launch_core::Violation;
use launch_image::ImageError;
use launch_ptx::Version;

use crate::driver::code::Code;
use crate::driver::config::Dispatch;

pub(crate) enum Failure {
    Illegal(Vec<Violation>),
    Stream(StreamFault),
    /// The driver refused the launch itself.
    Refused {
        error: Reported,
        dispatch: Dispatch,
    },
    /// The driver refused an attribute that the launch needs.
    OptIn(Reported),
    /// The driver refused an image, which has this `.version` if it is PTX.
    Load {
        error: Reported,
        version: Option<Version>,
    },
    /// A cubin or a fatbin that could crash the driver.
    Damaged(ImageError),
    Driver(Reported),
    /// A variable of the environment is neither 0 nor 1.
    Variable {
        name: &'static str,
        value: &'static OsStr,
    },
    NoDriver,
    NoSuchGpu {
        count: i32,
    },
}

/// An error of the driver, by its own number and as cudarc can express it.
#[derive(Clone, Copy)]
pub(crate) struct Reported {
    pub(crate) code: Code,
    pub(crate) source: DriverError,
}

#[derive(Clone, Copy)]
pub(crate) enum StreamFault {
    Several,
    NoBuffer,
    ForeignStream { named: bool },
    ForeignBuffer,
    UnreachableBuffer,
}

impl Failure {
    /// Whether it follows from what is known of the kernel, and not from a call of the driver.
    pub(crate) fn is_by_a_check(&self) -> bool {
        matches!(self, Self::Illegal(_) | Self::Stream(_))
    }

    pub(crate) fn unless_legal(violations: impl Iterator<Item = Violation>) -> Result<(), Self> {
        let violations: Vec<_> = violations.collect();
        if violations.is_empty() { Ok(()) } else { Err(Self::Illegal(violations)) }
    }
}

impl From<Code> for Reported {
    fn from(code: Code) -> Self {
        Self { code, source: code.nearest() }
    }
}

impl From<DriverError> for Reported {
    fn from(source: DriverError) -> Self {
        Self { code: source.into(), source }
    }
}

impl<E: Into<Reported>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Driver(error.into())
    }
}

impl From<StreamFault> for Failure {
    fn from(fault: StreamFault) -> Self {
        Self::Stream(fault)
    }
}

/// A result that stays in registers, for the steps of a launch.
pub(crate) type Outcome<T = ()> = Result<T, Box<Failure>>;

macro_rules! boxed {
    ($($cause:ty),+) => {$(
        impl From<$cause> for Box<Failure> {
            #[cold]
            fn from(cause: $cause) -> Self {
                Box::new(cause.into())
            }
        }
    )+};
}

boxed!(Code, DriverError, StreamFault);
