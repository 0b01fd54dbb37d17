//! What a dry run found.

use std::fmt;

use launch_core::__private::{AccessContext, BadAccess, Line, SourceName, access_violation};
use launch_core::Violation;

/// The outcome of a dry run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// A bad access that is certain, unless the launch fails an assertion first. `None` does not prove a launch right.
    pub fault: Option<Fault>,
    /// What could not be followed.
    pub gaps: Vec<Gap>,
    /// The threads that were followed.
    pub threads: u32,
    /// The work that this took, counted in instructions.
    pub instructions: u64,
}

/// A bad access, and where the kernel makes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The thread, the address and the rule.
    pub access: BadAccess,
    /// Known if the PTX has line numbers.
    pub line: Option<SourceLine>,
    /// The name in the source of the static shared array that is accessed.
    pub array: Option<String>,
    /// Whether the first thread stays in bounds, and the kernel never compares the index that takes the witness out.
    pub is_unguarded: bool,
}

impl Fault {
    /// The rule that is broken, with its message.
    pub fn violation(&self) -> Violation {
        let line = self.line.as_ref().map(|at| Line::new(&at.file, at.line));
        let array = self.array.as_deref().map(SourceName::new);
        access_violation(
            &self.access,
            &AccessContext { line, array, is_unguarded: self.is_unguarded, passing_block: None },
        )
    }
}

/// A line of the kernel's source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// The file, as the PTX names it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
}

/// Something that a dry run could not follow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    /// Following a thread stopped at this instruction or call.
    Stopped(String),
    /// The accesses of this instruction are not modelled.
    Unmodelled(String),
    /// An address is not known.
    Address,
    /// A branch is not known.
    Branch,
    /// A thread, or the search for threads, ran out of its budget of instructions.
    Budget,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stopped(what) if what.contains(' ') => write!(f, "a thread past {what}"),
            Self::Stopped(what) => write!(f, "a thread past `{what}`"),
            Self::Unmodelled(what) => write!(f, "the accesses of `{what}`"),
            Self::Address => {
                f.write_str("accesses whose address is a raw one, or depends on what memory holds or on other unknowns")
            }
            Self::Branch => f.write_str("branches that depend on what memory holds, or on other unknowns"),
            Self::Budget => f.write_str("all that it would have liked to, within its budget of instructions"),
        }
    }
}
