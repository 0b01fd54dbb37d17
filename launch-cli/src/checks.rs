//! Which checks the flags ask for, and which of those ran.

use launch_core::__private::{Asked, Environment, Obstacle, Selection};
use launch_core::Checks;

use crate::analysis::Analysis;
use crate::dry_run::DryRun;
use crate::flags::Flags;
use crate::threads::Comparison;

/// The checks of the launch. `--args` brings the dry run by default.
pub(crate) fn select(flags: &Flags) -> Selection {
    let asked = if flags.strict { Asked::NONE.strict(true) } else { Asked::NONE };
    let asked = flags.checks.iter().fold(asked, |asked, &checks| asked.check(checks));
    let asked = flags.allow.iter().fold(asked, |asked, &allowed| asked.allow(allowed));
    let by_default = if flags.args.is_some() { Checks::DRY_RUN } else { Checks::NONE };
    Selection::of(asked, Asked::NONE, Environment::UNSET, by_default)
}

impl Analysis {
    /// The checks that ran on every build of the kernel.
    pub(crate) fn checks(&self) -> Checks {
        self.selection.due.iter().filter(|&check| self.has_run(check)).fold(Checks::NONE, Checks::union)
    }

    fn has_run(&self, check: Checks) -> bool {
        self.obstacle(check).is_none()
            && self.gpus.iter().any(|on| on.build.is_some())
            && (check != Checks::DRY_RUN || matches!(self.dry_run, Some(DryRun::Made(_))))
            && (check != Checks::THREADS || matches!(self.threads, Some(Comparison::Made { .. })))
    }

    /// A sentence for each check that was asked for and cannot run.
    pub(crate) fn unable_checks(&self) -> impl Iterator<Item = String> {
        self.selection.asked.iter().filter_map(|check| {
            let skipped = match (check, &self.dry_run, &self.threads) {
                (Checks::DRY_RUN, Some(DryRun::Skipped(why)), _)
                | (Checks::THREADS, _, Some(Comparison::Skipped(why))) => {
                    self.violations.is_empty().then(|| why.clone())
                }
                _ => None,
            };
            let why = self.obstacle(check).map(|obstacle| obstacle.to_string()).or(skipped)?;
            Some(format!("cannot run {check} on this kernel: {why}"))
        })
    }

    fn obstacle(&self, check: Checks) -> Option<Obstacle<'_>> {
        let of_build = self.gpus.iter().filter_map(|on| on.build.as_deref()).find_map(|build| match &build.ptx {
            Some(ptx) => ptx.decode_error.as_deref().map(Obstacle::Undecodable),
            None => Some(Obstacle::NoPtx),
        });
        match check {
            _ if of_build.is_some() => of_build,
            Checks::GUARD => Some(Obstacle::NoLaunch),
            Checks::DRY_RUN if self.dry_run.is_none() => Some(Obstacle::NoArguments),
            Checks::THREADS if self.threads.is_none() => Some(Obstacle::NoArguments),
            _ => None,
        }
    }
}
