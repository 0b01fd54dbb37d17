//! Kernels whose PTX was read at compile time.

use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaFunction, CudaModule};
use cudarc::nvrtc::Ptx;
use launch_core::__private::{Bounds, Case, Kernel as KernelFacts, Parameter, PtxTarget, Request};

use crate::LaunchError;
use crate::error::{Failure, Subject};

/// A kernel from [`kernels!`](crate::kernels). `K` carries its parameters and its bounds to
/// [`launch!`](crate::launch), which checks them at compile time.
pub struct Kernel<K> {
    function: CudaFunction,
    declared: PhantomData<fn() -> K>,
}

impl<K> Kernel<K> {
    /// cudarc's own handle of the kernel.
    #[inline]
    #[must_use]
    pub fn function(&self) -> &CudaFunction {
        &self.function
    }
}

impl<K> Clone for Kernel<K> {
    fn clone(&self) -> Self {
        Self { function: self.function.clone(), declared: PhantomData }
    }
}

impl<K> fmt::Debug for Kernel<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.function.cu_function()).finish()
    }
}

/// What a kernel's PTX says of it.
#[derive(Debug)]
pub struct Declaration {
    /// Its name in the PTX.
    pub name: &'static str,
    /// Its directives and its static shared memory.
    pub facts: KernelFacts,
    /// Its parameters, if they are certain.
    pub parameters: Option<&'static [Parameter]>,
}

/// A type that stands for a kernel.
pub trait Declared {
    /// What its PTX says, if that was read.
    const DECLARATION: Option<&'static Declaration>;
}

impl<K: Declared> Declared for Kernel<K> {
    const DECLARATION: Option<&'static Declaration> = K::DECLARATION;
}

impl Declared for CudaFunction {
    const DECLARATION: Option<&'static Declaration> = None;
}

/// An embedded PTX file.
#[derive(Debug)]
pub struct Module {
    /// Its path, as the program wrote it.
    pub path: &'static str,
    /// Its text.
    pub ptx: &'static [u8],
    /// Its `.version`.
    pub version: &'static str,
    /// Its `.target`.
    pub target: PtxTarget,
    /// Its kernels.
    pub kernels: &'static [Names],
}

/// The names of a kernel.
#[derive(Debug)]
pub struct Names {
    /// That in the PTX.
    pub ptx: &'static str,
    /// That of its field.
    pub field: &'static str,
}

/// A [`Module`] in a context.
#[derive(Clone)]
pub struct Loaded {
    source: &'static Module,
    module: Arc<CudaModule>,
    /// One for each of `source.kernels`.
    functions: Arc<[CudaFunction]>,
}

impl Loaded {
    /// Loads `source` into `context`.
    #[track_caller]
    pub fn new(context: &Arc<CudaContext>, source: &'static Module) -> Result<Self, LaunchError> {
        let location = Location::caller();
        let load = || {
            let kernel = KernelFacts { built_for: Some(source.target), ..KernelFacts::UNKNOWN };
            let gpu = crate::device::read(context.cu_device())?;
            Failure::unless_legal(Case::new(Request::new(), Bounds::of_gpu(&gpu, &kernel), kernel).violations())?;
            // The driver reads up to a NUL. `Ptx::from_src` would panic on the one that NVRTC leaves.
            let text = Ptx::from_binary([source.ptx, &[0]].concat());
            let module = context.load_module(text).map_err(|error| Failure::Load { error, version: source.version })?;
            let functions =
                source.kernels.iter().map(|names| module.load_function(names.ptx)).collect::<Result<_, _>>()?;
            Ok(Self { source, module, functions })
        };
        load().map_err(|failure| LaunchError::new(failure, Subject::Module(source.path), location))
    }

    /// The kernel at `index`, which `K` stands for.
    pub fn kernel<K>(&self, index: usize) -> Kernel<K> {
        Kernel { function: self.functions[index].clone(), declared: PhantomData }
    }

    /// cudarc's module.
    pub fn module(&self) -> &Arc<CudaModule> {
        &self.module
    }

    /// The kernel with this field name, or else with this name in the PTX.
    pub fn get(&self, name: &str) -> Option<&CudaFunction> {
        let kernels = self.source.kernels;
        let by_field = kernels.iter().position(|names| names.field == name);
        self.functions.get(by_field.or_else(|| kernels.iter().position(|names| names.ptx == name))?)
    }
}

impl fmt::Debug for Loaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernels").field("path", &self.source.path).finish_non_exhaustive()
    }
}
