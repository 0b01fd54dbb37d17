//! Makes and loads the guarded copy of one kernel.

use std::sync::Arc;

use cudarc::driver::sys::CUresult;
use cudarc::driver::{CudaContext, CudaFunction, CudaModule, DevicePtr};
use cudarc::nvrtc::Ptx;
use launch_core::Rule;
use launch_guard::{Buffer, Guarded, Kernel, Mode, Options, Placed, Variables};
use launch_ptx::{Outline, Version};

use crate::driver::config::SharedLimits;
use crate::driver::entry_points::{Driver, FunctionAttribute};
use crate::error::failure::{Failure, Outcome};

/// All that a guarded copy is made for, besides its kernel. Launches that agree on it share one copy.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Recipe {
    pub(crate) mode: Mode,
    pub(crate) buffers: Vec<Buffer>,
    /// Whether each buffer starts at a multiple of 16 bytes.
    pub(crate) are_aligned: bool,
    /// The rules of the guard that are left out.
    pub(crate) allowed: Vec<Rule>,
    pub(crate) max_registers: Option<u32>,
}

/// A kernel of one of the program's modules.
pub(crate) struct Original<'a> {
    pub(crate) module: &'a Arc<CudaModule>,
    pub(crate) name: &'a str,
    pub(crate) ptx: Source<'a>,
}

/// The PTX that a kernel's guarded copies are made from.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) outline: &'a Outline,
    pub(crate) version: Version,
}

/// A guarded copy, loaded in the context of its original.
pub(crate) struct GuardedKernel {
    pub(crate) name: String,
    pub(crate) function: CudaFunction,
    /// Its `ptx` is empty, since the driver has no more use for it.
    pub(crate) guarded: Guarded,
    pub(crate) registers: u32,
    /// The most threads that its registers allow in a block.
    pub(crate) max_threads: u32,
    pub(crate) shared: SharedLimits,
}

impl GuardedKernel {
    /// Fails with [`Failure::NotGuardable`] if the same would fail again.
    pub(super) fn make(
        driver: &Driver,
        context: &Arc<CudaContext>,
        original: &Original<'_>,
        recipe: &Recipe,
    ) -> Outcome<Self> {
        let Original { module, name, ptx: Source { text, outline, version } } = *original;
        let stream = context.default_stream();
        let place = |variable: &str| {
            let view = module.get_global(variable, &stream).ok()?;
            Some(Placed { address: view.device_ptr(&stream).0, bytes: view.len() as u64 })
        };
        let options = Options {
            mode: recipe.mode,
            buffers: &recipe.buffers,
            are_aligned: recipe.are_aligned,
            allowed: &recipe.allowed,
            max_registers: recipe.max_registers,
            variables: Variables::Original(&place),
        };
        let guarded = Kernel::decode(text, outline, name).and_then(|kernel| kernel.guard(&options));
        let mut guarded = guarded.map_err(|reason| Failure::NotGuardable(reason.to_string()))?;

        let mut ptx = std::mem::take(&mut guarded.ptx).into_bytes();
        ptx.push(0);
        let loaded = context.load_module(Ptx::from_binary(ptx)).map_err(|error| match error.0 {
            CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION => Failure::TooOldToGuard { error: error.into(), version },
            CUresult::CUDA_ERROR_INVALID_PTX => Failure::NotGuardable("the driver refuses its guarded PTX".into()),
            _ => error.into(),
        })?;
        let function = loaded.load_function(name)?;
        Ok(Self {
            name: name.to_owned(),
            registers: function.num_regs()?.unsigned_abs(),
            max_threads: driver.attribute(&function, FunctionAttribute::MaxThreads)?,
            shared: SharedLimits {
                static_bytes: driver.attribute(&function, FunctionAttribute::StaticShared)?,
                without_opt_in: driver.attribute(&function, FunctionAttribute::MaxDynamicShared)?,
            },
            function,
            guarded,
        })
    }
}
