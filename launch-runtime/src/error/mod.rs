//! Why a launch did not happen, or did not finish.

pub(crate) mod failure;
mod messages;

use std::error::Error;
use std::fmt;
use std::panic::Location;

use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult;
use launch_core::__private::{Key, PtxTarget, place};
use launch_core::{Rule, Violation};

use self::failure::{Failure, StreamFault};

/// A launch that was refused, by the checks or by the driver, or that a guard has stopped.
///
/// It displays the kernel, the call site, and each violation with its fix. `Debug` shows the same, so
/// that `unwrap` and `main` print words.
///
/// ```
/// use launch_runtime::{Axis, ErrorKind, Rule, launch_config};
///
/// let rows = 70_000;
/// let error = launch_config!(grid = (1, rows), block = 256, target = sm_80).unwrap_err();
/// let violation = error.violations()[0];
/// assert_eq!(error.kind(), ErrorKind::Illegal);
/// assert_eq!((violation.rule(), violation.axis()), (Rule::GridAxis, Some(Axis::Y)));
/// assert_eq!((violation.value().to_u64(), violation.limit()), (Some(70_000), 65535));
/// assert_eq!(violation.owner().to_string(), "sm_80");
/// ```
pub struct LaunchError(Box<Details>);

struct Details {
    failure: Failure,
    operation: Operation,
    location: &'static Location<'static>,
    other_ptx: Option<OtherPtx>,
}

/// The targets of a cubin that runs, and of the PTX that was checked in its place.
#[derive(Clone, Copy)]
pub(crate) struct OtherPtx {
    pub(crate) ptx: PtxTarget,
    pub(crate) cubin: PtxTarget,
}

/// What sort of trouble a [`LaunchError`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The launch breaks the rules in [`LaunchError::violations`]. The driver has not seen it, unless it
    /// [has run](LaunchError::has_run) under a guard.
    Illegal,
    /// No stream could be chosen, a stream or a buffer belongs to another context, or a safe launch cannot use that
    /// stream. The driver has not seen the launch.
    Stream,
    /// The driver failed, with the error that is this one's `source`.
    Driver,
    /// There is no driver, or no such GPU.
    NoGpu,
    /// A variable of the environment, such as `LAUNCH_CHECKS`, has a value that means nothing.
    Environment,
    /// A cubin or a fatbin is cut off or otherwise damaged, or the PTX given for one is not PTX. The driver has not seen it.
    Image,
    /// A kernel cannot be guarded whole, so it has no safe launch.
    NotGuardable,
}

/// What the program was doing when the error arose.
pub(crate) enum Operation {
    Launch(Option<String>),
    /// Looking up the kernel of this name.
    #[cfg(feature = "guard")]
    Find(String),
    Config,
    Load(Option<&'static str>),
    ReadGpu(usize),
}

impl LaunchError {
    #[cold]
    pub(crate) fn new(failure: Failure, operation: Operation, location: &'static Location<'static>) -> Self {
        // A bad access may be found long after its launch, and is reported as of that launch.
        let (operation, location) = match &failure {
            Failure::Stopped(stopped) => (Operation::Launch(Some(stopped.kernel.clone())), stopped.location),
            _ => (operation, location),
        };
        Self(Box::new(Details { failure, operation, location, other_ptx: None }))
    }

    /// Adds a line that says whose PTX was read, if a violation was found by reading the kernel's code.
    pub(crate) fn with_other_ptx(mut self, other_ptx: Option<OtherPtx>) -> Self {
        let is_of_code = |found: &Violation| !found.rule().checks().is_empty() && found.rule() != Rule::ArgumentType;
        self.0.other_ptx = other_ptx.filter(|_| !self.has_run() && self.violations().iter().any(is_of_code));
        self
    }

    /// Whether nothing was launched, and the launch might succeed with another block.
    pub(crate) fn may_be_of_block(&self) -> bool {
        match &self.0.failure {
            Failure::Illegal(violations) => violations.iter().all(|found| {
                found.witness().is_some()
                    || matches!(place(found).key, Key::Grid | Key::Elements | Key::Block | Key::Shared)
            }),
            Failure::Refused { error, .. } => matches!(
                error.source.0,
                CUresult::CUDA_ERROR_INVALID_VALUE | CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
            ),
            _ => false,
        }
    }

    /// What sort of trouble it is.
    #[must_use]
    pub fn kind(&self) -> ErrorKind {
        match self.0.failure {
            Failure::Illegal(_) | Failure::Stopped(_) => ErrorKind::Illegal,
            Failure::Stream(_) => ErrorKind::Stream,
            Failure::Refused { .. }
            | Failure::Load { .. }
            | Failure::TooOldToGuard { .. }
            | Failure::OptIn(_)
            | Failure::Driver(_) => ErrorKind::Driver,
            Failure::NotGuardable(_) => ErrorKind::NotGuardable,
            Failure::NoDriver | Failure::NoSuchGpu { .. } => ErrorKind::NoGpu,
            Failure::Variable { .. } | Failure::ChecksVariable(_) => ErrorKind::Environment,
            Failure::Damaged(_) | Failure::Source(_) => ErrorKind::Image,
        }
    }

