//! The last of the checks: follows threads through a kernel of a known image, and refuses a launch in
//! which one certainly makes a bad access.

mod inputs;
mod memo;

use std::ffi::OsString;
use std::sync::LazyLock;

use launch_core::__private::{Request, size_missing_shared};
use launch_core::Violation;

use super::Attempt;
use super::route::Route;
use super::site::{DryRun, Site};
use crate::error::failure::{Failure, Outcome};
use crate::kernel::passed::LegalShape;

const VARIABLE: &str = "LAUNCH_DRY_RUN";

impl Attempt<'_> {
    /// Makes the dry run of a launch that has passed all other checks, if it is on. This changes nothing.
    pub(super) fn dry_run(&self, route: Route<'_>, shape: &LegalShape) -> Outcome {
        let Self { driver, site, kernel } = *self;
        // `__CUDA_ARCH__` may give a cubin other accesses than the PTX of another target has.
        let is_due = is_on(site.dry_run)? && (!kernel.has_other_ptx || site.dry_run == DryRun::ByKey(true));
        let (true, Some(entry)) = (is_due && !shape.is_empty(), kernel.entry) else { return Ok(()) };
        let image = || entry.image(driver, site.callee.function);
        memo::check(entry, image, |inputs, filters| inputs.read(site, route, shape.unit, &shape.dispatch, filters))
    }

    /// If a strict launch lacks `shared`, adds the size that it needs to that violation. A dry run tells the size, in a
    /// release build too.
    pub(super) fn size_missing_shared(&self, violations: &mut [Violation]) {
        let request = Request { strict: Some(false), ..self.site.request };
        let site = &Site { request, dry_run: self.site.dry_run.in_any_profile(), ..*self.site };
        size_missing_shared(violations, || match *(Attempt { site, ..*self }).check(false).err()? {
            Failure::Illegal(found) => found.first().copied(),
            _ => None,
        });
    }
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
