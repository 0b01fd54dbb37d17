//! What stands in the way of a guard.

use std::fmt;

use launch_ptx::Shortened;
use launch_ptx::ir::Unknown;

/// Why a kernel cannot be guarded. It displays as a sentence about the kernel, with no full stop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NotGuardable {
    /// It runs from a cubin, and no PTX matches that.
    NoPtx,
    /// Its PTX cannot be decoded, for this reason.
    Undecoded(String),
    /// It has something that may do anything.
    Unknown(Unknown),
    /// It calls itself, or nests calls too deep.
    Recursion,
    /// It moves its own stack.
    DynamicStack,
    /// It calls `malloc` or `free`.
    Heap,
    /// This instruction reaches memory through a handle or a descriptor.
    Described(String),
    /// This instruction reaches another block, or goes on after its own block may have left.
    Outlives(String),
    /// An operand of this instruction has a form that the guard cannot follow.
    Operand(String),
    /// It uses this name, which is neither a register nor a variable that the guard can follow.
    Name(String),
    /// The driver does not know this variable, so the guarded kernel cannot share it with the original.
    Variable(String),
    /// The initializer of this variable cannot be written into a module that is to have its own variables.
    Initializer(String),
    /// It passes the arguments of a call in a way that compilers do not.
    Call,
    /// It has a `printf` whose format is not a constant, or prints more than numbers.
    Format,
    /// Its parameters leave no room for the guard's.
    Parameters,
    /// A buffer is passed in the parameter at this position, which is too small or not aligned for an address.
    NoAddress(usize),
    /// It is too large.
    TooLarge,
}

impl fmt::Display for NotGuardable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoPtx => f.write_str("the image has no PTX of it"),
            Self::Undecoded(cause) => write!(f, "its PTX cannot be decoded: {cause}"),
            Self::Unknown(Unknown::Instruction(name)) => {
                write!(f, "it has `{}`, which is not an instruction that the guard knows", Shortened(name))
            }
            Self::Unknown(unknown) => write!(f, "it has {}", Shortened(&unknown.to_string())),
            Self::Recursion => {
                f.write_str("it is recursive, or its calls nest more than 64 deep, so its stack has no bound")
            }
            Self::DynamicStack => f.write_str("it uses `alloca`, so its stack has no bound"),
            Self::Heap => f.write_str("it uses `malloc` or `free`, whose blocks are no buffers of the launch"),
            Self::Described(name) => {
                write!(f, "its `{}` reaches memory whose bounds the instruction does not show", Shortened(name))
            }
            Self::Outlives(name) => {
                write!(f, "its `{}` can reach the shared memory of a block that has already left", Shortened(name))
            }
            Self::Operand(name) => {
                write!(f, "an operand of its `{}` has a form that the guard cannot follow", Shortened(name))
            }
            Self::Name(name) => {
                write!(f, "it uses `{}`, which is neither a register nor a variable of a known size", Shortened(name))
            }
            Self::Variable(name) => {
                write!(
                    f,
                    "the driver does not tell where its variable `{}` is, so a copy of the kernel cannot share it",
                    Shortened(name)
                )
            }
            Self::Initializer(name) => {
                write!(
                    f,
                    "its variable `{}` starts with addresses, which only the original module can hold",
                    Shortened(name)
                )
            }
            Self::Call => f.write_str(
                "it sets the arguments or reads the result of a call in another basic block than the call's",
            ),
            Self::Format => {
                f.write_str("it has a `printf` whose format is not a constant, or prints something other than numbers")
            }
            Self::Parameters => f.write_str("its parameters leave no room for the lengths of its buffers"),
            Self::NoAddress(position) => {
                write!(f, "its parameter {} is given a buffer, but is not laid out to hold an address", position + 1)
            }
            Self::TooLarge => f.write_str("it has too many instructions once its calls and its checks are written out"),
        }
    }
}

impl std::error::Error for NotGuardable {}

/// Accesses that a guarded kernel does not check. It displays as a noun.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    /// Their addresses came from no buffer and no variable.
    Address,
    /// This instruction does not show which bytes it touches.
    Instruction(String),
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Address => f.write_str("accesses whose address came from no buffer and no variable"),
            Self::Instruction(name) => write!(f, "the accesses of `{}`", Shortened(name)),
        }
    }
}
