//! Under `warn`: finds what is printed and refuses no launch.

use launch_core::__private::{Asked, Environment, Selection, is_wider_integer};
use launch_core::{Checks, Violation};

use super::Attempt;

impl Attempt<'_> {
    /// Prints what the strict checks find. [`Self::check`] then goes without them, so that their findings hide no other.
    #[cold]
    pub(super) fn warn_of_strict_findings(&self) {
        if !self.selection.warned.contains(Checks::STRICT) {
            return;
        }
        let strict = Self { selection: Selection { warned: Checks::NONE, ..self.selection }, ..*self };
        let of_any_launch = self.argument_violations();
        // `argument_type` is also a rule of every launch of a typed kernel. Such a finding is left to `check`.
        let is_only_strict = |found: &Violation| {
            found.rule().checks().contains(Checks::STRICT) && !of_any_launch.iter().any(|other| is_same(found, other))
        };
        let case = strict.case(&self.kernel.gpu);
        self.warn(&Vec::from_iter(case.violations().chain(strict.argument_violations()).filter(is_only_strict)));
    }

    /// Takes each integer that is wider than its parameter out of `mistakes`, and prints it, unless its value does not fit.
    #[cold]
    pub(super) fn warn_of_wider_integers(&self, mistakes: &mut Vec<Violation>) {
        // The driver tells only the size of a parameter. The strict checks also know whether it is a float, so they are
        // consulted even if the launch does not have them.
        let selection = Selection::of(Asked::NONE.strict(true), Asked::NONE, Environment::UNSET, Checks::NONE);
        for detailed in (Self { selection, ..*self }).argument_violations() {
            mistakes.iter_mut().filter(|found| is_same(found, &detailed)).for_each(|found| *found = detailed);
        }
        let fits =
            |found: &Violation| found.argument().is_some_and(|at| self.site.args[at].fits_in(found.limit() as usize));
        self.warn(&Vec::from_iter(mistakes.extract_if(.., |found| is_wider_integer(found) && fits(found))));
    }
}

fn is_same(one: &Violation, other: &Violation) -> bool {
    (one.rule(), one.argument()) == (other.rule(), other.argument())
}
