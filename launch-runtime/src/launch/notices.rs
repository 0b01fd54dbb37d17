//! What a launch prints: the checks that cannot run, and under `warn` its findings and what was checked.

use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

use launch_core::__private::{Obstacle, lifting_help};
use launch_core::{Checks, Rule, Violation};
use launch_dry_run::Gap;

use super::{Attempt, kernel_name};
use crate::error::OtherPtx;
use crate::kernel::registry::KnownKernel;
use crate::stderr::{KernelKey, Topic, is_new, print};

impl Attempt<'_> {
    /// Prints one line if a check that was asked for is not among those that `ran`. Under `warn`, a kernel's first launch
    /// always has such a line.
    #[inline]
    pub(super) fn tell_what_ran(&self, ran: Checks) {
        let missed = self.selection.asked.difference(ran);
        let is_told = match self.kernel.told.get() {
            Some(told) => told.contains(missed),
            None => missed.is_empty() && !self.selection.warns,
        };
        if !is_told {
            self.print_what_ran(ran, missed);
        }
    }

    #[cold]
    fn print_what_ran(&self, ran: Checks, missed: Checks) {
        // Two threads that both launch a kernel for the first time would otherwise each print a part of its line.
        static PRINTING: Mutex<()> = Mutex::new(());
        let _one_at_a_time = PRINTING.lock().unwrap_or_else(PoisonError::into_inner);
        self.kernel.told.set(Some(self.kernel.told.get().unwrap_or_default() | missed));
        let (known, mut parts) = (KnownKernel::of(self.driver, self.site.callee.function), Vec::new());
        let kernel = self.key(known.as_ref());
        if self.selection.warns && is_new(Topic::Summary(kernel.clone())) {
            parts.push(summary(ran, &self.kernel.gaps.borrow()) + &self.guard_gaps());
        }
        // Checks that have the same obstacle share a sentence.
        let mut obstacles = Vec::<(Checks, String)>::new();
        for check in missed.iter().filter(|&check| is_new(Topic::CannotRun(kernel.clone(), check))) {
            let why = self.guard_obstacle(check, known.as_ref()).unwrap_or_else(|| obstacle(known.as_ref()));
            match obstacles.iter_mut().find(|(_, other)| *other == why) {
                Some((checks, _)) => *checks |= check,
                None => obstacles.push((check, why)),
            }
        }
        parts.extend(obstacles.iter().map(|(checks, why)| format!("cannot run {checks}: {why}")));
        if !parts.is_empty() {
            let level = if obstacles.is_empty() { "note" } else { "warning" };
            print(format_args!("{level}: {kernel}: {}", parts.join(". ")));
        }
    }

    /// Prints `findings` that refuse no launch under `warn`, unless this site has printed their rule for this kernel.
    #[cold]
    pub(super) fn warn(&self, findings: &[Violation]) {
        for rule in findings.iter().map(Violation::rule) {
            self.warn_of(rule, || findings.iter().copied().filter(|found| found.rule() == rule).collect());
        }
    }

    /// The same for one `rule`, whose `findings` are worked out only if they are printed.
    pub(super) fn warn_of(&self, rule: Rule, findings: impl FnOnce() -> Vec<Violation>) {
        let known = KnownKernel::of(self.driver, self.site.callee.function);
        let (kernel, location) = (self.key(known.as_ref()), self.location);
        if is_new(Topic::Finding(kernel.clone(), location, rule)) {
            let each =
                Vec::from_iter(findings().iter().map(|found| format!("{found}{}", lifting_help(found).as_str())));
            print(format_args!("warning: {kernel} at {location}: {}", each.join("\nalso: ")));
        }
    }

    /// What the guard does not check, as the end of a kernel's line.
    fn guard_gaps(&self) -> String {
        #[cfg(feature = "guard")]
        if let gaps @ [_, ..] = &self.kernel.guards.borrow().gaps[..] {
            return format!(
                "; the guard leaves out {}",
                Vec::from_iter(gaps.iter().map(ToString::to_string)).join(", ")
            );
        }
        String::new()
    }

    /// Why `check` did not run, if it is the guard and other checks would not have the same obstacle.
    #[cfg(feature = "guard")]
    fn guard_obstacle(&self, check: Checks, known: Option<&KnownKernel>) -> Option<String> {
        let (known, guards) = (known.filter(|_| check == Checks::GUARD)?, self.kernel.guards.borrow());
        let is_trusted = !self.kernel.has_other_ptx || self.selection.asked_in_code.contains(check);
        known.image.decode(known.position)?.ok().filter(|_| is_trusted)?;
        Some(Obstacle::NotGuardable(guards.obstacle.as_ref()?).to_string())
    }

    #[cfg(not(feature = "guard"))]
    fn guard_obstacle(&self, check: Checks, _: Option<&KnownKernel>) -> Option<String> {
        (check == Checks::GUARD).then(|| Obstacle::NoGuardFeature.to_string())
    }

    fn key(&self, known: Option<&KnownKernel>) -> KernelKey {
        let function = self.site.callee.function;
        match kernel_name(self.driver, function, known) {
            Some(name) => KernelKey::Named { name, image: known.map(|known| known.image.hash()) },
            None => KernelKey::Unnamed { address: function.cu_function().addr() },
        }
    }
}

/// What was checked, and the `gaps` of the dry run and of `threads` in few words.
fn summary(ran: Checks, gaps: &[Gap]) -> String {
    let mut line = String::from("checked shape, arguments");
    ran.iter().for_each(|check| _ = write!(line, ", {check}"));
    for (at, gap) in gaps.iter().enumerate() {
        line += if at == 0 { "; could not follow " } else { ", " };
        match gap {
            Gap::Address => line += "some addresses",
            Gap::Branch => line += "some branches",
            Gap::Budget => line += "all threads within its budget",
            other => _ = write!(line, "{other}"),
        }
    }
    line
}

/// Why a check did not run on a kernel, which is `known` unless it is a plain function.
fn obstacle(known: Option<&KnownKernel>) -> String {
    let Some(KnownKernel { image, position, .. }) = known else { return Obstacle::PlainFunction.to_string() };
    match (image.decode(*position), image.other_ptx()) {
        (None, _) => Obstacle::NoPtx.to_string(),
        (Some(Err(error)), _) => Obstacle::Undecodable(&error.to_string()).to_string(),
        (_, Some(OtherPtx { ptx, cubin })) => Obstacle::OtherPtx { ptx, cubin }.to_string(),
        (_, None) => Obstacle::HugeGrid.to_string(),
    }
}
