//! The one function behind `launch!`, in three steps: check, prepare, submit.

mod check;
mod dry_run;
pub(crate) mod launched;
mod memo;
mod prepare;
pub(crate) mod route;
pub(crate) mod site;
mod submit;

use std::panic::Location;
use std::sync::Arc;

use launch_core::__private::{Case, Choice, Request, size_missing_shared};
use launch_core::Violation;

use self::check::Checked;
use self::launched::Launched;
use self::memo::{Flags, Verdict};
use self::prepare::Attributes;
use self::route::{Ordering, Route};
use self::site::{DryRun, Site};
use self::submit::Submission;
use crate::driver::config::Dispatch;
use crate::driver::entry_points::Driver;
use crate::error::failure::{Failure, Outcome};
use crate::error::{LaunchError, Subject};
use crate::kernel::cache;
use crate::kernel::loaded::LoadedKernel;
use crate::kernel::registry::KnownKernel;

/// Checks and launches.
///
/// # Safety
///
/// As for `launch!`.
#[track_caller]
#[inline]
pub unsafe fn launch(site: &Site<'_>) -> Result<Launched, LaunchError> {
    // SAFETY: by the caller's promise. At most sites, the flags fold to a constant.
    unsafe { launch_flagged(site, Flags::of(site)) }
}

/// The driver evicts this code from the caches on each launch. So a remembered launch runs straight
/// through it, and all else is out of line.
///
/// # Safety
///
/// As for `launch!`.
#[track_caller]
#[inline(never)]
unsafe fn launch_flagged(site: &Site<'_>, flags: Flags) -> Result<Launched, LaunchError> {
    let Some(driver) = Driver::get() else { return Err(error(site, Failure::NoDriver)) };
    if let Some(verdict) = memo::recall(driver, site, flags)
        && let Ok(route) = Route::of(site)
        && route.is_in(verdict.home)
    {
        // SAFETY: by the caller's promise.
        return unsafe {
            match launch_again(driver, site, route, &verdict) {
                Ok(()) => Ok(Launched::of(&verdict.dispatch)),
                Err(failure) => {
                    drop(verdict);
                    recover(driver, site, failure)
                }
            }
        };
    }
    // SAFETY: by the caller's promise.
    unsafe { launch_anew(driver, site) }
}

/// A remembered launch. Its buffers differ each time, and so may the kernel's attributes.
///
/// # Safety
///
/// As for `launch!`.
#[inline(always)]
unsafe fn launch_again(driver: &'static Driver, site: &Site<'_>, route: Route<'_>, verdict: &Verdict) -> Outcome {
    let dispatch = &verdict.dispatch;
    if matches!(verdict, Verdict { to_follow: None, opt_ins, .. } if opt_ins.are_none())
        // SAFETY: by the caller's promise.
        && let Some(outcome) = unsafe { submit::if_unordered(driver, site, route, dispatch) }
    {
        return outcome;
    }
    // SAFETY: by the caller's promise.
    unsafe { launch_again_in_steps(driver, site, route, verdict) }
}

/// # Safety
///
/// As for `launch!`.
#[cold]
#[inline(never)]
unsafe fn launch_again_in_steps(
    driver: &'static Driver,
    site: &Site<'_>,
    route: Route<'_>,
    verdict: &Verdict,
) -> Outcome {
    let (dispatch, ordering) = (&verdict.dispatch, route.check_buffers(driver, site)?);
    if let Some(subject) = &verdict.to_follow {
        dry_run::check(driver, site, route, subject, dispatch)?;
    }
    if !verdict.opt_ins.are_none() {
        prepare::opt_in(driver, site, verdict.opt_ins, dispatch.shape.shared.into())?;
    }
    // SAFETY: by the caller's promise.
    unsafe { Submission { driver, site, route, ordering, dispatch }.submit() }
}

/// A launch that is not remembered. It is refused only on facts read afresh.
///
/// # Safety
///
/// As for `launch!`.
#[cold]
#[track_caller]
#[inline(never)]
unsafe fn launch_anew(driver: &'static Driver, site: &Site<'_>) -> Result<Launched, LaunchError> {
    let cached = memo::kernel(driver, site).or_else(|| cache::get(driver, site.callee.function));
    let ready = match cached.map(|kernel| check_and_prepare(driver, site, &kernel)) {
        Some(Err(failure)) if !failure.is_by_a_check() => Err(failure),
        Some(Ok(ready)) => Ok(ready),
        _ => check_afresh(driver, site),
    };
    // SAFETY: by the caller's promise.
    unsafe {
        match ready.and_then(|ready| ready.submit(driver, site)) {
            Ok(launched) => Ok(launched),
            Err(failure) => recover(driver, site, failure),
        }
    }
}

