//! The function behind `launch!`.
//!
//! Most launches are ordinary: legal, with no cluster, and of a kernel that this thread has seen. They
//! take a short path that asks the rules only for yes or no. Every other launch, and every refusal,
//! takes the general one.
//!
//! The short path is inlined, so that a site's constants fold into it. In a debug build that would
//! only swell the caller's stack frame.

use std::panic::Location;

use cudarc::driver::CudaStream;
use launch_core::__private::{Bounds, Kernel, Request, Shape};
use launch_core::Targets;

use crate::args::ArgList;
use crate::borrow::KernelRef;
use crate::call::{Call, arguments_fit_kernel, same_context};
use crate::driver::Extended;
use crate::error::{Failure, StreamFault};
use crate::judge::judge;
use crate::submit::submit;
use crate::typed::Declared;
use crate::{LaunchError, Launched, cache};

/// Checks and launches.
///
/// # Safety
///
/// As for `launch!`.
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
pub unsafe fn launch<K: Declared, A: ArgList>(
    kernel: KernelRef<'_, K>,
    request: Request,
    targets: Option<&Targets>,
    stream: Option<&CudaStream>,
    mut args: A,
) -> Result<Launched, LaunchError> {
    let call =
        Call { function: kernel.function, declaration: K::DECLARATION, targets, stream, location: Location::caller() };
    let declared = K::DECLARATION.map_or(&Kernel::UNKNOWN, |declaration| &declaration.facts);
    let sized = match request.takes_usual_block(Bounds::of_targets(targets)) && declared.required_block.is_none() {
        true => with_usual_block(&call, request),
        false => Some(request),
    };
    if let Some(sized) = sized
        && let Some(shape) = sized.ordinary(declared)
        && targets.is_none_or(|targets| Bounds::of_targets(Some(targets)).admit(&shape, 0))
        && call.arguments_fit_site(&args)
        // SAFETY: by the caller's promise.
        && let Some(outcome) = unsafe { ordinary(&call, shape, &mut args) }
    {
        return outcome.map(|()| Launched { shape, cluster: None });
    }
    // SAFETY: by the caller's promise. The copy keeps the request out of memory on the short path.
    unsafe { general(&call, &{ request }, &mut args) }
}

/// `request` with `block = auto` settled, if this thread has seen the kernel.
#[cfg_attr(not(debug_assertions), inline(always))]
fn with_usual_block(call: &Call<'_>, request: Request) -> Option<Request> {
    // SAFETY: the index is dropped here.
    unsafe { cache::index() }?.get(call.function.cu_function().addr())?.with_usual_block(request)
}

/// `None` if the launch needs the general path. Nothing has happened then.
///
/// # Safety
///
/// As for `launch!`.
#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn ordinary<A: ArgList>(call: &Call<'_>, shape: Shape, args: &mut A) -> Option<Result<(), LaunchError>> {
    // SAFETY: `args` outlives this function.
    let route = unsafe { call.route(args) }.ok()?;
    // SAFETY: the index is dropped here.
    let index = unsafe { cache::index() }?;
    let kernel = index.get(call.function.cu_function().addr())?;
    let is_legal = kernel.admits(&shape)
        && call
            .targets
            .is_none_or(|targets| Bounds::of_targets(Some(targets)).admit_shared(&shape, kernel.static_shared))
        && same_context(route, kernel.context)
        && arguments_fit_kernel(args, index.parameter_sizes(kernel));
    let context = is_legal.then_some(kernel.context)?;
    drop(index);
    let launch = Extended { shape, cluster: None, cooperative: false };
    // SAFETY: the context was just compared, and the rest is the caller's promise.
    Some(unsafe { submit(call.function, context, route, &launch, args) }.map_err(|failure| call.error(failure)))
}

/// # Safety
///
/// As for `launch!`.
#[cold]
#[inline(never)]
unsafe fn general<A: ArgList>(call: &Call<'_>, request: &Request, args: &mut A) -> Result<Launched, LaunchError> {
    let mut attempt = || -> Result<Launched, Failure> {
        // SAFETY: `args` outlives this function.
        let route = unsafe { call.route(args) };
        let facts = cache::facts(call, route.unwrap_or(None))?;
        let launched = judge(call, request, &facts, call.argument_violations(args, &facts))?;
        let route = route?;
        if !same_context(route, facts.context) {
            return Err(StreamFault::ForeignStream { named: call.stream.is_some() }.into());
        }
        if !launched.is_skipped() {
            let launch =
                Extended { shape: launched.shape, cluster: launched.cluster, cooperative: request.cooperative };
            // SAFETY: the context was just compared, and the rest is the caller's promise.
            unsafe { submit(call.function, facts.context, route, &launch, args) }?;
        }
        Ok(launched)
    };
    attempt().map_err(|failure| call.error(failure))
}
