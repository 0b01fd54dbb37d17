//! The intermediate representation (IR): a kernel and the functions that it calls, as instructions.
//!
//! `decode` reads the text, and `table` says what each instruction reads and writes. Both follow the PTX ISA.
//! An instruction that the table lacks becomes [`Op::Unknown`], and is never guessed at.

mod access;
mod arithmetic;
mod decode;
mod flow;
mod instruction;
mod span;
mod symbol;
mod table;
mod text;

use std::ops::Range;

pub use access::{Access, Address, Direction, Extent, Space, Tile, Transfer};
pub use arithmetic::{Arithmetic, Class, Comparison, FloatOp, Rounding, Type};
pub use decode::Outline;
pub use flow::{BasicBlocks, FlowGraph};
pub use instruction::{Instruction, Op, Operand, Shuffle, Special, Sync, System, Unknown, Vote};
pub use span::{Span, Splice};
pub use symbol::source_name;
pub use text::without_comments;

/// The code of one kernel.
#[derive(Clone, Debug, Default)]
pub struct Code {
    /// The kernel first.
    pub functions: Vec<Function>,
    /// The instructions of all functions.
    pub instructions: Vec<Instruction>,
    /// The bits of each register; 1 for a predicate. Each lane of a vector register counts as a register.
    pub registers: Vec<u8>,
    /// The variables that any of the functions declares or names.
    pub variables: Vec<Variable>,
    /// The source files that [`Line`]s refer to.
    pub files: Vec<String>,
    /// The names of instructions with their modifiers, such as `ld.global.f32`.
    pub mnemonics: Vec<String>,
    /// Each place where an instruction names something other than a special register, in the order of the instructions.
    pub mentions: Vec<Mention>,
    /// The positions of the instructions that follow a `.pragma "nounroll"`, in order.
    pub not_unrolled: Vec<usize>,
}

impl Code {
    /// Whether `instruction` writes the carry flag, as `add.cc` does. That is a result which no register shows.
    pub fn sets_carry(&self, instruction: &Instruction) -> bool {
        self.mnemonics[instruction.mnemonic].contains(".cc")
    }

    /// Whether `instruction` reads the carry flag.
    pub fn reads_carry(&self, instruction: &Instruction) -> bool {
        matches!(self.mnemonics[instruction.mnemonic].split('.').next(), Some("addc" | "subc" | "madc"))
    }
}

/// A `.entry` or a `.func`.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// Its name in the PTX.
    pub name: String,
    /// The text between its parameters and its body, such as `.maxntid 256`.
    pub directives: Span,
    /// Its positions in [`Code::instructions`]. The last is a return.
    pub instructions: Range<usize>,
    /// The registers that it declares.
    pub registers: Range<u32>,
    /// What it takes: registers and variables.
    pub parameters: Vec<Operand>,
    /// What it gives.
    pub results: Vec<Operand>,
}

/// A name in the text of an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    /// Where it stands.
    pub span: Span,
    /// What it means there. Braces open a scope, so one name may mean several things in a function.
    pub named: Named,
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Named {
    /// A scalar register, or one lane of a vector register.
    Register(Register),
    /// A whole vector register.
    Vector {
        /// Its first lane. The others have the numbers that follow.
        first: Register,
        /// How many lanes it has.
        lanes: u8,
    },
    /// The variable at this position of [`Code::variables`].
    Variable(usize),
    /// A label, a function, something of a type that the decoder does not know, or nothing that is declared.
    Other,
}

/// A position in [`Code::registers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(pub u32);

/// Named memory.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its name in the PTX.
    pub name: String,
    /// Its name and its dimensions, in its declaration.
    pub span: Span,
    /// The state space that it is declared in.
    pub space: Space,
    /// What it is.
    pub storage: Storage,
    /// Whether its declared type is `.f32` or `.f64`.
    pub is_float: bool,
    /// Its size, if that is certain.
    pub bytes: Option<u64>,
    /// A power of two that its address is a multiple of.
    pub alignment: u32,
    /// The bytes of its declared type. Compilers declare most arrays as bytes.
    pub element_size: u32,
}

/// Where a variable lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// The kernel's parameter for the argument at this position.
    Argument(usize),
    /// A `.local` of this function, or a `.param` for a call.
    Stack(usize),
    /// A `.shared` array.
    Shared,
    /// An `.extern .shared` array of no size.
    DynamicShared,
    /// A `.global` or `.const` variable at the module's top level, where the host can find it by its name.
    Module,
    /// Anything else, such as a `.global` that a function declares, or a shared array of another module.
    Elsewhere,
}

/// A line of source code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    /// A position in [`Code::files`].
    pub file: usize,
    /// From 1.
    pub number: u32,
    /// Whether the file looks like a header of the toolkit, whose caller's line tells more.
    pub is_in_toolkit: bool,
}
