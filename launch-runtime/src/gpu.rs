//! Finds a real GPU.

use std::ffi::c_int;
use std::panic::Location;

use cudarc::driver::result;
use launch_core::Gpu;

use crate::driver::code::Code;
use crate::driver::device;
use crate::driver::entry_points::Driver;
use crate::error::failure::Failure;
use crate::error::{LaunchError, Operation};

/// The GPU with this ordinal, as it reports itself. No context is created.
///
/// On a machine with no driver cudarc panics, and this does not: call it first to find out.
///
/// ```
/// match launch_runtime::gpu(0) {
///     Ok(gpu) => println!("{} holds {:?} threads at once", gpu.capability, gpu.max_resident_threads()),
///     Err(error) => println!("{error}"),
/// }
/// ```
///
/// # Errors
///
/// [`ErrorKind::NoGpu`](crate::ErrorKind::NoGpu) if there is no driver or no such GPU, and
/// [`ErrorKind::Driver`](crate::ErrorKind::Driver) if the driver fails.
#[track_caller]
pub fn gpu(ordinal: usize) -> Result<Gpu, LaunchError> {
    let location = Location::caller();
    find(ordinal).map_err(|failure| LaunchError::new(failure, Operation::ReadGpu(ordinal), location))
}

fn find(ordinal: usize) -> Result<Gpu, Failure> {
    let driver = Driver::get().ok_or(Failure::NoDriver)?;
    let count = match driver.initialized {
        Err(Code::NO_DEVICE) => 0,
        Err(code) => return Err(code.into()),
        Ok(()) => result::device::get_count()?,
    };
    match c_int::try_from(ordinal) {
        Ok(ordinal) if ordinal < count => Ok(device::limits(driver, result::device::get(ordinal)?)?),
        _ => Err(Failure::NoSuchGpu { count }),
    }
}
