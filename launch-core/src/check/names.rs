//! Reads the names of checks and rules, for `checks`, `allow` and `LAUNCH_CHECKS`.

use core::fmt;

use super::rule::Rule;
use super::selection::Environment;
use crate::model::checks::{Allowed, Checks, NAMED};

const ALL: &str = "all";
const WARN: &str = "warn";

/// A word that does not belong in a list of checks. It displays as a sentence and a `help:` line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WrongName<'a> {
    name: &'a str,
    list: List,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum List {
    Checks,
    Allow,
    Variable,
}

/// The checks that `name` asks for: one, or all.
pub fn checks_named(name: &str) -> Result<Checks, WrongName<'_>> {
    let found = NAMED.into_iter().chain([(ALL, Checks::ALL)]).find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|(_, checks)| checks).ok_or(WrongName { name, list: List::Checks })
}

/// What `name` allows: a check, or a rule of one.
pub fn allowed_named(name: &str) -> Result<Allowed, WrongName<'_>> {
    let rule = rule_named(name).filter(|rule| !rule.checks().is_empty());
    let allowed = checks_named(name).ok().map(Allowed::from).or(rule.map(Allowed::from));
    allowed.ok_or(WrongName { name, list: List::Allow })
}

fn rule_named(name: &str) -> Option<Rule> {
    Rule::ALL.iter().copied().find(|rule| rule.name().eq_ignore_ascii_case(name))
}

/// The names in the value of a variable or a flag, which are separated by commas or spaces.
pub fn names_in(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c == ',' || c.is_whitespace()).filter(|name| !name.is_empty())
}

impl Environment {
    /// Reads the value of `LAUNCH_CHECKS`.
    pub fn of_list(list: &str) -> Result<Self, WrongName<'_>> {
        let mut environment = Self::UNSET;
        for name in names_in(list) {
            match checks_named(name) {
                Ok(checks) => environment.checks |= checks,
                Err(_) if name.eq_ignore_ascii_case(WARN) => environment.warns = true,
                Err(_) => return Err(WrongName { name, list: List::Variable }),
            }
        }
        Ok(environment)
    }
}

impl List {
    /// Each name that the list takes.
    fn names(self) -> impl Iterator<Item = &'static str> {
        let rules = Rule::ALL.iter().filter(move |rule| self == Self::Allow && !rule.checks().is_empty());
        let checks = NAMED.into_iter().map(|(name, _)| name).chain([ALL]);
        checks.chain((self == Self::Variable).then_some(WARN)).chain(rules.map(|rule| rule.name()))
    }
}

impl fmt::Display for WrongName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, list } = *self;
        if let Some(rule) = rule_named(name) {
            return match rule.checks().iter().next() {
                Some(check) => write!(f, "`{name}` is a rule, not a check\nhelp: ask for `{check}`, which has it"),
                None => write!(
                    f,
                    "`{name}` is always checked, and cannot be allowed or asked for\n\
                     help: remove it; the error for a launch that breaks it offers a legal one"
                ),
            };
        } else if name.eq_ignore_ascii_case(WARN) {
            return write!(
                f,
                "`{WARN}` is only for a program as it runs\nhelp: remove it here, and run the program with `LAUNCH_CHECKS={WARN}`"
            );
        }
        write!(f, "no check {}is called `{name}`\nhelp: ", if list == List::Allow { "or rule " } else { "" })?;
        let nearest = list.names().map(|known| (edits(name, known), known)).min();
        match nearest.filter(|&(edits, known)| edits <= known.len().div_ceil(2)) {
            Some((_, known)) => write!(f, "did you mean `{known}`?"),
            None => (list.names().enumerate())
                .try_for_each(|(at, known)| write!(f, "{}`{known}`", if at == 0 { "the names are " } else { ", " })),
        }
    }
}

impl core::error::Error for WrongName<'_> {}

/// No name of a check or a rule has more bytes.
const LONGEST_NAME: usize = 40;

/// The Levenshtein distance between the two, whatever their case.
fn edits(typed: &str, known: &str) -> usize {
    let mut row: [usize; LONGEST_NAME + 1] = core::array::from_fn(|at| at);
    for ours in typed.bytes() {
        let mut diagonal = row[0];
        row[0] += 1;
        for (at, theirs) in known.bytes().enumerate() {
            let replaced = diagonal + usize::from(!ours.eq_ignore_ascii_case(&theirs));
            diagonal = row[at + 1];
            row[at + 1] = replaced.min(diagonal + 1).min(row[at] + 1);
        }
    }
    row[known.len()]
}
