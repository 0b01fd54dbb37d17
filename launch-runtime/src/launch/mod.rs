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

use self::launched::Launched;
use self::memo::Verdict;
use self::route::{Ordering, Route};
use self::site::Site;
use self::submit::Submission;
use crate::driver::config::Dispatch;
use crate::driver::entry_points::Driver;
use crate::error::failure::{Failure, Outcome};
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
    let location = Location::caller();
    let Some(driver) = Driver::get() else { return Err(error(site, Failure::NoDriver, location)) };
    // It is written once, in place: passing it up through each step takes a fifth of a launch's time.
    let mut launched = Launched::NOTHING;
    let remembered = memo::recall(
        driver,
        site,
        #[inline(always)]
        |verdict| match Route::of(site) {
            Ok(route) if route.is_in(verdict.home) => Some(match prepare_again(driver, site, route, verdict) {
                // SAFETY: by the caller's promise.
                Ok(ordering) => unsafe {
                    finish(&Submission { driver, site, route, ordering, dispatch: &verdict.dispatch }, &mut launched)
                },
                Err(failure) => Err(failure),
            }),
            _ => None,
        },
    );
    let outcome = match remembered {
        Some(outcome) => outcome,
        // SAFETY: by the caller's promise.
        None => unsafe { launch_anew(driver, site, &mut launched) },
    };
    match outcome {
        Ok(()) => Ok(launched),
        Err(failure) => Err(error(site, *failure, location)),
    }
}

/// What a remembered launch still needs: its buffers differ each time, and so may the kernel's attributes.
#[inline(always)]
fn prepare_again(driver: &Driver, site: &Site<'_>, route: Route<'_>, verdict: &Verdict) -> Outcome<Ordering> {
    let ordering = route.check_buffers(driver, site);
    if !verdict.opt_ins.are_none() && ordering.is_ok() {
        prepare::opt_in(driver, site, verdict.opt_ins, verdict.dispatch.shape.shared.into())?;
    }
    ordering
}

/// A launch that is not remembered. It is refused only on facts read afresh.
///
/// # Safety
///
/// As for `launch!`.
#[inline(never)]
unsafe fn launch_anew(driver: &'static Driver, site: &Site<'_>, launched: &mut Launched) -> Outcome {
    let function = site.callee.function;
    let cached = memo::kernel(driver, site).or_else(|| cache::get(driver, function));
    let Ready { route, ordering, dispatch } = match cached.map(|kernel| check_and_prepare(driver, site, &kernel)) {
        Some(Err(failure)) if !matches!(*failure, Failure::Illegal(_) | Failure::Stream(_)) => return Err(failure),
        Some(Ok(ready)) => ready,
        _ => {
            memo::forget(site);
            check_and_prepare(driver, site, &cache::read(driver, function)?)?
        }
    };
    // SAFETY: by the caller's promise.
    unsafe { finish(&Submission { driver, site, route, ordering, dispatch: &dispatch }, launched) }
}

struct Ready<'a> {
    route: Route<'a>,
    ordering: Ordering,
    dispatch: Dispatch,
}

fn check_and_prepare<'a>(driver: &Driver, site: &Site<'a>, kernel: &Arc<LoadedKernel>) -> Outcome<Ready<'a>> {
    let mut checked = check::check(driver, site, kernel)?;
    let route = checked.route;
    let ordering = if checked.plan.is_empty { Ordering::Needless } else { route.check_buffers(driver, site)? };
    prepare::prepare(driver, site, kernel, &mut checked)?;
    let dispatch = checked.dispatch(kernel)?;
    memo::remember(site, kernel, &checked.plan, Verdict { dispatch, opt_ins: checked.opt_ins, home: kernel.home });
    Ok(Ready { route, ordering, dispatch })
}

/// # Safety
///
/// As for `launch!`.
#[inline(always)]
unsafe fn finish(submission: &Submission<'_>, launched: &mut Launched) -> Outcome {
    let Dispatch { shape, cluster, .. } = submission.dispatch;
    (launched.shape, launched.cluster) = (*shape, *cluster);
    // An empty launch has a grid of zeros.
    // SAFETY: by the caller's promise.
    if shape.grid.x == 0 { Ok(()) } else { unsafe { submission.submit() } }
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
