//! Hands a checked launch to the driver.

use std::ffi::c_void;

use cudarc::driver::{CudaFunction, DriverError, sys};
use launch_core::__private::Shape;

use crate::args::{ArgList, ForeignBuffer, Launching};
use crate::call::Route;
use crate::driver::{Driver, Extended};
use crate::error::{Failure, StreamFault};
use crate::facts::ContextId;

/// Waits for the buffers, launches, and tells the buffers, in the order of cudarc's builder.
///
/// # Safety
///
/// As for `launch!`. `context` is that of `function` and of `route`, and with no route there are no
/// arguments.
#[inline(always)]
pub(crate) unsafe fn submit<A: ArgList>(
    function: &CudaFunction,
    context: ContextId,
    route: Route<'_>,
    launch: &Extended,
    args: &mut A,
) -> Result<(), Failure> {
    let Some(stream) = route else {
        context.bind(function)?;
        // SAFETY: the kernel's context is current, and a kernel of no parameters reads no table.
        return unsafe { start(function, std::ptr::null_mut(), launch, std::ptr::null_mut()) };
    };
    let mut pointers = args.bind(Launching::on(stream)).map_err(|ForeignBuffer| StreamFault::ForeignBuffer)?;
    // cudarc stores the error of a wait in the context, and this call reports it.
    stream.context().bind_to_thread()?;
    // SAFETY: the stream's context is current, and the table is valid by the contract of `ArgList`.
    unsafe { start(function, stream.cu_stream(), launch, A::table(&mut pointers)) }?;
    Ok(args.record(stream)?)
}

/// # Safety
///
/// As for `cuLaunchKernel`.
#[inline(always)]
unsafe fn start(
    function: &CudaFunction,
    stream: sys::CUstream,
    launch: &Extended,
    table: *mut *mut c_void,
) -> Result<(), Failure> {
    let (Shape { grid, block, shared }, f) = (launch.shape, function.cu_function());
    // SAFETY: by the caller's promise.
    let outcome: Result<(), DriverError> = unsafe {
        match (launch.cluster, launch.cooperative) {
            (None, false) => {
                let extra = std::ptr::null_mut();
                sys::cuLaunchKernel(f, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream, table, extra)
                    .result()
            }
            (None, true) => sys::cuLaunchCooperativeKernel(
                f, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream, table,
            )
            .result(),
            (Some(_), _) => Driver::get()?.launch(function, launch, stream, table),
        }
    };
    outcome.map_err(|error| Failure::Refused { error, launch: *launch })
}
