//! Modules and kernels by name, whose launches need no `unsafe`.

use std::panic::Location;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaFunction, CudaModule};
use launch_core::Checks;
use launch_guard::{Kernel, Mode};

use super::loader::Loader;
use super::registry::KnownKernel;
use super::typed::{Declaration, Declared, Safe};
use crate::driver::code::Code;
use crate::driver::entry_points::Driver;
use crate::error::failure::Failure;
use crate::error::{LaunchError, Operation};

/// A module whose kernels [`launch!`](crate::launch) takes with no `unsafe`. [`Loader::load_safe`] loads one.
///
/// ```no_run
/// use launch_runtime::cudarc::driver::CudaContext;
/// use launch_runtime::{Loader, launch};
///
/// let context = CudaContext::new(0)?;
/// let scale = Loader::new(std::fs::read("blas.ptx")?).load_safe(&context)?.load_function("scale")?;
/// let mut y = context.default_stream().clone_htod(&[1.0f32; 1000])?;
/// launch!(scale, elements = y.len(), block = 256, args = (&mut y, 2.0f32, y.len()))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct SafeModule(Arc<CudaModule>);

/// A kernel of a [`SafeModule`].
///
/// Whatever the kernel, the shape and the data, its launch reads only its buffers and its module's variables, and
/// changes only its `&mut` buffers and those variables. See [safe launches](crate::launch#safe-launches).
#[derive(Clone, Debug)]
pub struct SafeFunction(CudaFunction);

impl Declared for SafeFunction {
    type Safety = Safe;

    const DECLARATION: Option<&'static Declaration> = None;
}

impl Loader {
    /// Loads the module into `context`, for launches that need no `unsafe`. It has the strict checks too.
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load).
    #[track_caller]
    pub fn load_safe(&self, context: &Arc<CudaContext>) -> Result<SafeModule, LaunchError> {
        self.load_with(context, Checks::STRICT).map(SafeModule)
    }
}

impl SafeModule {
    /// The kernel that has this name in the PTX.
    ///
    /// # Errors
    ///
    /// If there is none. A kernel that cannot be guarded whole gives
    /// [`ErrorKind::NotGuardable`](crate::ErrorKind::NotGuardable), with the reason.
    #[track_caller]
    pub fn load_function(&self, name: &str) -> Result<SafeFunction, LaunchError> {
        let location = Location::caller();
        self.find(name).map_err(|failure| LaunchError::new(failure, Operation::Find(name.to_owned()), location))
    }

    fn find(&self, name: &str) -> Result<SafeFunction, Failure> {
        // cudarc would panic on a NUL.
        let function = if name.contains('\0') { None } else { Some(self.0.load_function(name)?) };
        let (function, driver) = (function.ok_or(Code::NOT_FOUND)?, Driver::get().ok_or(Failure::NoDriver)?);
        let known = KnownKernel::of(driver, &function);
        let known =
            known.ok_or_else(|| Failure::NotGuardable("its image hides its bytes, or cannot be read".into()))?;
        let ptx = known.image.ptx_to_guard(known.position)?;
        Kernel::decode(ptx.text, ptx.outline, name)
            .and_then(|kernel| kernel.check_guardable(Mode::Safe))
            .map_err(|reason| Failure::NotGuardable(reason.to_string()))?;
        Ok(SafeFunction(function))
    }

    /// cudarc's own handle of the module, for its variables, and for kernels that cannot be guarded.
    #[must_use]
    pub fn module(&self) -> &Arc<CudaModule> {
        &self.0
    }
}

impl SafeFunction {
    /// cudarc's own handle of the kernel. Its launches need `unsafe`, and are guarded only if they ask for that.
    #[inline]
    #[must_use]
    pub fn function(&self) -> &CudaFunction {
        &self.0
    }
}
