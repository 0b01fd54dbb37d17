//! The checks that follow threads through a kernel of a known image. The dry run refuses a launch in which one
//! certainly makes a bad access, and `threads` compares them.

mod inputs;
mod memo;
pub(super) mod threads;
mod verdicts;

use launch_core::__private::{Request, size_missing_shared};
use launch_core::{Checks, Violation};

use self::memo::Subject;
use super::Attempt;
use super::route::Route;
use super::site::Site;
use crate::error::failure::{Failure, Outcome};
use crate::kernel::passed::LegalShape;

impl Attempt<'_> {
    /// Makes the dry run of a launch that has passed all other checks, and tells whether it could. This changes nothing.
    pub(super) fn dry_run(&self, route: Route<'_>, shape: &LegalShape) -> Outcome<bool> {
        let Self { driver, site, kernel, .. } = *self;
        let Some(subject) = self.subject(Checks::DRY_RUN) else { return Ok(false) };
        let mut outcome = memo::check(
            subject,
            &kernel.gaps,
            || subject.entry.image(driver, site.callee.function),
            |inputs, filters| inputs.read(site, route, shape.unit, &shape.dispatch, filters),
        );
        if let Err(failure) = &mut outcome
            && let Failure::Illegal(violations) = &mut **failure
        {
            self.offer_block_for_auto(route, shape, violations);
        }
        outcome
    }

    /// The kernel that `check` is to follow, if it has one.
    #[inline]
    fn subject(&self, check: Checks) -> Option<Subject> {
        // `__CUDA_ARCH__` may give a cubin other accesses than the PTX of another target has.
        let is_trusted = !self.kernel.has_other_ptx || self.selection.asked_in_code.contains(check);
        let entry = self.kernel.entry.filter(|_| is_trusted)?;
        Some(Subject { entry, allowed_rules: self.selection.allowed.rule_bits() })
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
