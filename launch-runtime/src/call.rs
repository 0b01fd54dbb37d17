//! The parts of a launch that are not its shape, and the checks of its stream and its arguments.

use std::panic::Location;

use cudarc::driver::{CudaFunction, CudaStream};
use launch_core::__private::{Argument, ArgumentBytes, Bounds, Kind, Parameter, argument_count};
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

    /// Whether `args` suit the PTX and the targets. For a tuple, all of this folds to a constant.
    #[inline(always)]
    pub(crate) fn arguments_fit_site(&self, args: &impl ArgList) -> bool {
        self.declared_parameters().is_none_or(|parameters| all_fit(args, parameters, |&parameter| parameter))
            && self.targets.is_none_or(|targets| bytes(args).fit(Bounds::of_targets(Some(targets))))
    }

    #[inline(always)]
    fn declared_parameters(&self) -> Option<&'static [Parameter]> {
        self.declaration?.parameters
    }

    pub(crate) fn argument_violations(&self, args: &impl ArgList, facts: &Facts) -> Vec<Violation> {
        if self.arguments_fit_site(args) && arguments_fit_kernel(args, facts.parameter_sizes.as_deref()) {
            return Vec::new();
        }
        let mut given = Vec::new();
        args.each(&mut |argument| given.push(argument));
        self.explain_arguments(&given, bytes(args), facts)
    }

    /// The PTX tells each parameter's kind and name, whereas the driver tells only sizes.
    #[cold]
    fn explain_arguments(&self, given: &[Argument], bytes: ArgumentBytes, facts: &Facts) -> Vec<Violation> {
        let by_driver = || facts.parameter_sizes.as_ref().map(|sizes| sizes.iter().map(of_size).collect());
        let mut found = Vec::new();
        if let Some(parameters) = self.declared_parameters().map(<[_]>::to_vec).or_else(by_driver) {
            match argument_count(given.len(), parameters.len()) {
                Some(wrong) => found.push(wrong),
                None => found.extend((0..given.len()).filter_map(|at| given[at].violation(at, &parameters[at]))),
            }
        }
        found.extend(self.targets.and_then(|targets| bytes.violation(Bounds::of_targets(Some(targets)))));
        found
    }
}

/// Whether `args` have the sizes that the driver gives, if it gives any.
#[inline(always)]
pub(crate) fn arguments_fit_kernel(args: &impl ArgList, sizes: Option<&[u32]>) -> bool {
    sizes.is_none_or(|sizes| all_fit(args, sizes, of_size))
}

#[inline(always)]
fn of_size(&size: &u32) -> Parameter {
    Parameter { size, kind: Kind::Bytes, name: "" }
}

#[inline(always)]
fn all_fit<P>(args: &impl ArgList, parameters: &[P], parameter: impl Fn(&P) -> Parameter) -> bool {
    if count(args) != parameters.len() {
        return false;
    }
    let (mut rest, mut fit) = (parameters.iter(), true);
    args.each(&mut |argument| fit = fit && rest.next().is_some_and(|next| argument.fits(&parameter(next))));
    fit
}

#[inline(always)]
fn count(args: &impl ArgList) -> usize {
    let mut count = 0;
    args.each(&mut |_| count += 1);
    count
}

#[inline(always)]
fn bytes(args: &impl ArgList) -> ArgumentBytes {
    let mut bytes = ArgumentBytes::ZERO;
    args.each(&mut |argument| bytes = bytes.then(argument));
    bytes
}

/// Whether a kernel of `context` can run on `route`.
#[inline]
pub(crate) fn same_context(route: Route<'_>, context: ContextId) -> bool {
    route.is_none_or(|stream| ContextId::of(stream.context().cu_ctx()) == context)
}
