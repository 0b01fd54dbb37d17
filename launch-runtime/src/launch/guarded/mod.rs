//! Launches the guarded copy of a kernel in its place, and waits for it if the site says so.

mod choose;
pub(super) mod safe;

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
use crate::args::erased::Arg;
use crate::args::structs::parameters;
use crate::error::failure::{Failure, Outcome};
use crate::guard::kernel::GuardedKernel;
use crate::guard::watch::{TRAP_SLOT, Ticket, Watch};

/// A guarded kernel that is ready for one launch.
pub(super) struct Guard {
    ticket: Ticket,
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
        match self.choose_guard(mode, checked).map_err(|failure| *failure) {
            Ok(guard) => Ok(Some(guard)),
            Err(Failure::NotGuardable(reason)) if mode == Mode::Checked => {
                self.kernel.guards.borrow_mut().obstacle = Some(reason);
                Ok(None)
            }
            Err(failure) => Err(failure.into()),
        }
    }

    /// # Safety
    ///
    /// As for `launch!`, unless the launch is a safe one.
    pub(super) unsafe fn run_guarded(&self, checked: &Checked<'_>, guard: &Guard) -> Outcome<Launched> {
        let (Self { driver, site, .. }, Guard { ticket, kernel, extents }) = (*self, guard);
        let (route, watch, ran) = (checked.route, ticket.watch, checked.ran | Checks::GUARD);
        let waits = site.sync && !route.stream.is_some_and(|stream| driver.is_capturing(stream));
        let lease = (waits && !kernel.guarded.always_traps).then(|| watch.records.lease());
        let (slot, id) = match &lease {
            Some(lease) => (lease.slot, LaunchId::leaving(watch.next_serial(), lease.slot)),
            None => (TRAP_SLOT, LaunchId::trapping(watch.next_serial())),
        };
        let (record, is_cooperative) = (ticket.record(slot), site.request.cooperative);
        let values = TableValues { record, id, tag: ticket.tag, is_cooperative, bytes_of: |at: usize| extents[at] };
        let table: SmallVec<[u64; 32]> = kernel.guarded.table.words(&values).collect();
        let mut args = SmallVec::<[Arg; 16]>::from_slice(site.args);
        args.insert(parameters(site.args).len(), Arg::of_words(&table));

        let crossing = if site.callee.is_safe { Some(self.enter_safely(route)?) } else { None };
        self.tell_what_ran(ran);
        let submission = Submission { driver, function: &kernel.function, args: &args, extras: site.extras(), checked };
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
