//! The rules of a launch's arguments.

use super::rule::{Finding, Rule};
use super::shape::at_most;
use crate::gpu::owner::Owner;
use crate::model::argument::{Argument, Kind, Parameter};
use crate::model::bounds::Bounds;
use crate::model::key::Key;

/// What is wrong with the arguments of a launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ArgumentFinding {
    pub(crate) finding: Finding,
    /// Unless it concerns them all.
    pub(crate) mismatch: Option<Mismatch>,
}

/// An argument and the parameter that it does not fit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Mismatch {
    pub(crate) index: usize,
    pub(crate) given: Argument,
    pub(crate) parameter: Parameter,
}

/// Applies the rules to the arguments of a launch, one finding at a time.
#[derive(Clone, Debug)]
pub struct ArgumentCheck<'a> {
    given: &'a [Argument],
    parameters: Option<&'a [Parameter]>,
    bounds: Option<&'a Bounds>,
    next: usize,
}

impl<'a> ArgumentCheck<'a> {
    /// Of `given` against the kernel's `parameters`, and of their bytes against `bounds`, as far as
    /// those are known.
    pub const fn new(given: &'a [Argument], parameters: Option<&'a [Parameter]>, bounds: Option<&'a Bounds>) -> Self {
        Self { given, parameters, bounds, next: 0 }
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
            && self.next < parameters.len()
        {
            let (index, given, parameter) = (self.next, self.given[self.next], parameters[self.next]);
            self.next += 1;
            if let Some(rule) = broken_rule(&given, &parameter) {
                let finding = Finding::new(rule, Key::Args, given.size as u128, parameter.size as u64, Owner::Kernel);
                return Some(ArgumentFinding { finding, mismatch: Some(Mismatch { index, given, parameter }) });
            }
        }
        let Some(bounds) = self.bounds.take() else { return None };
        match at_most(Rule::ArgumentBytes, Key::Args, bytes(self.given), bounds.param_bytes) {
            Some(finding) => Some(ArgumentFinding { finding, mismatch: None }),
            None => None,
        }
    }
}

const fn broken_rule(given: &Argument, parameter: &Parameter) -> Option<Rule> {
    match (given.kind(), parameter.kind) {
        _ if given.size != parameter.size as usize => Some(Rule::ArgumentSize),
        (Kind::Float, Kind::Integer) | (Kind::Integer | Kind::Pointer, Kind::Float) => Some(Rule::ArgumentType),
        _ => None,
    }
}

/// What the arguments take in a kernel's parameter space, padding included.
const fn bytes(mut arguments: &[Argument]) -> u128 {
    let mut bytes = 0u128;
    while let [first, rest @ ..] = arguments {
        bytes = bytes.next_multiple_of(first.align as u128) + first.size as u128;
        arguments = rest;
    }
    bytes
}
