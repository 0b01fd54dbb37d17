//! Decides which checks a launch has, and what becomes of their findings. The compiler, the launch and the command all
//! ask here.

use super::access::Memory;
use super::rule::Rule;
use crate::model::checks::{Allowed, Asked, Checks};

/// What the variables of the environment say. The compiler and the command do not read them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Environment {
    /// The checks in `LAUNCH_CHECKS`.
    pub checks: Checks,
    /// Whether `LAUNCH_CHECKS` has `warn`.
    pub warns: bool,
    /// `LAUNCH_DRY_RUN`.
    pub dry_run: Option<bool>,
}

impl Environment {
    /// Neither variable is set.
    pub const UNSET: Self = Self { checks: Checks::NONE, warns: false, dry_run: None };
}

/// The checks of one launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Selection {
    /// The checks to run.
    pub due: Checks,
    /// Those of `due` that are not merely on by default. If one cannot run, the user is told.
    pub asked: Checks,
    /// Those of `asked` that the program's own code asks for.
    pub asked_in_code: Checks,
    /// Those of `due` whose findings are printed, and refuse no launch.
    pub warned: Checks,
    /// Whether the process is under `warn`.
    pub warns: bool,
    /// The rules that are allowed, and every check that is not due.
    pub allowed: Allowed,
}

/// A finding of these is a bad access, which no launch should go on to make. So `warn` leaves it an error.
const OF_BAD_ACCESSES: Checks = Checks::DRY_RUN.union(Checks::GUARD);

impl Selection {
    /// No check but those of the shape and the arguments.
    pub const NONE: Self = Self::of(Asked::NONE, Asked::NONE, Environment::UNSET, Checks::NONE);

    /// Combines what the keys of a `launch`, its `module` and the `environment` say with the checks that are on
    /// `by_default`. Requests add up, and `allow` wins over each.
    #[inline]
    pub const fn of(launch: Asked, module: Asked, environment: Environment, by_default: Checks) -> Self {
        // This is arithmetic on bits, since a debug build would pay for each call at each launch.
        let (switched_on, switched_off) = match environment.dry_run {
            Some(true) => (Checks::DRY_RUN.0, 0),
            Some(false) => (0, Checks::DRY_RUN.0 & !launch.checks.0),
            None => (0, 0),
        };
        let on = !(launch.allowed.checks.0 | module.allowed.checks.0 | switched_off);
        let asked_in_code = (launch.checks.0 | module.checks.0) & on;
        let asked = asked_in_code | (environment.checks.0 | switched_on) & on;
        let due = asked | by_default.0 & on;
        let enforced = launch.enforced.0 | module.enforced.0 | OF_BAD_ACCESSES.0;
        let rules = launch.allowed.rules | module.allowed.rules;
        Self {
            due: Checks(due),
            asked: Checks(asked),
            asked_in_code: Checks(asked_in_code),
            warned: Checks(if environment.warns { due & !enforced } else { 0 }),
            warns: environment.warns,
            allowed: Allowed { checks: Checks(Checks::ALL.0 & !due), rules },
        }
    }

    /// With the guard, whatever was allowed. A safe launch rests on it.
    #[inline]
    pub const fn guarded(self) -> Self {
        let guard = Checks::GUARD;
        Self {
            due: self.due.union(guard),
            asked: self.asked.union(guard),
            asked_in_code: self.asked_in_code.union(guard),
            allowed: Allowed { checks: self.allowed.checks.difference(guard), ..self.allowed },
            ..self
        }
    }

    /// Whether a finding of `check` refuses the launch.
    #[inline(always)]
    pub const fn enforces(&self, check: Checks) -> bool {
        self.due.0 & !self.warned.0 & check.0 != 0
    }

    /// The outcome, as the field `checks` of a `Request`.
    #[inline]
    pub const fn for_request(&self) -> Asked {
        Asked { checks: self.due, enforced: Checks::NONE, allowed: self.allowed }
    }
}

const _: () = assert!(Rule::ALL.len() <= u64::BITS as usize, "`Allowed` has a bit for each rule");

impl Allowed {
    /// Whether `check` leaves out `rule`. A rule that is left out is not applied at all, so it hides no other finding.
    #[inline]
    pub const fn lifts(self, check: Checks, rule: Rule) -> bool {
        self.checks.0 & check.0 != 0 || self.rules & 1 << rule as u32 != 0
    }

    /// The rules that it names although no check has them, so that they cannot be lifted.
    pub fn unliftable(self) -> impl Iterator<Item = Rule> {
        Rule::ALL.iter().copied().filter(move |&rule| self.lifts(Checks::NONE, rule) && rule.checks().is_empty())
    }

    /// [`Memory::broken_rule`], for an access that breaks `first`, among the rules of the dry run that are not lifted.
    pub const fn rule_of_access(
        self,
        first: Rule,
        memory: &Memory,
        offset: i64,
        size: u32,
        aligned: u32,
    ) -> Option<Rule> {
        if !self.lifts(Checks::DRY_RUN, first) {
            return Some(first);
        }
        // An access that may go outside its memory can still be misaligned.
        match (Memory { bytes: u64::MAX, ..*memory }).broken_rule(offset as u32 as i64, size, aligned) {
            Some(rule) if !self.lifts(Checks::DRY_RUN, rule) => Some(rule),
            _ => None,
        }
    }
}

impl From<Rule> for Allowed {
    fn from(rule: Rule) -> Self {
        Self { checks: Checks::NONE, rules: 1 << rule as u32 }
    }
}
