//! The function behind `launch!`.

use std::panic::Location;

use cudarc::driver::CudaStream;
use launch_core::__private::Request;
use launch_core::Targets;

use crate::args::ArgList;
use crate::borrow::KernelRef;
use crate::call::{Call, same_context};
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
    // SAFETY: by the caller's promise.
    unsafe { general(&call, &request, &mut args) }
}

/// # Safety
///
/// As for `launch!`.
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
