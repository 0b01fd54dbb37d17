//! The one function behind `launch!`, in three steps: check, prepare, submit.

mod check;
pub(crate) mod launched;
mod memo;
mod prepare;
mod route;
pub(crate) mod site;
mod submit;

use std::panic::Location;
use std::sync::Arc;

use self::check::OptIns;
use self::launched::Launched;
use self::memo::Verdict;
use self::route::{Ordering, Route};
use self::site::Site;
use self::submit::Submission;
use crate::driver::config::Dispatch;
use crate::driver::entry_points::Driver;
use crate::error::failure::Failure;
use crate::error::{LaunchError, Subject};
use crate::kernel::cache;
use crate::kernel::image::KnownKernel;
use crate::kernel::loaded::LoadedKernel;

/// Checks and launches.
///
/// # Safety
///
/// As for `launch!`.
#[track_caller]
#[inline(never)]
pub unsafe fn launch(site: &Site<'_>) -> Result<Launched, LaunchError> {
    // SAFETY: by the caller's promise.
    match unsafe { attempt(site) } {
        Ok(Dispatch { shape, cluster, .. }) => Ok(Launched { shape, cluster }),
        Err(failure) => Err(error(site, failure, Location::caller())),
    }
}

/// # Safety
///
/// As for `launch!`.
#[inline]
unsafe fn attempt(site: &Site<'_>) -> Result<Dispatch, Failure> {
    let Some(driver) = Driver::get() else { return Err(Failure::NoDriver) };
    let submission = match (memo::recall(driver, site), Route::of(site)) {
        (Some(Verdict { dispatch, opt_ins, home }), Ok(route)) if route.is_in(home) => {
            let ordering = route.check_buffers(driver, site)?;
            if opt_ins != OptIns::default() {
                prepare::opt_in(driver, site, opt_ins, dispatch.shape.shared.into())?;
            }
            Submission { driver, site, route, ordering, dispatch }
        }
        _ => ready(driver, site)?,
    };
    // An empty launch has a grid of zeros.
    if submission.dispatch.shape.grid.x != 0 {
        // SAFETY: every check has passed, and the rest is the caller's promise.
        unsafe { submission.submit() }?;
    }
    Ok(submission.dispatch)
}

/// Checks and prepares a launch that is not remembered. It is refused only on facts read afresh.
#[inline(never)]
fn ready<'a>(driver: &'static Driver, site: &'a Site<'a>) -> Result<Submission<'a>, Failure> {
    let function = site.callee.function;
    if let Some(kernel) = memo::kernel(driver, site).or_else(|| cache::get(driver, function)) {
        match ready_as(driver, site, &kernel) {
            Err(Failure::Illegal(_) | Failure::Stream(_)) => memo::forget(site),
            outcome => return outcome,
        }
    }
    ready_as(driver, site, &cache::read(driver, function)?)
}

fn ready_as<'a>(
    driver: &'static Driver,
    site: &'a Site<'a>,
    kernel: &Arc<LoadedKernel>,
) -> Result<Submission<'a>, Failure> {
    let checked = check::check(driver, site, kernel)?;
    let (route, is_empty) = (checked.route, checked.case.plan().is_empty);
    let ordering = if is_empty { Ordering::Needless } else { route.check_buffers(driver, site)? };
    let case = prepare::prepare(driver, site, kernel, &checked)?;
    let dispatch = check::dispatch(&case, kernel)?;
    memo::remember(site, kernel, &case, Verdict { dispatch, opt_ins: checked.opt_ins, home: kernel.home });
    Ok(Submission { driver, site, route, ordering, dispatch })
}

#[cold]
fn error(site: &Site<'_>, failure: Failure, location: &'static Location<'static>) -> LaunchError {
    let (function, driver) = (site.callee.function, Driver::get());
    if let (Failure::Refused { .. }, Some(driver)) = (&failure, driver) {
        // What was remembered may be why the checks passed it.
        memo::forget(site);
        _ = cache::read(driver, function);
    }
    let by_image = |driver| KnownKernel::of(driver, function).map(|known| known.entry().name.clone());
    let name = driver.and_then(|driver| driver.name(function).or_else(|| by_image(driver)));
    LaunchError::new(failure, Subject::Kernel(name), location)
}
