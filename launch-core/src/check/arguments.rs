//! The rules of a launch's arguments.

use super::rule::{Finding, Rule};
use super::shape::at_most;
use super::strict;
use crate::gpu::owner::Owner;
use crate::model::argument::{Argument, ArgumentIndex, Kind, Parameter, Passing, Type};
use crate::model::bounds::Bounds;
use crate::model::checks::{Allowed, Checks};
use crate::model::key::Key;
use crate::model::signature::Role;

/// What is wrong with the arguments of a launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ArgumentFinding {
    pub(crate) finding: Finding,
    /// `None` if the finding is about the whole list, such as its length.
    pub(crate) mismatch: Option<Mismatch>,
}

/// An argument and the parameter that it does not fit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Mismatch {
    pub(crate) index: ArgumentIndex,
    pub(crate) given: Argument,
    pub(crate) parameter: Parameter,
    pub(crate) role: Role,
    /// For a `&` buffer that the kernel writes: the position of a `&mut` buffer that seems to belong in its place.
    pub(crate) swapped_with: Option<usize>,
    /// Whether the launch is a safe one, whose guard stops a write through `&` whatever is allowed.
    pub(crate) is_safe: bool,
}

/// Applies the rules to the arguments of a launch, one finding at a time.
#[derive(Clone, Debug)]
pub struct ArgumentCheck<'a> {
    given: &'a [Argument],
    parameters: Option<&'a [Parameter]>,
    bounds: Option<&'a Bounds>,
    /// What the kernel does with each parameter. It is empty unless the strict checks apply.
    roles: &'a [Role],
    allowed: Allowed,
    /// The next step. Argument `i` has two: `2 * i` checks its size and type, and `2 * i + 1` its borrow.
    next: usize,
}

impl<'a> ArgumentCheck<'a> {
    /// Checks `given` against the kernel's `parameters`, and their total bytes against `bounds`. Either check is
    /// skipped for `None`.
    pub const fn new(given: &'a [Argument], parameters: Option<&'a [Parameter]>, bounds: Option<&'a Bounds>) -> Self {
        Self { given, parameters, bounds, roles: &[], allowed: Allowed::NONE, next: 0 }
    }

    /// Adds the strict checks, which compare each argument with the role of its parameter, but for what is `allowed`.
    pub const fn strict(self, roles: &'a [Role], allowed: Allowed) -> Self {
        Self { roles, allowed, ..self }
    }

    /// Whether no rule is broken.
    pub const fn is_legal(mut self) -> bool {
        self.next_finding().is_none()
    }

    pub(crate) const fn next_finding(&mut self) -> Option<ArgumentFinding> {
        // With one argument missing, those after it would all be wrong too.
        if let Some(parameters) = self.parameters
            && parameters.len() != self.given.len()
        {
            self.parameters = None;
            let (given, taken) = (self.given.len() as u128, parameters.len() as u64);
            let finding = Finding::new(Rule::ArgumentCount, Key::Args, given, taken, Owner::Kernel);
            return Some(ArgumentFinding { finding, mismatch: None });
        }
        while let Some(parameters) = self.parameters
            && self.next < 2 * parameters.len()
        {
            let (index, is_of_borrow) = (self.next >> 1, self.next & 1 == 1);
            let (given, parameter) = (&self.given[index], &parameters[index]);
            let role = if index < self.roles.len() { self.roles[index] } else { Role::Unknown };
            self.next += if matches!(role, Role::Pointer(..)) || is_of_borrow { 1 } else { 2 };
            let rule = match is_of_borrow {
                true => unless_allowed(strict::written_borrow(given, role), self.allowed),
                false => broken_rule(given, parameter, role, self.allowed),
            };
            if let Some(rule) = rule {
                let swapped_with =
                    if is_of_borrow { strict::swapped_with(self.given, self.roles, index) } else { None };
                let index = ArgumentIndex::whole(index);
                let mismatch =
                    Mismatch { index, given: *given, parameter: *parameter, role, swapped_with, is_safe: false };
                return Some(ArgumentFinding { finding: mismatch.finding(rule), mismatch: Some(mismatch) });
            }
        }
        let Some(bounds) = self.bounds.take() else { return None };
        match at_most(Rule::ArgumentBytes, Key::Args, bytes(self.given), bounds.param_bytes) {
            Some(finding) => Some(ArgumentFinding { finding, mismatch: None }),
            None => None,
        }
    }
}

