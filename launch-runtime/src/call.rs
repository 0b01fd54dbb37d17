//! The parts of a launch that are not its shape, and the checks of its stream and its arguments.

use std::panic::Location;

use cudarc::driver::{CudaFunction, CudaStream};
use launch_core::__private::{ArgumentBytes, Bounds, Parameter, argument_count};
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
        let (mut shared, mut is_empty, mut differ) = (None::<&CudaStream>, true, false);
        args.each(&mut |seen| {
            is_empty = false;
            if let Some(stream) = seen.stream {
                let first = *shared.get_or_insert(stream);
                differ |= !std::ptr::eq(first, stream) && first != stream;
            }
        });
        match shared {
            _ if differ => Err(StreamFault::Several),
            // SAFETY: by the caller's promise, the buffer and so its stream outlive every use.
            Some(stream) => Ok(Some(unsafe { &*std::ptr::from_ref(stream) })),
            None if is_empty => Ok(None),
            None => Err(StreamFault::NoBuffer),
        }
    }

    /// The PTX tells each parameter's kind and name, whereas the driver tells only sizes.
    #[inline]
    fn parameters<'f>(&self, facts: &'f Facts) -> Option<&'f [Parameter]> {
        self.declaration.and_then(|declaration| declaration.parameters).or(facts.parameters.as_deref())
    }

    /// Whether [`Self::argument_violations`] would find none.
    #[inline]
    pub(crate) fn arguments_fit(&self, args: &impl ArgList, facts: &Facts) -> bool {
        let parameters = self.parameters(facts);
        let (mut rest, mut fit, mut bytes) = (parameters.unwrap_or_default().iter(), true, ArgumentBytes::ZERO);
        args.each(&mut |seen| {
            fit &= rest.next().is_some_and(|parameter| seen.argument.fits(parameter));
            bytes = bytes.then(seen.argument);
        });
        (parameters.is_none() || (fit && rest.len() == 0))
            && self.targets.is_none_or(|targets| bytes.fit(Bounds::of_targets(Some(targets))))
    }

    #[cold]
    pub(crate) fn argument_violations(&self, args: &impl ArgList, facts: &Facts) -> Vec<Violation> {
        let mut given = Vec::new();
        args.each(&mut |seen| given.push(seen.argument));
        let mut found = Vec::new();
        if let Some(parameters) = self.parameters(facts) {
            match argument_count(given.len(), parameters.len()) {
                Some(wrong) => found.push(wrong),
                None => found
                    .extend(given.iter().enumerate().filter_map(|(at, given)| given.violation(at, &parameters[at]))),
            }
        }
        let bytes = given.into_iter().fold(ArgumentBytes::ZERO, ArgumentBytes::then);
        found.extend(self.targets.and_then(|targets| bytes.violation(Bounds::of_targets(Some(targets)))));
        found
    }
}

/// Whether a kernel with these facts can run on `route`.
#[inline]
pub(crate) fn same_context(route: Route<'_>, facts: &Facts) -> bool {
    route.is_none_or(|stream| ContextId::of(stream.context().cu_ctx()) == facts.context)
}
