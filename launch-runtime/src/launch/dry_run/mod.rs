//! The last of the checks: follows threads through a kernel of a known image, and refuses a launch in
//! which one certainly makes a bad access.

mod inputs;
mod memo;

use std::ffi::OsString;
use std::sync::LazyLock;

use launch_core::__private::Plan;
use launch_core::Dim3;

use super::route::Route;
use super::site::{DryRun, Site};
use crate::driver::config::Dispatch;
use crate::driver::entry_points::Driver;
use crate::error::failure::{Failure, Outcome};
use crate::kernel::loaded::LoadedKernel;
use crate::kernel::registry::EntryId;

const VARIABLE: &str = "LAUNCH_DRY_RUN";

/// A kernel whose launches are followed.
#[derive(Clone, Copy)]
pub(super) struct Subject {
    entry: EntryId,
    /// The blocks that one unit of the grid stands for.
    unit: Dim3,
}

/// What is to be followed of a launch with `plan`, if anything.
pub(super) fn subject(site: &Site<'_>, kernel: &LoadedKernel, plan: &Plan) -> Outcome<Option<Subject>> {
    // `__CUDA_ARCH__` may give the cubin other accesses than the PTX of another target has.
    let may_refuse = !kernel.has_other_ptx || site.dry_run == DryRun::ByKey(true);
    let is_due = is_on(site.dry_run)? && may_refuse && !plan.is_empty;
    Ok(kernel.entry.filter(|_| is_due).zip(plan.unit.dim3()).map(|(entry, unit)| Subject { entry, unit }))
}

fn is_on(asked: DryRun) -> Result<bool, Failure> {
    static VALUE: LazyLock<OsString> = LazyLock::new(|| std::env::var_os(VARIABLE).unwrap_or_default());
    let by_profile = match asked {
        DryRun::ByKey(is_on) => return Ok(is_on),
        DryRun::ByProfile(is_on) => is_on,
    };
    match VALUE.as_encoded_bytes() {
        b"" => Ok(by_profile),
        b"0" => Ok(false),
        b"1" => Ok(true),
        _ => Err(Failure::Variable { name: VARIABLE, value: &VALUE }),
    }
}

/// Checks a launch that has passed all other checks. It changes nothing.
pub(super) fn check(
    driver: &Driver,
    site: &Site<'_>,
    route: Route<'_>,
    subject: &Subject,
    dispatch: &Dispatch,
) -> Outcome {
    let image = || subject.entry.image(driver, site.callee.function);
    memo::check(subject.entry, image, |inputs, filters| inputs.read(site, route, subject, dispatch, filters))
}
