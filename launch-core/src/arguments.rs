//! The rules of a launch's arguments.

use crate::bounds::Bounds;
use crate::request::Key;
use crate::violation::{Evidence, Finding};
use crate::{Owner, Rule, Violation, rules};

/// How a value's bytes are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An integer or a `bool`. As a parameter it takes pointers too: PTX marks them only sometimes.
    Integer,
    /// A floating-point number.
    Float,
    /// The address of a buffer.
    Pointer,
    /// A struct, or a value of which only the size is known.
    Bytes,
}

/// What a kernel takes in one position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its size in bytes.
    pub size: u32,
    /// How the kernel reads it.
    pub kind: Kind,
    /// Its name in the PTX; empty if that is not known.
    pub name: &'static str,
}

/// What a launch passes in one position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    /// Its size in bytes.
    pub size: usize,
    /// Its alignment in bytes.
    pub align: usize,
    /// What it is.
    pub kind: Kind,
}

impl Argument {
    /// A device pointer.
    pub const POINTER: Self = Self::of::<u64>(Kind::Pointer);

    /// A value of type `T`.
    #[inline]
    pub const fn of<T>(kind: Kind) -> Self {
        Self { size: size_of::<T>(), align: align_of::<T>(), kind }
    }

    #[inline]
    const fn broken_rule(&self, parameter: &Parameter) -> Option<Rule> {
        match (self.kind, parameter.kind) {
            _ if self.size != parameter.size as usize => Some(Rule::ArgumentSize),
            (Kind::Float, Kind::Integer) | (Kind::Integer | Kind::Pointer, Kind::Float) => Some(Rule::ArgumentType),
            _ => None,
        }
    }

    /// Whether the kernel reads it as what it is.
    #[inline]
    pub const fn fits(&self, parameter: &Parameter) -> bool {
        self.broken_rule(parameter).is_none()
    }

    /// Why it does not fit `parameter`, the one at `index`.
    pub const fn violation(&self, index: usize, parameter: &Parameter) -> Option<Violation> {
        let Some(rule) = self.broken_rule(parameter) else { return None };
        let finding = Finding::new(rule, Key::Args, self.size as u128, parameter.size as u64, Owner::Kernel);
        Some(Violation { finding, evidence: Evidence::Argument { index, given: *self, parameter: *parameter } })
    }
}

/// A kernel takes exactly as many arguments as it has parameters.
pub const fn argument_count(given: usize, parameters: usize) -> Option<Violation> {
    if given == parameters {
        return None;
    }
    let finding = Finding::new(Rule::ArgumentCount, Key::Args, given as u128, parameters as u64, Owner::Kernel);
    Some(Violation { finding, evidence: Evidence::None })
}

/// The bytes that arguments take in a kernel's parameter space, padding included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ArgumentBytes(u128);

impl ArgumentBytes {
    /// Those of no arguments.
    pub const ZERO: Self = Self(0);

    /// With one more argument.
    #[inline]
    pub const fn then(self, argument: Argument) -> Self {
        // An alignment is a power of two.
        let slack = argument.align as u128 - 1;
        Self(((self.0 + slack) & !slack) + argument.size as u128)
    }

    #[inline]
    const fn finding(self, bounds: &Bounds) -> Option<Finding> {
        rules::at_most(Rule::ArgumentBytes, Key::Args, self.0, bounds.param_bytes)
    }

    /// Whether `bounds` allow that many.
    #[inline]
    pub const fn fit(self, bounds: &Bounds) -> bool {
        self.finding(bounds).is_none()
    }

    /// Why they do not.
    pub const fn violation(self, bounds: &Bounds) -> Option<Violation> {
        match self.finding(bounds) {
            Some(finding) => Some(Violation { finding, evidence: Evidence::None }),
            None => None,
        }
    }
}
