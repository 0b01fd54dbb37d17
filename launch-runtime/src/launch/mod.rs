//! The one function behind `launch!`, in three steps: check, prepare, submit.

mod check;
mod dry_run;
#[cfg(feature = "guard")]
mod guarded;
pub(crate) mod launched;
mod notices;
mod prepare;
mod residency;
pub(crate) mod route;
mod selection;
pub(crate) mod site;
mod submit;
mod warn;

use std::panic::Location;

use cudarc::driver::CudaFunction;
use launch_core::__private::{Case, Selection};
use launch_core::Checks;

pub(crate) use self::dry_run::threads::broken_thread_rules;
use self::launched::Launched;
use self::residency::needs_residency;
use self::selection::select;
use self::site::Site;
use self::submit::Submission;
use crate::args::structs::{Packed, has_tuples};
use crate::driver::entry_points::Driver;
use crate::error::failure::{Failure, Outcome};
use crate::error::{LaunchError, Operation};
use crate::kernel::cache;
use crate::kernel::loaded::LoadedKernel;
use crate::kernel::registry::KnownKernel;

/// One try at the launch of `site`, given what is known of its kernel.
#[derive(Clone, Copy)]
struct Attempt<'a> {
    driver: &'a Driver,
    site: &'a Site<'a>,
    kernel: &'a LoadedKernel,
    location: &'static Location<'static>,
    selection: Selection,
}

impl<'a> Attempt<'a> {
    #[inline]
    fn new(
        driver: &'a Driver,
        site: &'a Site<'a>,
        kernel: &'a LoadedKernel,
        location: &'static Location<'static>,
    ) -> Outcome<Self> {
        Ok(Self { driver, site, kernel, location, selection: select(site, kernel)? })
    }

    /// # Safety
    ///
    /// As for `launch!`.
    unsafe fn run(&self) -> Outcome<Launched> {
        #[cfg(feature = "guard")]
        {
            self.check_context()?;
            if self.site.callee.is_safe {
                guarded::safe::refuse_unsafe_parts(self.site)?;
            }
        }
        if self.selection.warns {
            self.warn_of_strict_findings();
        }
        let mut checked = self.check(false)?;
        if !checked.shape.is_empty() {
            self.prepare(&mut checked)?;
            #[cfg(feature = "guard")]
            if self.selection.due.contains(Checks::GUARD)
                && let Some(guard) = self.guard(&checked)?
            {
                // SAFETY: by the caller's promise.
                return unsafe { self.run_guarded(&checked, &guard) };
            }
            self.tell_what_ran(checked.ran);
            let (function, args, extras) = (self.site.callee.function, self.site.args, self.site.extras());
            // SAFETY: by the caller's promise. A safe launch has a guard, or has failed.
            unsafe {
                Submission { driver: self.driver, function, args, guard_table: None, extras, checked: &checked }
                    .submit()
            }?;
        }
        Ok(Launched::of(&checked.shape.dispatch, checked.ran))
    }
}

/// Checks and launches.
///
/// # Safety
///
/// As for `launch!`. If the callee `is_safe`, only that its arguments are `Confined`.
#[track_caller]
pub(crate) unsafe fn launch(site: &Site<'_>) -> Result<Launched, LaunchError> {
    if has_tuples(site.args) {
        // SAFETY: by the caller's promise.
        return unsafe { launch(&Site { args: Packed::default().of(site.args), ..*site }) };
    }
    let Some(driver) = Driver::get() else { return Err(error(site, Failure::NoDriver)) };
    // SAFETY: by the caller's promise.
    match unsafe { attempt_twice(driver, site, Location::caller()) } {
        Ok(launched) => Ok(launched),
        Err(failure) => Err(error(site, *failure)),
    }
}

/// Tries the launch with the kernel's cached facts. The program may have changed the kernel's attributes since, or
/// loaded another kernel at its address, so a failed launch is tried again with facts that are read afresh.
///
/// # Safety
///
/// As for `launch!`.
unsafe fn attempt_twice(driver: &Driver, site: &Site<'_>, location: &'static Location<'static>) -> Outcome<Launched> {
    // SAFETY: by the caller's promise.
    let attempt = |kernel: &LoadedKernel| unsafe { Attempt::new(driver, site, kernel, location)?.run() };
    let cached = cache::get(driver, site.callee.function)?;
    let first = match attempt(&cached) {
        Err(failure) if failure.may_be_from_stale_facts() => failure,
        outcome => return outcome,
    };
    let fresh = match cache::read(driver, site.callee.function) {
        // The driver is handed a launch again only if it may now come out differently.
        Ok(fresh)
            if !first.is_refusal_by_driver() || !fresh.has_same_facts_as(&cached) || needs_residency(&site.request) =>
        {
            fresh
        }
        _ => return Err(first),
    };
    attempt(&fresh).map_err(|mut second| {
        if let Failure::Illegal(violations) = &mut *second
            && let Ok(attempt) = Attempt::new(driver, site, &fresh, location)
        {
            attempt.size_missing_shared(violations);
        }
        // A refusal ends a graph capture, after which the driver reports only that.
        if first.is_refusal_by_driver() && second.is_refusal_by_driver() { first } else { second }
    })
}

/// The launch of `site` with its block chosen, for tuning to start from. Nothing is checked.
pub(crate) fn preview(driver: &Driver, site: &Site<'_>, kernel: &LoadedKernel) -> Case {
    Attempt { driver, site, kernel, location: Location::caller(), selection: Selection::NONE }.case(&kernel.gpu)
}

/// Whether the launch of `site` is to run a guarded copy of its `kernel`.
pub(crate) fn is_guarded(site: &Site<'_>, kernel: &LoadedKernel) -> bool {
    let is_due = select(site, kernel).is_ok_and(|selection| selection.due.contains(Checks::GUARD));
    cfg!(feature = "guard") && is_due && kernel.entry.is_some()
}

fn kernel_name(driver: &Driver, function: &CudaFunction, known: Option<&KnownKernel>) -> Option<String> {
    driver.name(function).or_else(|| Some(known?.entry().name.clone()))
}

#[cold]
#[track_caller]
fn error(site: &Site<'_>, failure: Failure) -> LaunchError {
    #[cfg(feature = "guard")]
    let failure = guarded::explained(failure);
    let function = site.callee.function;
    let known = Driver::get().and_then(|driver| KnownKernel::of(driver, function));
    let name = Driver::get().and_then(|driver| kernel_name(driver, function, known.as_ref()));
    LaunchError::new(failure, Operation::Launch(name), Location::caller())
        .with_other_ptx(known.and_then(|known| known.image.other_ptx()))
}
