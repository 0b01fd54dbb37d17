//! The parts of a launch that are not its shape, and the checks of its stream and its arguments.

use std::panic::Location;

use cudarc::driver::{CudaFunction, CudaStream};
use launch_core::__private::{Argument, ArgumentCheck, Bounds};
use launch_core::{Targets, Violation};

use crate::LaunchError;
use crate::args::ArgList;
use crate::driver::Driver;
use crate::error::{Failure, StreamFault, Subject};
use crate::facts::{ContextId, Facts};
use crate::typed::Declaration;

pub(crate) struct Call<'a> {
    pub(crate) function: &'a CudaFunction,
    pub(crate) declaration: Option<&'static Declaration>,
    pub(crate) targets: Option<&'a Targets>,
    pub(crate) stream: Option<&'a CudaStream>,
    pub(crate) location: &'static Location<'static>,
}

/// The stream of a launch. `None` is the default stream of the kernel's context, for no arguments.
pub(crate) type Route<'a> = Option<&'a CudaStream>;

impl<'a> Call<'a> {
    #[cold]
    pub(crate) fn error(&self, failure: Failure) -> LaunchError {
        let name = match self.declaration {
            Some(declaration) => Some(declaration.name.to_owned()),
            None => Driver::get().ok().and_then(|driver| driver.name(self.function)),
        };
        LaunchError::new(failure, Subject::Kernel(name), self.location)
    }

    /// The stream that was named, or else the one that all buffers share.
    ///
    /// # Safety
    ///
    /// The result is not used after `args` is dropped. It may be used while `args` is borrowed
    /// mutably, since a buffer keeps its stream in an `Arc` that no launch replaces.
    #[inline]
    pub(crate) unsafe fn route(&self, args: &impl ArgList) -> Result<Route<'a>, StreamFault> {
        if self.stream.is_some() {
            return Ok(self.stream);
        }
        let (mut shared, mut differ) = (None::<&CudaStream>, false);
        args.each_stream(&mut |stream| {
            let first = *shared.get_or_insert(stream);
            differ |= !std::ptr::eq(first, stream) && first != stream;
        });
        match shared {
            _ if differ => Err(StreamFault::Several),
            // SAFETY: by the caller's promise, the buffer and so its stream outlive every use.
            Some(stream) => Ok(Some(unsafe { &*std::ptr::from_ref(stream) })),
            None if count(args) == 0 => Ok(None),
            None => Err(StreamFault::NoBuffer),
        }
    }

    /// The PTX tells each parameter's kind and name, whereas the driver tells only sizes.
    pub(crate) fn argument_violations(&self, args: &impl ArgList, facts: &Facts) -> Vec<Violation> {
        let (mut given, mut len) = ([Argument::POINTER; 32], 0);
        let mut many = Vec::new();
        args.each(&mut |argument| {
            if let Some(slot) = given.get_mut(len) {
                *slot = argument;
            }
            len += 1;
        });
        let given = given.get(..len).unwrap_or_else(|| {
            args.each(&mut |argument| many.push(argument));
            &many
        });
        let parameters = self.declaration.and_then(|declared| declared.parameters).or(facts.parameters.as_deref());
        ArgumentCheck::new(given, parameters, self.targets.map(|targets| Bounds::of_targets(Some(targets)))).collect()
    }
}

#[inline(always)]
fn count(args: &impl ArgList) -> usize {
    let mut count = 0;
    args.each(&mut |_| count += 1);
    count
}

/// Whether a kernel of `context` can run on `route`.
#[inline]
pub(crate) fn same_context(route: Route<'_>, context: ContextId) -> bool {
    route.is_none_or(|stream| ContextId::of(stream.context().cu_ctx()) == context)
}
