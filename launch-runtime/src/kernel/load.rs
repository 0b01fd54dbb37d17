//! Loads a module, and makes its image a known one.

use std::ffi::CStr;
use std::panic::Location;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaModule};
use cudarc::nvrtc::Ptx;
use launch_core::__private::{Case, ImageBounds, Request};
use launch_image::Format;

use super::image::Image;
use super::registry;
use crate::driver::device;
use crate::driver::entry_points::Driver;
use crate::error::failure::Failure;
use crate::error::{LaunchError, Operation};

/// Loads a module as cudarc's `load_module` does, and remembers its image.
///
/// `image` is PTX, a cubin or a fatbin. Each `CudaFunction` of the module, however it is obtained, is then
/// a kernel of a *known image*: [`launch!`](crate::launch) also checks it against what only the image
/// tells, such as `.reqntid`, and asks the driver nothing to recognise it. An image that the driver loads
/// and this crate cannot read still loads, and its kernels are plain functions.
///
/// ```no_run
/// # use launch_runtime::cudarc::driver::CudaContext;
/// let context = CudaContext::new(0)?;
/// let module = launch_runtime::load_module(&context, std::fs::read("blas.ptx")?)?;
/// let axpy = module.load_function("axpy")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Dropping the module unloads it at once. The copy of its text on the host is freed by a later load.
///
/// # Errors
///
/// If the driver refuses the image. Where the GPU can run none of its code, the error says so.
///
/// A cubin or a fatbin that is cut off, or whose tables are damaged, gives
/// [`ErrorKind::Image`](crate::ErrorKind::Image), and the driver never sees it. Neither format has a checksum, so
/// damage to the machine code itself cannot be found.
#[track_caller]
pub fn load_module(context: &Arc<CudaContext>, image: impl AsRef<[u8]>) -> Result<Arc<CudaModule>, LaunchError> {
    let location = Location::caller();
    load(context, image.as_ref(), None, false)
        .map_err(|failure| LaunchError::new(failure, Operation::Load(None), location))
}

/// [`load_module`], with the [strict checks](crate::launch#strict-checks) on each launch of its kernels.
///
/// A kernel's signature is read from its PTX at its first launch. `strict = false` exempts one launch.
///
/// # Errors
///
/// As for [`load_module`].
#[track_caller]
pub fn load_module_strict(context: &Arc<CudaContext>, image: impl AsRef<[u8]>) -> Result<Arc<CudaModule>, LaunchError> {
    let location = Location::caller();
    load(context, image.as_ref(), None, true)
        .map_err(|failure| LaunchError::new(failure, Operation::Load(None), location))
}

/// Loads `bytes`. If they are `embedded` in the program, no copy of them is kept.
pub(super) fn load(
    context: &Arc<CudaContext>,
    bytes: &[u8],
    embedded: Option<&'static [u8]>,
    is_strict: bool,
) -> Result<Arc<CudaModule>, Failure> {
    let driver = Driver::get().ok_or(Failure::NoDriver)?;
    let gpu = device::limits(driver, context.cu_device())?;
    let to_load = &bytes[launch_ptx::text_start(bytes)..];
    launch_image::check_layout(to_load).map_err(Failure::Damaged)?;
    // The driver reads text up to a NUL.
    let text =
        (Format::of(bytes) == Format::Text).then(|| CStr::from_bytes_until_nul(bytes).map_or(bytes, CStr::to_bytes));
    let read = || Image::read(text.unwrap_or(bytes), embedded, gpu.capability);
    let image = match text.and_then(registry::image_of_text).map_or_else(read, Ok) {
        Err(error) if error.is_damage() => return Err(Failure::Damaged(error)),
        image => image.ok(),
    };
    // `Ptx::from_src` would panic on the NUL that NVRTC leaves.
    let module = match context.load_module(Ptx::from_binary([to_load, &[0]].concat())) {
        Ok(module) => module,
        Err(error) => {
            if let Some(image) = &image {
                let ImageBounds { bounds, facts } = ImageBounds::of_gpu(&gpu, &image.read.targets());
                Failure::unless_legal(Case::new(Request::NONE, bounds, facts).violations())?;
            }
            let version = image.and_then(|image| Some(image.member().ptx.as_ref()?.version));
            return Err(Failure::Load { error: error.into(), version });
        }
    };
    if let Some(image) = image {
        registry::register(driver, &module, image, is_strict);
    }
    Ok(module)
}