    /// Each rule that the launch breaks: at least one for [`ErrorKind::Illegal`], and else none.
    #[must_use]
    pub fn violations(&self) -> &[Violation] {
        match &self.0.failure {
            Failure::Illegal(violations) => violations,
            Failure::Stopped(stopped) => std::slice::from_ref(&stopped.violation),
            _ => &[],
        }
    }

    /// Whether the kernel ran until its guard stopped a bad access, so that its buffers may be partly written.
    ///
    /// The kernel may be that of an earlier launch with `sync = false`. [`kernel`](Self::kernel) and
    /// [`location`](Self::location) then tell that launch, and the one that returned the error has not happened.
    #[must_use]
    pub fn has_run(&self) -> bool {
        matches!(self.0.failure, Failure::Stopped(_))
    }

    /// The kernel's name in its PTX. Of a function whose image is not known, drivers tell it from CUDA 12.3.
    #[must_use]
    pub fn kernel(&self) -> Option<&str> {
        match &self.0.operation {
            Operation::Launch(name) => name.as_deref(),
            #[cfg(feature = "guard")]
            Operation::Find(name) => Some(name),
            _ => None,
        }
    }

    /// The call site. In a `#[track_caller]` function, it is that function's caller.
    #[must_use]
    pub fn location(&self) -> &'static Location<'static> {
        self.0.location
    }

    /// The driver's own error, or the code nearest to what it would have said, for a function that
    /// must return one. The message is lost, so log it first.
    #[must_use]
    pub fn into_driver_error(self) -> DriverError {
        DriverError(match self.0.failure {
            Failure::Refused { error, .. }
            | Failure::Load { error, .. }
            | Failure::TooOldToGuard { error, .. }
            | Failure::OptIn(error)
            | Failure::Driver(error) => error.source.0,
            Failure::NotGuardable(_) => CUresult::CUDA_ERROR_NOT_SUPPORTED,
            Failure::Illegal(_) | Failure::Stopped(_) => match self.violations().first().map(Violation::rule) {
                Some(Rule::Registers | Rule::RegistersPerThread) => CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
                Some(Rule::CooperativeGrid) => CUresult::CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
                Some(Rule::CooperativeUnsupported | Rule::ClusterUnsupported) => CUresult::CUDA_ERROR_NOT_SUPPORTED,
                Some(Rule::BufferOverrun | Rule::SharedOverrun | Rule::VariableOverrun | Rule::StrayAddress) => {
                    CUresult::CUDA_ERROR_ILLEGAL_ADDRESS
                }
                Some(Rule::Misaligned) => CUresult::CUDA_ERROR_MISALIGNED_ADDRESS,
                Some(Rule::PtxTarget) => CUresult::CUDA_ERROR_INVALID_PTX,
                _ => CUresult::CUDA_ERROR_INVALID_VALUE,
            },
            Failure::Stream(StreamFault::ForeignStream { .. }) => CUresult::CUDA_ERROR_INVALID_HANDLE,
            Failure::Stream(StreamFault::ForeignBuffer | StreamFault::UnreachableBuffer) => {
                CUresult::CUDA_ERROR_INVALID_CONTEXT
            }
            Failure::Stream(_) | Failure::Variable { .. } | Failure::ChecksVariable(_) => {
                CUresult::CUDA_ERROR_INVALID_VALUE
            }
            Failure::Damaged(_) | Failure::Source(_) => CUresult::CUDA_ERROR_INVALID_IMAGE,
            Failure::NoDriver | Failure::NoSuchGpu { .. } => CUresult::CUDA_ERROR_NO_DEVICE,
        })
    }
}

impl Error for LaunchError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match &self.0.failure {
            Failure::Refused { error, .. }
            | Failure::Load { error, .. }
            | Failure::TooOldToGuard { error, .. }
            | Failure::OptIn(error)
            | Failure::Driver(error) => Some(&error.source),
            _ => None,
        }
    }
}

impl fmt::Debug for LaunchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for LaunchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { failure, operation, location, other_ptx } = &*self.0;
        match operation {
            Operation::Launch(Some(name)) if self.has_run() => {
                write!(f, "the guard stopped `{name}`, launched at {location}: {failure}")
            }
            Operation::Launch(Some(name)) => write!(f, "cannot launch `{name}` at {location}: {failure}"),
            Operation::Launch(None) => write!(f, "cannot launch the kernel at {location}: {failure}"),
            #[cfg(feature = "guard")]
            Operation::Find(name) => write!(f, "cannot load `{name}` at {location}: {failure}"),
            Operation::Config => write!(f, "illegal launch at {location}: {failure}"),
            Operation::Load(Some(path)) => write!(f, "cannot load `{path}` at {location}: {failure}"),
            Operation::Load(None) => write!(f, "cannot load the module at {location}: {failure}"),
            Operation::ReadGpu(ordinal) => write!(f, "cannot read GPU {ordinal}: {failure}"),
        }?;
        let Some(OtherPtx { ptx, cubin }) = other_ptx else { return Ok(()) };
        write!(
            f,
            "\nhelp: this was read from the PTX for {ptx}; if the cubin for {cubin} differs, add PTX for that to the image"
        )
    }
}
