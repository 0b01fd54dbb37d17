//! A kernel and the functions that it calls, as instructions.
//!
//! The decoder follows the PTX ISA. What it does not model it says so of, and never guesses at.

mod decode;
mod lines;
mod opcode;
mod operand;
mod outline;
mod scope;

use std::ops::Range;

pub use outline::Outline;

/// The code of one kernel.
#[derive(Clone, Debug, Default)]
pub struct Code {
    /// The kernel first.
    pub functions: Vec<Function>,
    /// Those of all functions.
    pub instructions: Vec<Instruction>,
    /// The bits of each register; 1 for a predicate.
    pub registers: Vec<u8>,
    /// Those that any of the functions names.
    pub variables: Vec<Variable>,
    /// The source files that [`Line`]s refer to.
    pub files: Vec<String>,
    /// The names of instructions with their modifiers, such as `ld.global.f32`. The first is empty.
    pub mnemonics: Vec<String>,
}

/// A `.entry` or a `.func`.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// Its positions in [`Code::instructions`]. The last is a return.
    pub instructions: Range<usize>,
    /// The registers that it declares.
    pub registers: Range<u32>,
    /// What it takes: registers and variables.
    pub parameters: Vec<Operand>,
    /// What it gives.
    pub results: Vec<Operand>,
}

/// A position in [`Code::registers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(pub u32);

/// Named memory.
#[derive(Clone, Debug)]
pub struct Variable {
    /// What it is.
    pub storage: Storage,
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
    /// Anywhere that the host or another module can reach.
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

/// One instruction.
#[derive(Clone, Debug)]
pub struct Instruction {
    /// `@p` or `@!p`.
    pub guard: Option<Operand>,
    /// What it does.
    pub op: Op,
    /// A position in [`Code::mnemonics`]; 0 for a branch or a call.
    pub mnemonic: usize,
    /// The lanes of its first operand, or `p|q`. `None` is `_`, or a register that is not tracked.
    pub results: Vec<Option<Register>>,
    /// Its other operands but addresses, with each lane of a vector alone.
    pub operands: Vec<Operand>,
    /// Its operands in brackets.
    pub addresses: Vec<Address>,
    /// Where it was compiled from.
    pub line: Option<Line>,
}

/// What an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A register.
    Register(Register),
    /// `!p`.
    Not(Register),
    /// An integer, in two's complement.
    Integer(u64),
    /// The bits of a `0f` literal.
    Single(u32),
    /// The bits of any other float literal.
    Double(u64),
    /// The address of the variable at this position of [`Code::variables`].
    Variable(usize),
    /// A special register.
    Special(Special),
    /// Anything else.
    Unknown,
}

/// A special register that the launch decides. Each axis is 0 for x.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    /// `%tid`.
    Thread(usize),
    /// `%ntid`.
    Threads(usize),
    /// `%ctaid`.
    Block(usize),
    /// `%nctaid`.
    Blocks(usize),
    /// `%cluster_ctaid`.
    BlockInCluster(usize),
    /// `%cluster_nctaid`.
    BlocksInCluster(usize),
    /// `%clusterid`.
    Cluster(usize),
    /// `%nclusterid`.
    Clusters(usize),
    /// `%cluster_ctarank`.
    RankInCluster,
    /// `%cluster_nctarank`.
    RanksInCluster,
    /// `%laneid`.
    Lane,
    /// `%dynamic_smem_size`.
    DynamicShared,
    /// `%envreg1` or `%envreg2`: half the address at which a cooperative grid syncs, which is not null.
    Workspace,
    /// `%lanemask_eq` and the like.
    LaneMask,
    /// `%total_smem_size` and the like.
    AllShared,
    /// `%warpid`, `%smid` or a whole `%tid`: it tells threads apart on any axis.
    Placement,
}

/// `[base + offset]`.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// [`Operand::Unknown`] for any other form.
    pub base: Operand,
    /// In bytes.
    pub offset: i64,
}

/// The state space of an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// None is named, so the address tells.
    Generic,
    /// `.global`.
    Global,
    /// `.shared`, of this block.
    Shared,
    /// `.local` or `.param`.
    Thread,
    /// `.const`, or the shared memory of a cluster.
    Other,
}

/// How the bits of a type are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// `.b32` and the like, and `.pred`.
    Bits,
    /// `.u32` and the like.
    Unsigned,
    /// `.s32` and the like.
    Signed,
    /// `.f32` or `.f64`.
    Float,
    /// Any smaller float, alone or packed.
    Narrow,
}

/// The type of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    /// How it is read.
    pub class: Class,
    /// Its width; 1 for a predicate.
    pub bits: u8,
}

impl Type {
    /// `.pred`.
    pub const PREDICATE: Self = Self { class: Class::Bits, bits: 1 };
}

