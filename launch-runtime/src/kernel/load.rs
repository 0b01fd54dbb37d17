//! Loads a module, and makes its image a known one.

use std::ffi::CStr;
use std::panic::Location;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaModule};
use cudarc::nvrtc::Ptx;
use launch_core::__private::{Asked, Case, ImageBounds, Obstacle, Request};
use launch_image::{Format, Member};

use super::image::Image;
use super::registry;
use crate::driver::device;
use crate::driver::entry_points::Driver;
use crate::error::failure::Failure;
use crate::error::{LaunchError, Operation};
use crate::stderr::{Topic, is_new, print};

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
    Loading::new(image.as_ref(), Asked::NONE, location)
        .load(context)
        .map_err(|failure| LaunchError::new(failure, Operation::Load(None), location))
}

/// [`load_module`], with the [strict checks](crate::launch#strict-checks) on each launch of its kernels.
///
/// A kernel's signature is read from its PTX at its first launch. `strict = false` exempts one launch.
/// [`Loader`](crate::Loader) takes any checks, and can allow single rules.
///
/// # Errors
///
/// As for [`load_module`].
#[track_caller]
pub fn load_module_strict(context: &Arc<CudaContext>, image: impl AsRef<[u8]>) -> Result<Arc<CudaModule>, LaunchError> {
    let location = Location::caller();
    Loading::new(image.as_ref(), Asked::NONE.strict(true), location)
        .load(context)
        .map_err(|failure| LaunchError::new(failure, Operation::Load(None), location))
}

/// A module that is about to be loaded.
pub(super) struct Loading<'a> {
    pub(super) bytes: &'a [u8],
    /// The same bytes, if they are embedded in the program. No copy of them is then kept.
    pub(super) embedded: Option<&'static [u8]>,
    /// The PTX that a cubin was compiled from.
    pub(super) source: Option<&'a [u8]>,
    pub(super) asked: Asked,
    pub(super) location: &'static Location<'static>,
}

impl<'a> Loading<'a> {
    pub(super) fn new(bytes: &'a [u8], asked: Asked, location: &'static Location<'static>) -> Self {
        Self { bytes, embedded: None, source: None, asked, location }
    }

    pub(super) fn load(self, context: &Arc<CudaContext>) -> Result<Arc<CudaModule>, Failure> {
        let Self { bytes, embedded, source, asked, location } = self;
        let driver = Driver::get().ok_or(Failure::NoDriver)?;
        let gpu = device::limits(driver, context.cu_device())?;
        let to_load = &bytes[launch_ptx::text_start(bytes)..];
        launch_image::check_layout(to_load).map_err(|error| Failure::Damaged(error.to_string()))?;
        let (text, source) = (text_of(bytes), source.map(read_source).transpose()?);
        let read = || Image::read(text.unwrap_or(bytes), embedded, source, gpu.capability);
        let image = match text.and_then(registry::image_of_text).map_or_else(read, Ok) {
            Err(error) if error.is_damage() => return Err(Failure::Damaged(error.to_string())),
            image => image,
        };
        // `Ptx::from_src` would panic on the NUL that NVRTC leaves.
        let module = match context.load_module(Ptx::from_binary([to_load, &[0]].concat())) {
            Ok(module) => module,
            Err(error) => {
                if let Ok(image) = &image {
                    let ImageBounds { bounds, facts } = ImageBounds::of_gpu(&gpu, &image.read.targets());
                    Failure::unless_legal(Case::new(Request::NONE, bounds, facts).violations())?;
                }
                let version = image.ok().and_then(|image| Some(image.member().ptx.as_ref()?.version));
                return Err(Failure::Load { error: error.into(), version });
            }
        };
        #[cfg(feature = "guard")]
        if let Some(watch) = crate::guard::watch::Watch::find(context.cu_ctx(), context.cu_device()) {
            watch.sweep(driver);
        }
        match image {
            Ok(image) => registry::register(driver, &module, image, asked),
            Err(error) => tell_unchecked(asked, location, Obstacle::UnreadableImage(&error.to_string())),
        }
        Ok(module)
    }
}

/// The text in `bytes`, unless they are a cubin or a fatbin. The driver reads text up to a NUL.
fn text_of(bytes: &[u8]) -> Option<&[u8]> {
    (Format::of(bytes) == Format::Text).then(|| CStr::from_bytes_until_nul(bytes).map_or(bytes, CStr::to_bytes))
}

fn read_source(bytes: &[u8]) -> Result<Member<'static>, Failure> {
    let text = text_of(bytes).ok_or_else(|| Failure::Source("it is a cubin or a fatbin".into()))?;
    let mut read = launch_image::Image::read(text).map_err(|error| Failure::Source(error.to_string()))?;
    Ok(read.members.swap_remove(0).with_text(|text| text.into_owned().into()))
}

/// Says that the checks which a module has `asked` for cannot run. Its kernels are plain functions, so their launches
/// will not know that it asked.
pub(super) fn tell_unchecked(asked: Asked, location: &'static Location<'static>, obstacle: Obstacle<'_>) {
    let checks = asked.wanted();
    if !checks.is_empty() && is_new(Topic::Module(location, checks)) {
        print(format_args!("warning: module at {location}: cannot run {checks}: {obstacle}"));
    }
}
