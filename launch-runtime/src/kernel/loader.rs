//! `Loader`: loads a module by name, with the checks that its launches get.

use std::borrow::Cow;
use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaModule};
use cudarc::nvrtc::Ptx;
use launch_core::__private::{Allowed, Asked, Obstacle};
use launch_core::Checks;

use super::load::{Loading, tell_unchecked};
use super::ptx_bytes::bytes_of;
use crate::driver::entry_points::Driver;
use crate::error::failure::Failure;
use crate::error::{LaunchError, Operation};
use crate::stderr::{Topic, is_new, print};

/// Loads a module as [`load_module`](crate::load_module) does, and says which [`Checks`] each launch of its kernels has.
///
/// ```no_run
/// use launch_runtime::cudarc::{driver::CudaContext, nvrtc::compile_ptx};
/// use launch_runtime::{Checks, Loader, Rule};
///
/// let context = CudaContext::new(0)?;
/// let ptx = compile_ptx(std::fs::read_to_string("blas.cu")?)?;
/// let module = Loader::from(ptx).checks(Checks::STRICT).allow(Rule::WrittenBorrow).load(&context)?;
/// let axpy = module.load_function("axpy")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Loader {
    image: Input,
    source: Option<Input>,
    asked: Asked,
    allowed: Allowed,
}

/// An image, or the PTX of one.
#[derive(Clone)]
pub enum Input {
    Bytes(Vec<u8>),
    /// A `Ptx` that does not give its bytes.
    Hidden(Ptx),
}

impl Loader {
    /// For `image`, which is PTX, a cubin or a fatbin.
    pub fn new(image: impl AsRef<[u8]>) -> Self {
        Self::of(image.as_ref().to_input())
    }

    fn of(image: Input) -> Self {
        Self { image, source: None, asked: Asked::NONE, allowed: Allowed::NONE }
    }

    /// Asks for `checks`, besides those that are on by default or were asked for before.
    pub fn checks(self, checks: Checks) -> Self {
        Self { asked: self.asked.check(checks), ..self }
    }

    /// Allows a [`Rule`](crate::Rule), or whole [`Checks`], whatever a launch or the environment asks for. It may be
    /// called several times.
    ///
    /// A rule that [no check has](crate::Rule::checks) stays in force, and `load` prints a line that says so.
    pub fn allow(self, rule_or_checks: impl Into<Allowed>) -> Self {
        Self { allowed: self.allowed.union(rule_or_checks.into()), ..self }
    }

    /// Gives a cubin the `ptx` that it was compiled from, for the checks to read. The GPU still runs the cubin.
    ///
    /// NVRTC makes both in one compilation (`nvrtcGetCUBIN` and `nvrtcGetPTX`). Where the GPU runs PTX of the image
    /// itself, the checks read that instead.
    pub fn source(self, ptx: impl PtxSource) -> Self {
        Self { source: Some(ptx.to_input()), ..self }
    }

    /// Loads the module into `context`.
    ///
    /// # Errors
    ///
    /// As for [`load_module`](crate::load_module). A [`source`](Self::source) that is not PTX gives
    /// [`ErrorKind::Image`](crate::ErrorKind::Image).
    #[track_caller]
    pub fn load(&self, context: &Arc<CudaContext>) -> Result<Arc<CudaModule>, LaunchError> {
        self.load_with(context, Checks::NONE)
    }

    /// [`Self::load`], with `more` checks.
    #[track_caller]
    pub(super) fn load_with(&self, context: &Arc<CudaContext>, more: Checks) -> Result<Arc<CudaModule>, LaunchError> {
        let location = Location::caller();
        for rule in self.allowed.unliftable().filter(|&rule| is_new(Topic::Unliftable(location, rule))) {
            print(format_args!(
                "warning: module at {location}: `{}` is always checked; remove its `allow`",
                rule.name()
            ));
        }
        self.load_at(context, more, location)
            .map_err(|failure| LaunchError::new(failure, Operation::Load(None), location))
    }

    fn load_at(
        &self,
        context: &Arc<CudaContext>,
        more: Checks,
        location: &'static Location<'static>,
    ) -> Result<Arc<CudaModule>, Failure> {
        let asked = self.asked.check(more).allow(self.allowed);
        let source = match &self.source {
            Some(Input::Bytes(text)) => Some(text.as_slice()),
            Some(Input::Hidden(_)) => return Err(Failure::Source("its `Ptx` gives no text".into())),
            None => None,
        };
        match &self.image {
            Input::Bytes(bytes) => Loading { source, ..Loading::new(bytes, asked, location) }.load(context),
            Input::Hidden(ptx) => {
                Driver::get().ok_or(Failure::NoDriver)?;
                let module = context.load_module(ptx.clone());
                let module = module.map_err(|error| Failure::Load { error: error.into(), version: None })?;
                // A `source` is of use only to the checks, so giving one asks at least for the default one.
                let needs_telling = source.is_some() && asked.wanted().is_empty();
                let asked = if needs_telling { asked.check(Checks::DRY_RUN) } else { asked };
                tell_unchecked(asked, location, Obstacle::HiddenImage);
                Ok(module)
            }
        }
    }
}

/// For what NVRTC compiled, and for `Ptx::from_src` and `Ptx::from_file`. `Ptx::from_binary` hides its bytes, so its
/// kernels are plain functions, and it reaches the driver even if it is damaged.
/// Give those bytes to [`Loader::new`] instead.
impl From<Ptx> for Loader {
    fn from(ptx: Ptx) -> Self {
        Self::of(ptx.to_input())
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader").field("checks", &self.asked.allow(self.allowed).wanted()).finish_non_exhaustive()
    }
}

/// What [`Loader::source`] takes: cudarc's `Ptx`, or PTX as text or as bytes.
pub trait PtxSource {
    #[doc(hidden)]
    fn to_input(&self) -> Input;
}

impl PtxSource for Ptx {
    fn to_input(&self) -> Input {
        bytes_of(self).map_or_else(|| Input::Hidden(self.clone()), Input::Bytes)
    }
}

impl<T: PtxSource + ?Sized> PtxSource for &T {
    fn to_input(&self) -> Input {
        T::to_input(self)
    }
}

macro_rules! bytes {
    ($($ty:ty $(where const $length:ident)?),+) => {$(
        impl$(<const $length: usize>)? PtxSource for $ty {
            fn to_input(&self) -> Input {
                Input::Bytes(AsRef::<[u8]>::as_ref(self).to_vec())
            }
        }
    )+};
}

bytes!(str, String, [u8], Vec<u8>, Cow<'_, [u8]>, [u8; N] where const N);
