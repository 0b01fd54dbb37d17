//! A broken rule, as data.

use core::fmt;

use crate::check::access::{BadAccess, Origin, Witness};
use crate::check::arguments::{ArgumentCheck, ArgumentFinding, Mismatch, item_findings};
use crate::check::case::Case;
use crate::check::rule::{Finding, Rule};
use crate::check::safe::UnsafePart;
use crate::check::threads::Hazard;
use crate::gpu::owner::Owner;
use crate::model::argument::{Argument, ArgumentIndex};
use crate::model::checks::Allowed;
use crate::model::key::{Key, Place};
use crate::model::request::Choice;
use crate::model::signature::Role;
use crate::size::number::Number;
use crate::size::shape::{Axis, Dim3};
use crate::wording;
use crate::wording::access::AccessContext;
use crate::wording::text::Text;
use crate::wording::threads::HazardContext;

/// What a violation's message needs, beyond its `Finding`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Evidence {
    Shape(Case),
    Argument(Mismatch),
    Access(BadAccess, AccessContext),
    Hazard(Hazard, HazardContext),
    /// The key to write in place of a launch attribute.
    Attribute(Key),
    /// The bytes of dynamic shared memory that a launch with no `shared` needs.
    NeededShared(u128),
    Unsafe(UnsafePart),
    None,
}

/// One reason why a launch is illegal.
///
/// It displays as the compiler prints it: the value, the limit and whose it is, then `help:` lines
/// with a fix. The words may improve between releases; the data keeps its meaning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Violation {
    pub(crate) finding: Finding,
    pub(crate) evidence: Evidence,
}

impl Violation {
    /// The rule that is broken.
    #[must_use]
    pub const fn rule(&self) -> Rule {
        self.finding.rule
    }

    /// The axis, for a rule that checks each alone.
    #[must_use]
    pub const fn axis(&self) -> Option<Axis> {
        self.finding.axis
    }

    /// The argument's position from 0, for a rule that checks each alone. Messages count from 1.
    #[must_use]
    pub const fn argument(&self) -> Option<usize> {
        match (&self.evidence, self.witness()) {
            (Evidence::Argument(mismatch), _) => Some(mismatch.index.argument),
            (Evidence::Unsafe(part), _) => part.argument(),
            (_, Some(witness)) => witness.argument,
            _ => None,
        }
    }

    /// The thread that makes the bad access, for a rule of the dry run, of `threads` or of a guard.
    #[must_use]
    pub const fn witness(&self) -> Option<Witness> {
        match &self.evidence {
            Evidence::Access(access, _) => Some(access.witness()),
            Evidence::Hazard(hazard, _) => hazard.witness(),
            _ => None,
        }
    }

    /// The number that is wrong.
    #[must_use]
    pub const fn value(&self) -> Number {
        self.finding.value
    }

    /// The limit that the value was compared with.
    #[must_use]
    pub const fn limit(&self) -> u64 {
        self.finding.limit
    }

    /// Whose limit it is: a target's, the device's, the kernel's or the launch's.
    #[must_use]
    pub const fn owner(&self) -> Owner {
        self.finding.owner
    }
}

/// The violation for a bad access that the dry run found.
pub const fn access_violation(access: &BadAccess, context: &AccessContext) -> Violation {
    let start = access.offset as i128;
    let (value, limit) = match access.rule {
        Rule::Misaligned => (wording::access::remainder(access) as i128, access.aligned as u64),
        Rule::StrayAddress => (access.offset as u64 as i128, 0),
        Rule::WrittenBorrow => (size_of::<u64>() as i128, size_of::<u64>() as u64),
        _ if start < 0 => (start, access.memory.bytes),
        _ => (start + access.size as i128, access.memory.bytes),
    };
    let (key, owner) = match (access.rule, access.memory.origin) {
        (Rule::Misaligned, Origin::DynamicShared) | (_, Origin::StaticShared) => (Key::Block, Owner::Kernel),
        (_, Origin::DynamicShared) => (Key::Shared, Owner::Launch),
        (Rule::Misaligned, _) | (_, Origin::Variable | Origin::Stack) => (Key::Args, Owner::Kernel),
        _ => (Key::Args, Owner::Launch),
    };
    let finding = Finding { rule: access.rule, key, axis: None, value: Number::from_i128(value), limit, owner };
    Violation { finding, evidence: Evidence::Access(*access, *context) }
}

/// The `violation` of a dry run with `block = auto`, with a help that names a `block` which passes.
pub const fn with_passing_block(mut violation: Violation, block: Dim3) -> Violation {
    if let Evidence::Access(_, context) = &mut violation.evidence {
        context.passing_block = Some(block);
    }
    violation
}

/// The violation for what the check `threads` found.
pub const fn hazard_violation(hazard: &Hazard, context: &HazardContext) -> Violation {
    Violation { finding: hazard.finding(context.shape.grid), evidence: Evidence::Hazard(*hazard, *context) }
}

/// If one of `violations` is a missing `shared`, adds the size that the launch needs to its message.
///
/// `dry_run` is called only then. It gives what a dry run of the same launch finds, with the strict checks off.
pub fn size_missing_shared(violations: &mut [Violation], dry_run: impl FnOnce() -> Option<Violation>) {
    if let Some(missing) = violations.iter_mut().find(|violation| violation.rule() == Rule::MissingShared)
        && let Some(found) = dry_run()
        && (found.rule(), found.finding.key) == (Rule::SharedOverrun, Key::Shared)
        && found.witness().is_some_and(|witness| witness.offset >= 0)
    {
        missing.evidence = Evidence::NeededShared(found.value().magnitude());
    }
}