/// An access of `lanes` values of a type.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    /// Where.
    pub space: Space,
    /// The type of a lane.
    pub ty: Type,
    /// 1, or the length of a vector.
    pub lanes: u8,
}

impl Transfer {
    /// All of its bytes.
    pub fn bytes(&self) -> u32 {
        u32::from(self.ty.bits / 8) * u32::from(self.lanes)
    }
}

/// A matrix that a warp loads or stores as one.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    /// Where.
    pub space: Space,
    /// Its rows, or its columns if it is laid out by those.
    pub lines: u16,
    /// The elements of a line.
    pub length: u16,
    /// The bytes of an element.
    pub element_size: u8,
    /// Whether it is stored.
    pub is_write: bool,
}

/// What an instruction does.
#[derive(Clone, Debug)]
pub enum Op {
    /// Its one result is a function of its operands.
    Compute(Arithmetic, Type),
    /// `mov` of a vector into one register, or of one register into a vector. The type is the whole's.
    Repack(Type),
    /// `setp`. A third operand is combined with the outcome, and a second result is for its negation.
    Compare(Comparison, Option<Arithmetic>, Type),
    /// `ld` and `ldu`. Unless it is volatile, the assembler drops one whose results go unused.
    Load {
        /// What it reads.
        transfer: Transfer,
        /// Whether it is volatile, or orders memory.
        is_kept: bool,
        /// A bit for each byte that the source reads. nvcc widens loads, and tells this in a pragma.
        used_bytes: u32,
    },
    /// `st`.
    Store(Transfer),
    /// `atom` and `red`.
    Atomic(Transfer),
    /// `cp.async` from global to shared memory, of this many bytes. An operand tells how many it reads.
    Copy(u32),
    /// `ldmatrix` or `stmatrix`: each of the first lanes of a warp gives the address of a row of 16 bytes.
    Rows {
        /// How many lanes do.
        lanes: u8,
        /// Whether it stores.
        is_write: bool,
    },
    /// `wmma.load` or `wmma.store`. An operand tells the elements from one line to the next.
    Tile(Tile),
    /// `vote.any` or `vote.all`: this, over the first operand of each lane.
    Vote(Arithmetic),
    /// `shfl.sync.idx`: gives its first operand as the lane has it that the second names.
    Broadcast,
    /// Goes to this instruction.
    Branch(usize),
    /// `brx.idx`: goes to the one of these that its operand picks.
    Switch(Vec<usize>),
    /// Calls the function at this position, with its operands, and gives back into these.
    Call(usize, Vec<Operand>),
    /// Calls a function of the driver, which changes nothing but these.
    SystemCall(Vec<Operand>),
    /// `ret`.
    Return,
    /// `exit`, `trap`, or a failed assertion.
    End,
    /// It may write its results and through its addresses, and then goes on.
    Unmodelled(String),
    /// It may do anything.
    Unknown(String),
}

/// A function of up to four operands, named for its instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the PTX ISA describes each")]
pub enum Arithmetic {
    Mov,
    Add,
    Sub,
    /// `mul.lo` or `mad.lo`, `mul24.lo` aside. A `mul` has no third operand, which counts as 0.
    Mad,
    MadHigh,
    MadWide,
    Mad24,
    Div,
    Rem,
    Abs,
    Neg,
    Min,
    Max,
    Sad,
    And,
    Or,
    Xor,
    Not,
    Cnot,
    Lop3,
    Shl,
    Shr,
    Funnel {
        is_left: bool,
        wraps: bool,
    },
    Popc,
    Clz,
    Brev,
    Bfind {
        gives_shift: bool,
    },
    Bfe,
    Bfi,
    Prmt,
    Selp,
    /// A comparison, as a predicate.
    Test(Comparison),
    /// `cvt` from this type.
    Convert {
        from: Type,
        rounding: Rounding,
        saturates: bool,
    },
    Float(FloatOp),
}

/// Float arithmetic that is rounded to the nearest, once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the PTX ISA describes each")]
pub enum FloatOp {
    /// With no `.rn`, the assembler may fuse a product and a sum, and round only the latter.
    Add {
        may_fuse: bool,
    },
    Sub {
        may_fuse: bool,
    },
    Mul {
        may_fuse: bool,
    },
    Fma,
    Div,
    Rcp,
    Sqrt,
    Abs,
    Neg,
    Min,
    Max,
}

/// The rounding of a conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// None is named, or `.rn`.
    Nearest,
    /// `.rz`, `.rm` or `.rp`.
    Directed,
    /// `.rni`.
    WholeNearest,
    /// `.rzi`.
    WholeTowardZero,
    /// `.rmi`.
    WholeDown,
    /// `.rpi`.
    WholeUp,
}

/// For which orders of two operands a comparison holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    /// The first is less.
    pub less: bool,
    /// They are equal.
    pub equal: bool,
    /// The first is greater.
    pub greater: bool,
    /// One is a NaN.
    pub unordered: bool,
}