/// The strict findings for the item of a tuple at `index`, where the kernel reads a field that has this `role`.
pub(crate) fn item_findings(
    index: ArgumentIndex,
    given: Argument,
    role: Role,
    allowed: Allowed,
) -> impl Iterator<Item = ArgumentFinding> {
    // Only pointers are told apart among fields. An array may be one of raw addresses.
    let applies = matches!(role, Role::Pointer(..)) && given.passing != Passing::Value(Type::Array);
    let parameter = Parameter { size: size_of::<u64>() as u32, kind: Kind::Pointer, name: "" };
    let mismatch = Mismatch { index, given, parameter, role, swapped_with: None, is_safe: false };
    [strict::argument_type(&given, role), strict::written_borrow(&given, role)]
        .into_iter()
        .filter_map(move |rule| unless_allowed(rule, allowed).filter(|_| applies))
        .map(move |rule| ArgumentFinding { finding: mismatch.finding(rule), mismatch: Some(mismatch) })
}

#[inline(always)]
const fn broken_rule(given: &Argument, parameter: &Parameter, role: Role, allowed: Allowed) -> Option<Rule> {
    match role {
        _ if matches!(given.passing, Passing::Unknown) => None,
        _ if given.size != parameter.size as usize => Some(Rule::ArgumentSize),
        _ if kinds_differ(given, parameter) => Some(Rule::ArgumentType),
        Role::Unknown => None,
        role => unless_allowed(strict::argument_type(given, role), allowed),
    }
}

const fn unless_allowed(strict_rule: Option<Rule>, allowed: Allowed) -> Option<Rule> {
    match strict_rule {
        Some(rule) if allowed.lifts(Checks::STRICT, rule) => None,
        rule => rule,
    }
}

/// Whether an integer or a buffer is passed for a declared float, or a float for a declared integer.
#[inline(always)]
const fn kinds_differ(given: &Argument, parameter: &Parameter) -> bool {
    match parameter.kind {
        Kind::Integer => matches!(given.kind(), Kind::Float),
        Kind::Float => matches!(given.kind(), Kind::Integer | Kind::Pointer),
        Kind::Pointer | Kind::Bytes => false,
    }
}

impl Mismatch {
    /// Whether the parameter's declared type already shows the mismatch.
    pub(crate) const fn is_shown_by_declaration(&self) -> bool {
        kinds_differ(&self.given, &self.parameter)
    }

    /// Whether an integer is passed for a smaller parameter that is not known to be a float.
    pub(crate) const fn is_wider_integer(&self) -> bool {
        let is_integer = matches!(self.given.passing, Passing::Value(Type::Primitive(given)) if !given.is_float());
        is_integer && self.given.size > self.parameter.size as usize && !matches!(self.parameter.kind, Kind::Float)
    }

    const fn finding(&self, rule: Rule) -> Finding {
        let (given, taken) = match (rule, self.given.passing, self.role) {
            (
                Rule::ElementType,
                Passing::Buffer { element: Type::Primitive(held), .. },
                Role::Pointer(_, Some(element)),
            ) => (held.size(), element.primitive.size()),
            _ => (self.given.size, self.parameter.size as usize),
        };
        Finding::new(rule, Key::Args, given as u128, taken as u64, Owner::Kernel)
    }
}

/// The bytes that the arguments take in a kernel's parameter space, padding included.
const fn bytes(mut arguments: &[Argument]) -> u128 {
    let mut bytes = 0u128;
    while let [first, rest @ ..] = arguments {
        // An alignment is a power of two, so rounding up takes no division.
        let low_bits = first.align as u128 - 1;
        bytes = ((bytes + low_bits) & !low_bits) + first.size as u128;
        arguments = rest;
    }
    bytes
}