/// What was remembered may be of a dropped kernel, and why the checks passed what the driver refused.
/// On facts read afresh, the launch may break a rule, or come out as another that the driver takes.
///
/// # Safety
///
/// As for `launch!`.
#[cold]
#[track_caller]
#[inline(never)]
unsafe fn recover(driver: &'static Driver, site: &Site<'_>, failure: Box<Failure>) -> Result<Launched, LaunchError> {
    let refused = match *failure {
        Failure::Refused { dispatch, .. } => Some(dispatch),
        Failure::OptIn(_) => None,
        _ => return Err(error(site, *failure)),
    };
    let outcome = match check_afresh(driver, site) {
        Ok(ready) if Some(ready.dispatch) != refused || ready.attributes == Attributes::Raised => {
            // SAFETY: by the caller's promise.
            unsafe { ready.submit(driver, site) }
        }
        Err(afresh) if afresh.is_by_a_check() => Err(afresh),
        _ => Err(failure),
    };
    match outcome {
        Ok(launched) => Ok(launched),
        Err(failure) => Err(error(site, *failure)),
    }
}

/// The kernel of `site`, and its launch with `auto` chosen. Nothing is checked.
pub(crate) fn preview(driver: &Driver, site: &Site<'_>) -> Option<(Arc<LoadedKernel>, Case)> {
    let function = site.callee.function;
    let kernel = cache::get(driver, function).or_else(|| cache::read(driver, function).ok())?;
    let case = check::case(site, site.request, &kernel, &check::Basis::default(), &kernel.gpu);
    Some((kernel, case))
}

/// A launch that is checked and prepared.
struct Ready<'a> {
    route: Route<'a>,
    ordering: Ordering,
    dispatch: Dispatch,
    attributes: Attributes,
}

fn check_afresh<'a>(driver: &Driver, site: &Site<'a>) -> Outcome<Ready<'a>> {
    memo::forget(site);
    let kernel = cache::read(driver, site.callee.function)?;
    let mut outcome = check_and_prepare(driver, site, &kernel);
    if let Err(Failure::Illegal(violations)) = outcome.as_mut().map_err(Box::as_mut) {
        size_missing_shared(violations, || lenient_dry_run(driver, site, &kernel));
    }
    outcome
}

/// What the dry run finds of a refused launch with the strict checks off. It runs in release builds too.
fn lenient_dry_run(driver: &Driver, site: &Site<'_>, kernel: &LoadedKernel) -> Option<Violation> {
    let dry_run = if let DryRun::ByProfile(_) = site.dry_run { DryRun::ByProfile(true) } else { site.dry_run };
    let site = &Site { request: Request { strict: Some(false), ..site.request }, dry_run, ..*site };
    let checked = check::check(driver, site, kernel).ok()?;
    checked.route.check_buffers(driver, site).ok()?;
    let subject = dry_run::subject(site, kernel, &checked.plan).ok()??;
    match *dry_run::check(driver, site, checked.route, &subject, &checked.dispatch(kernel).ok()?).err()? {
        Failure::Illegal(found) => found.first().copied(),
        _ => None,
    }
}

fn check_and_prepare<'a>(driver: &Driver, site: &Site<'a>, kernel: &Arc<LoadedKernel>) -> Outcome<Ready<'a>> {
    let mut checked = check::check(driver, site, kernel)?;
    let route = checked.route;
    let ordering = if checked.plan.is_empty { Ordering::Needless } else { route.check_buffers(driver, site)? };
    let to_follow = dry_run::subject(site, kernel, &checked.plan)?;
    let follow = |checked: &Checked<'_>| match &to_follow {
        Some(subject) => dry_run::check(driver, site, route, subject, &checked.dispatch(kernel)?),
        None => Ok(()),
    };
    // Only after an opt-in does the driver tell what `grid = auto` comes to.
    let is_settled = checked.opt_ins.are_none() || !matches!(site.request.grid, Choice::Auto);
    if is_settled {
        follow(&checked)?;
    }
    let attributes = prepare::prepare(driver, site, kernel, &mut checked)?;
    if !is_settled {
        follow(&checked)?;
    }
    let dispatch = checked.dispatch(kernel)?;
    let verdict = Verdict { dispatch, opt_ins: checked.opt_ins, home: kernel.home, to_follow };
    memo::remember(site, kernel, &checked, verdict);
    Ok(Ready { route, ordering, dispatch, attributes })
}

impl Ready<'_> {
    /// # Safety
    ///
    /// As for `launch!`.
    unsafe fn submit(&self, driver: &'static Driver, site: &Site<'_>) -> Outcome<Launched> {
        let Self { route, ordering, ref dispatch, .. } = *self;
        let launched = Launched::of(dispatch);
        if !launched.is_skipped() {
            // SAFETY: by the caller's promise.
            unsafe { Submission { driver, site, route, ordering, dispatch }.submit() }?;
        }
        Ok(launched)
    }
}

#[cold]
#[track_caller]
fn error(site: &Site<'_>, failure: Failure) -> LaunchError {
    let function = site.callee.function;
    let known = Driver::get().and_then(|driver| KnownKernel::of(driver, function));
    let name =
        Driver::get().and_then(|driver| driver.name(function)).or_else(|| Some(known.as_ref()?.entry().name.clone()));
    LaunchError::new(failure, Subject::Kernel(name), Location::caller())
        .with_other_ptx(known.and_then(|known| known.image.other_ptx()))
}
