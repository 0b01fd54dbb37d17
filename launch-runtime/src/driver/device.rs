//! Reads the limits of a real GPU.

use std::ffi::c_int;

use cudarc::driver::sys::{CUdevice, CUdevice_attribute as Attribute};
use launch_core::{Capability, Dim3, Gpu};

use super::code::Code;
use super::entry_points::Driver;

/// `CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH`, which cudarc names only from CUDA 11.8.
const CLUSTER_LAUNCH: c_int = 120;

/// `CU_DEVICE_ATTRIBUTE_MAX_OVERSIZED_SHARED_MEMORY_PER_BLOCK`.
pub(crate) const OVERSIZED_SHARED: c_int = 150;

/// The limits that `device` reports.
pub(crate) fn limits(driver: &Driver, device: CUdevice) -> Result<Gpu, Code> {
    let get = |attribute: Attribute| driver.device_attribute(device, attribute as c_int);
    let part = |attribute| u8::try_from(get(attribute)?).map_err(|_| Code::INVALID_VALUE);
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
