//! The last of the checks: follows threads through a kernel of a known image, and refuses a launch in
//! which one certainly makes a bad access.

mod inputs;
mod memo;

use launch_core::__private::{Request, size_missing_shared};
use launch_core::{Checks, Violation};

use super::Attempt;
use super::route::Route;
use super::site::Site;
use crate::error::failure::{Failure, Outcome};
use crate::kernel::passed::LegalShape;

impl Attempt<'_> {
    /// Makes the dry run of a launch that has passed all other checks, and tells whether it could. This changes nothing.
    pub(super) fn dry_run(&self, route: Route<'_>, shape: &LegalShape) -> Outcome<bool> {
        let Self { driver, site, kernel, ref selection, .. } = *self;
        // `__CUDA_ARCH__` may give a cubin other accesses than the PTX of another target has.
        let is_trusted = !kernel.has_other_ptx || selection.asked_in_code.contains(Checks::DRY_RUN);
        let (true, Some(entry)) = (is_trusted, kernel.entry) else { return Ok(false) };
        memo::check(
            memo::Subject { entry, allowed_rules: selection.allowed.rule_bits() },
            &kernel.gaps,
            || entry.image(driver, site.callee.function),
            |inputs, filters| inputs.read(site, route, shape.unit, &shape.dispatch, filters),
        )
    }

    /// If a strict launch lacks `shared`, adds the size that it needs to that violation. A dry run tells the size, in a
    /// release build too.
    pub(super) fn size_missing_shared(&self, violations: &mut [Violation]) {
        let request = Request { checks: self.site.request.checks.strict(false), ..self.site.request };
        let site = &Site { request, dry_run: self.site.dry_run.in_any_profile(), ..*self.site };
        size_missing_shared(violations, || {
            match *Attempt::new(self.driver, site, self.kernel, self.location).ok()?.check(false).err()? {
                Failure::Illegal(found) => found.first().copied(),
                _ => None,
            }
        });
    }
}
