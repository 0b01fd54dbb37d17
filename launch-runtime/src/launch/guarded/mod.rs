//! Launches the guarded copy of a kernel in its place, and waits for it if the site says so.

mod choose;
pub(super) mod safe;

use std::rc::Rc;
use std::sync::Arc;

use cudarc::driver::result;
use launch_core::Checks;
use launch_guard::{LaunchId, Mode, TableValues};
use smallvec::SmallVec;

use self::choose::Extents;
use super::Attempt;
use super::check::Checked;
use super::launched::Launched;
use super::submit::Submission;
use crate::error::failure::{Failure, Outcome};
use crate::guard::kernel::GuardedKernel;
use crate::guard::watch::{TRAP_SLOT, Watch};
use crate::kernel::guards::SiteGuard;

/// A guarded kernel that is ready for one launch.
pub(super) struct Guard {
    site: Rc<SiteGuard>,
    kernel: Arc<GuardedKernel>,
    extents: Extents,
}

impl Attempt<'_> {
    /// Fails if a guarded kernel has trapped in this kernel's context. The driver may not have noticed yet.
    #[inline]
    pub(super) fn check_context(&self) -> Outcome {
        let context = &self.kernel.context;
        match Watch::find(context.handle, context.device).and_then(|watch| watch.trap(self.driver)) {
            Some(stopped) => Err(Failure::Stopped(stopped).into()),
            None => Ok(()),
        }
    }

    /// The guard for a launch that is `checked`. `None` if the kernel cannot be guarded, and the launch may go without.
    pub(super) fn guard(&self, checked: &Checked<'_>) -> Outcome<Option<Guard>> {
        let mode = if self.site.callee.is_safe { Mode::Safe } else { Mode::Checked };
        match self.choose_guard(mode, checked) {
            Ok(guard) => Ok(Some(guard)),
            Err(failure) => match (*failure, mode) {
                (Failure::NotGuardable(reason), Mode::Checked) => {
                    self.kernel.guards.borrow_mut().obstacle = Some(reason);
                    Ok(None)
                }
                (failure, _) => Err(failure.into()),
            },
        }
    }

    /// # Safety
    ///
    /// As for `launch!`, unless the launch is a safe one.
    pub(super) unsafe fn run_guarded(&self, checked: &Checked<'_>, guard: &Guard) -> Outcome<Launched> {
        let (Self { driver, site, .. }, Guard { kernel, extents, .. }, ticket) = (*self, guard, guard.site.ticket()?);
        let (route, watch, ran) = (checked.route, ticket.watch, checked.ran | Checks::GUARD);
        let waits = site.sync && !route.stream.is_some_and(|stream| driver.is_capturing(stream));
        let lease = (waits && !kernel.guarded.always_traps).then(|| watch.records.lease());
        let (slot, id) = match &lease {
            Some(lease) => (lease.slot, LaunchId::leaving(watch.next_serial(), lease.slot)),
            None => (TRAP_SLOT, LaunchId::trapping(watch.next_serial())),
        };
        let (record, is_cooperative) = (ticket.record(slot), site.request.cooperative);
        let values = TableValues { record, id, tag: ticket.tag, is_cooperative, bytes_of: |at: usize| extents[at] };
        let words = kernel.guarded.table.words(&values);
        let mut table = SmallVec::<[u64; 32]>::from_elem(0, words.len());
        table.iter_mut().zip(words).for_each(|(place, word)| *place = word);

        let crossing = if site.callee.is_safe { Some(self.enter_safely(route)?) } else { None };
        self.tell_what_ran(ran);
        let (function, args, extras) = (&kernel.function, site.args, site.extras());
        let submission = Submission { driver, function, args, guard_table: Some(&table), extras, checked };
        // SAFETY: by the caller's promise, or else by the argument of `docs/safety.md`.
        let submitted = unsafe { submission.submit() };
        // A submission can fail after the kernel has been launched, so the rest happens in any case.
        let ended = match (waits, crossing) {
            // SAFETY: the stream is borrowed. The submission has made its context current, or has launched nothing.
            (true, _) => unsafe { result::stream::synchronize(route.handle()) },
            (false, Some(crossing)) => crossing.leave(),
            (false, None) => Ok(()),
        };
        if waits && let Some(record) = watch.records.read(slot) {
            return Err(Failure::Stopped(watch.describe(&record, lease.is_none())?).into());
        }
        submitted?;
        ended?;
        Ok(Launched::of(&checked.shape.dispatch, ran))
    }
}

/// `failure`, or the trap of a guarded kernel if that is why the driver has failed in the current context.
#[cold]
pub(super) fn explained(failure: Failure) -> Failure {
    let trap = || Watch::of_current_context()?.trap(crate::driver::entry_points::Driver::get()?);
    match failure {
        Failure::Driver(_) | Failure::Refused { .. } | Failure::OptIn(_) => trap().map_or(failure, Failure::Stopped),
        other => other,
    }
}