/// The violation for passing the launch attribute `id` in `attributes`, if it has a key of its own. Such attributes
/// change what is legal, so the checks must see them as keys.
pub const fn attribute_violation(id: u32) -> Option<Violation> {
    let Some(key) = Key::of_attribute(id) else { return None };
    let finding = Finding::new(Rule::AttributeHasKey, Key::Attributes, id as u128, 0, Owner::Launch);
    Some(Violation { finding, evidence: Evidence::Attribute(key) })
}

/// `violation`, with the advice that suits a launch which `is_safe`.
pub const fn for_safety(mut violation: Violation, is_safe: bool) -> Violation {
    if let Evidence::Argument(mismatch) = &mut violation.evidence {
        mismatch.is_safe = is_safe;
    }
    violation
}

/// Whether `violation` is of an integer that is wider than its parameter, such as a `u64` for an `int`. The driver copies
/// its low bytes, so the launch works while the value is small. Under `warn` this is printed and not returned.
pub const fn is_wider_integer(violation: &Violation) -> bool {
    matches!(&violation.evidence, Evidence::Argument(mismatch) if mismatch.is_wider_integer())
}

/// The `help:` line with the `allow` that lifts a `violation` of the strict checks, if its message has none. That is so
/// for an integer in place of a declared float, since a typed kernel has that rule whatever is allowed.
pub const fn lifting_help(violation: &Violation) -> Text {
    let mut text = Text::new();
    if let (Rule::ArgumentType, Evidence::Argument(mismatch)) = (violation.rule(), &violation.evidence)
        && mismatch.is_shown_by_declaration()
    {
        wording::strict::offer_exemption(&mut text, Rule::ArgumentType);
    }
    text
}

/// The message of `violation`.
pub const fn message(violation: &Violation) -> Text {
    let mut text = Text::new();
    match &violation.evidence {
        Evidence::Shape(case) => wording::shape(&mut text, &violation.finding, case),
        Evidence::Argument(mismatch) => wording::arguments::mismatch(&mut text, violation.rule(), mismatch),
        Evidence::Access(access, context) => wording::access::describe(&mut text, access, context),
        Evidence::Hazard(hazard, context) => wording::threads::describe(&mut text, hazard, context),
        Evidence::Attribute(key) => wording::attribute(&mut text, &violation.finding, *key),
        Evidence::NeededShared(bytes) => wording::strict::missing_shared(&mut text, Some(*bytes)),
        Evidence::Unsafe(part) => wording::safe::describe(&mut text, *part),
        Evidence::None => wording::arguments::totals(&mut text, &violation.finding),
    }
    text
}

/// The part of the macro call to underline. The key may be missing from the call, as `shared` is for `missing_shared`.
pub const fn place(violation: &Violation) -> Place {
    let Finding { key, axis, .. } = violation.finding;
    let key = match (key, &violation.evidence) {
        (Key::Grid, Evidence::Shape(case)) if matches!(case.request.grid, Choice::Omitted) => Key::Elements,
        (Key::Block, Evidence::Shape(case))
            if matches!((violation.rule(), case.request.block), (Rule::UnusedAxis, Choice::Auto)) =>
        {
            Key::Elements
        }
        _ => key,
    };
    let item = match axis {
        Some(axis) => Some(axis as usize),
        None => violation.argument(),
    };
    Place { key, item }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(message(self).as_str())
    }
}

impl fmt::Debug for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Violation")
            .field("rule", &self.rule())
            .field("axis", &self.axis())
            .field("argument", &self.argument())
            .field("value", &format_args!("{}", self.value()))
            .field("limit", &self.limit())
            .field("owner", &self.owner())
            .field("witness", &self.witness())
            .finish()
    }
}

impl core::error::Error for Violation {}

impl UnsafePart {
    /// The violation for having it in a safe launch.
    pub const fn violation(self) -> Violation {
        Violation { finding: self.finding(), evidence: Evidence::Unsafe(self) }
    }
}

impl Case {
    /// One violation for each independent mistake.
    pub const fn violations(&self) -> Violations<'_> {
        Violations { case: self, next: 0 }
    }
}

/// The violations of a [`Case`].
#[derive(Debug)]
pub struct Violations<'a> {
    case: &'a Case,
    next: usize,
}

impl Violations<'_> {
    /// [`Iterator::next`], for const evaluation.
    pub const fn pop(&mut self) -> Option<Violation> {
        let Some(finding) = self.case.finding(self.next) else { return None };
        self.next += 1;
        Some(Violation { finding, evidence: Evidence::Shape(*self.case) })
    }
}

impl Iterator for Violations<'_> {
    type Item = Violation;

    fn next(&mut self) -> Option<Violation> {
        self.pop()
    }
}

impl ArgumentCheck<'_> {
    /// [`Iterator::next`], for const evaluation.
    pub const fn pop(&mut self) -> Option<Violation> {
        match self.next_finding() {
            Some(found) => Some(found.violation()),
            None => None,
        }
    }
}

impl ArgumentFinding {
    const fn violation(self) -> Violation {
        let evidence = match self.mismatch {
            Some(mismatch) => Evidence::Argument(mismatch),
            None => Evidence::None,
        };
        Violation { finding: self.finding, evidence }
    }
}

/// The violations of the strict checks by the item of a tuple at `index`, where the kernel reads a field with this `role`.
pub fn item_violations(
    index: ArgumentIndex,
    given: Argument,
    role: Role,
    allowed: Allowed,
) -> impl Iterator<Item = Violation> {
    item_findings(index, given, role, allowed).map(ArgumentFinding::violation)
}

impl Iterator for ArgumentCheck<'_> {
    type Item = Violation;

    fn next(&mut self) -> Option<Violation> {
        self.pop()
    }
}
