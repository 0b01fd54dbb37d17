//! Kernels whose image was read at compile time.

use std::fmt;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::panic::Location;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaFunction, CudaModule};
use launch_core::__private::{Asked, KernelFacts, Parameter, Role};

use super::load::Loading;
use crate::error::failure::Failure;
use crate::error::{LaunchError, Operation};

/// A kernel from [`kernels!`](crate::kernels). `K` carries its parameters and its bounds to
/// [`launch!`](crate::launch), which checks them at compile time.
#[repr(transparent)]
pub struct Kernel<K> {
    function: Handle,
    declared: PhantomData<fn() -> K>,
}

/// A function that is dropped by one call that cannot unwind. A struct of thousands of kernels
/// would otherwise get a path of cleanup for each, which takes the optimiser quadratic time.
#[derive(Clone)]
struct Handle(ManuallyDrop<CudaFunction>);

impl Handle {
    #[inline(never)]
    extern "C" fn release(&mut self) {
        // SAFETY: it is not used again.
        unsafe { ManuallyDrop::drop(&mut self.0) }
    }
}

impl Drop for Handle {
    #[inline(always)]
    fn drop(&mut self) {
        self.release();
    }
}

impl<K> Kernel<K> {
    /// cudarc's own handle of the kernel. Its launches need `unsafe`, and are checked against the PTX at run time.
    #[inline]
    #[must_use]
    pub fn function(&self) -> &CudaFunction {
        &self.function.0
    }
}

impl<K> Clone for Kernel<K> {
    fn clone(&self) -> Self {
        Self { function: self.function.clone(), declared: PhantomData }
    }
}

impl<K> fmt::Debug for Kernel<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.function().cu_function()).finish()
    }
}

/// What a kernel's image says of it.
#[derive(Debug)]
pub struct Declaration {
    /// The kernel's facts in each member of the image. There is at least one.
    pub builds: &'static [KernelFacts],
    /// The parameters: one list, or one for each build if they differ, or none if they are not certain.
    pub parameters: &'static [&'static [Parameter]],
    /// What the kernel does with each parameter. Empty unless its module is strict.
    pub roles: &'static [Role],
    /// What its module says about the checks.
    pub asked: Asked,
}

/// Whether the launches of a kernel need `unsafe`.
pub trait Safety {
    /// True if they do not.
    const IS_SAFE: bool;
}

/// Its launches are guarded, and need no `unsafe`.
pub enum Safe {}

/// Its launches need `unsafe`.
pub enum Unsafe {}

impl Safety for Safe {
    const IS_SAFE: bool = true;
}

impl Safety for Unsafe {
    const IS_SAFE: bool = false;
}

/// A type that stands for a kernel.
pub trait Declared {
    /// [`Safe`] or [`Unsafe`].
    type Safety: Safety;

    /// What the kernel's image says of it. `None` for a plain function.
    const DECLARATION: Option<&'static Declaration>;
}

impl<K: Declared> Declared for Kernel<K> {
    type Safety = K::Safety;

    const DECLARATION: Option<&'static Declaration> = K::DECLARATION;
}

impl Declared for CudaFunction {
    type Safety = Unsafe;

    const DECLARATION: Option<&'static Declaration> = None;
}

/// The `Kernels` of a module.
///
/// # Safety
///
/// The type is `repr(C)`, with a [`Kernel`] for each name of its [`Embedded`], and then a [`LoadedModule`].
pub unsafe trait Fields {}

/// Implements [`Fields`] for the struct that `kernels!` has written.
#[doc(hidden)]
#[macro_export]
macro_rules! __fields {
    ($kernels:ty) => {
        // SAFETY: `kernels!` writes the struct so.
        unsafe impl $crate::__private::Fields for $kernels {}
    };
}

/// An embedded image.
#[derive(Debug)]
pub struct Embedded {
    /// The file's path, as the program wrote it.
    pub path: &'static str,
    /// The file's bytes.
    pub image: &'static [u8],
    /// What its attributes say about the checks.
    pub asked: Asked,
    /// The names of each kernel that has a field.
    pub kernels: &'static [Names],
}

/// The names of a kernel.
#[derive(Debug)]
pub struct Names {
    /// The name in the PTX.
    pub ptx: &'static str,
    /// The name of the kernel's field.
    pub field: &'static str,
}

/// An [`Embedded`] file in a context.
#[derive(Clone)]
pub struct LoadedModule {
    source: &'static Embedded,
    module: Arc<CudaModule>,
    /// One for each of `source.kernels`.
    functions: Arc<[CudaFunction]>,
}

impl LoadedModule {
    /// Loads `source` into `context`.
    #[track_caller]
    pub fn new(context: &Arc<CudaContext>, source: &'static Embedded) -> Result<Self, LaunchError> {
        let location = Location::caller();
        let open = || -> Result<Self, Failure> {
            let module = Loading { embedded: Some(source.image), ..Loading::new(source.image, source.asked, location) }
                .load(context)?;
            let functions =
                source.kernels.iter().map(|names| module.load_function(names.ptx)).collect::<Result<_, _>>()?;
            Ok(Self { source, module, functions })
        };
        open().map_err(|failure| LaunchError::new(failure, Operation::Load(Some(source.path)), location))
    }

    /// Fills in the struct of kernels. An expression with thousands of fields would take the optimiser more than
    /// linear time.
    pub fn typed<T: Fields>(self) -> T {
        assert_eq!(size_of::<T>(), self.functions.len() * size_of::<Handle>() + size_of::<Self>());
        let mut typed = MaybeUninit::<T>::uninit();
        let mut next = typed.as_mut_ptr().cast::<Handle>();
        // SAFETY: by the contract of the trait and the size, these are all of its fields, with no padding. A `Kernel`
        // is a `Handle`.
        unsafe {
            for function in &*self.functions {
                next.write(Handle(ManuallyDrop::new(function.clone())));
                next = next.add(1);
            }
            next.cast::<Self>().write(self);
            typed.assume_init()
        }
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

impl fmt::Debug for LoadedModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernels").field("path", &self.source.path).finish_non_exhaustive()
    }
}
