//! What guarded launches keep for each context: the guarded kernels, and the records in which they report.
//!
//! Nothing here keeps a context or one of the program's modules alive.

// Each module imports only from those above it.
pub(crate) mod kernel;
mod records;

pub(crate) mod watch;

use std::panic::Location;

use cudarc::driver::CudaContext;

use self::watch::Watch;
use crate::driver::entry_points::Driver;
use crate::error::failure::Failure;
use crate::error::{LaunchError, Operation};

/// The bad access for which a guarded kernel has ended `context`, if one has.
///
/// A guarded launch with `sync = false` does not wait for its kernel. If that kernel is about to make a bad access, it
/// traps, and every later call on the context fails with `CUDA_ERROR_LAUNCH_FAILED`. This function tells why. It does
/// not wait for the GPU.
///
/// ```no_run
/// # fn f(stream: &launch_runtime::cudarc::driver::CudaStream) -> Result<(), Box<dyn std::error::Error>> {
/// if let Err(error) = stream.synchronize() {
///     return Err(launch_runtime::fault(stream.context()).map_or(error.into(), Into::into));
/// }
/// # Ok(()) }
/// ```
#[must_use]
#[track_caller]
pub fn fault(context: &CudaContext) -> Option<LaunchError> {
    let stopped = Watch::find(context.cu_ctx(), context.cu_device())?.trap(Driver::get()?)?;
    Some(LaunchError::new(Failure::Stopped(stopped), Operation::Launch(None), Location::caller()))
}
