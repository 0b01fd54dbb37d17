//! Reads the limits of a real GPU.

use std::ffi::c_int;
use std::panic::Location;

use cudarc::driver::sys::{CUdevice, CUdevice_attribute as Attribute, CUresult};
use cudarc::driver::{DriverError, result};
use launch_core::{Capability, Dim3, Gpu};

use crate::LaunchError;
use crate::driver::Driver;
use crate::error::{Failure, Subject};

/// `CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH`, which cudarc names only from CUDA 11.8.
const CLUSTER_LAUNCH: c_int = 120;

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
    find(ordinal).and_then(read).map_err(|failure| LaunchError::new(failure, Subject::Gpu(ordinal), location))
}

fn find(ordinal: usize) -> Result<CUdevice, Failure> {
    let count = match Driver::get()?.initialized {
        Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => 0,
        initialized => initialized.and_then(|()| result::device::get_count())?,
    };
    match c_int::try_from(ordinal) {
        Ok(ordinal) if ordinal < count => Ok(result::device::get(ordinal)?),
        _ => Err(Failure::NoSuchGpu { count }),
    }
}

pub(crate) fn read(device: CUdevice) -> Result<Gpu, Failure> {
    let driver = Driver::get()?;
    let get = |attribute: Attribute| driver.device_attribute(device, attribute as c_int);
    let part = |attribute| u8::try_from(get(attribute)?).map_err(|_| DriverError(CUresult::CUDA_ERROR_INVALID_DEVICE));
    let capability = Capability::new(
        part(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
        part(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
    );
    let mut gpu = launch_core::__private::device(device.unsigned_abs(), capability);
    gpu.sms = Some(get(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?);

    let limits = &mut gpu.limits;
    limits.max_threads_per_block = get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
    limits.max_block = Dim3::new(
        get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
        get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
        get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
    );
    limits.max_grid = Dim3::new(
        get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
        get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
        get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
    );
    limits.max_threads_per_sm = get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?;
    limits.max_blocks_per_sm = get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR)?;
    limits.registers_per_sm = get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR)?;
    limits.registers_per_block = get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK)?;
    limits.shared_per_sm = get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)?;
    limits.shared_per_block = get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?;
    // A GPU with no opt-in may report 0 for it.
    limits.shared_per_block_optin =
        get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?.max(limits.shared_per_block);
    limits.shared_reserved_per_block = get(Attribute::CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)?;
    limits.cooperative_launch = get(Attribute::CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? != 0;
    // A driver from before clusters does not know the attribute.
    if driver.device_attribute(device, CLUSTER_LAUNCH).unwrap_or(0) == 0 {
        (limits.max_portable_cluster, limits.max_cluster) = (0, 0);
    }
    Ok(gpu)
}
