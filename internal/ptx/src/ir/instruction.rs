//! One instruction: what it does, and its operands.

use std::fmt;
use std::ops::Range;

use super::{Access, Arithmetic, Comparison, Line, Register, Span, Transfer, Type};

/// One instruction.
#[derive(Clone, Debug)]
pub struct Instruction {
    /// Its text, from the predicate or the mnemonic to the `;`. It is empty for the return that ends a function.
    pub span: Span,
    /// The part of that text between the mnemonic and the `;`.
    pub operand_text: Span,
    /// `@p` or `@!p`.
    pub predicate: Option<Operand>,
    /// What it does.
    pub op: Op,
    /// How it involves other threads.
    pub sync: Sync,
    /// A position in [`Code::mnemonics`](super::Code::mnemonics).
    pub mnemonic: usize,
    /// The registers that it writes, with each lane of a vector alone. `None` is the sink `_`.
    pub results: Vec<Option<Register>>,
    /// The values that it reads, with each lane of a vector alone. Addresses are in `accesses`.
    pub operands: Vec<Operand>,
    /// What it reads and writes in memory.
    pub accesses: Vec<Access>,
    /// The names in its text, as positions in [`Code::mentions`](super::Code::mentions).
    pub mentions: Range<usize>,
    /// Where it was compiled from.
    pub line: Option<Line>,
}

impl Instruction {
    /// All that it reads from registers or takes the address of: its predicate, its operands and its addresses.
    pub fn inputs(&self) -> impl Iterator<Item = Operand> {
        let addresses = self.accesses.iter().map(|access| access.address.base);
        self.predicate.into_iter().chain(self.operands.iter().copied()).chain(addresses)
    }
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
    /// `ld` and `ldu`.
    Load {
        /// What it reads.
        transfer: Transfer,
        /// A bit for each byte that the source code reads. nvcc widens loads, and tells this in a pragma.
        used_bytes: u32,
    },
    /// `st`.
    Store(Transfer),
    /// `atom` and `red`.
    Atomic(Transfer),
    /// `cp.async` from global to shared memory. Its accesses are the write, then the read.
    Copy,
    /// `ldmatrix` or `stmatrix` of 16-bit elements.
    Rows,
    /// `wmma.load` or `wmma.store` of elements that have whole bytes.
    Tile,
    /// `vote.sync`, over the first operand of each lane. The second is the mask of the lanes that take part.
    Vote(Vote),
    /// `shfl.sync`: gives its first operand as another lane has it. The fourth is the mask of the lanes that take part.
    Shuffle(Shuffle),
    /// Goes to this instruction.
    Branch(usize),
    /// `brx.idx`: goes to the one of these that its operand picks.
    Switch(Vec<usize>),
    /// Calls the function at this position with its operands. The results go to these registers and variables.
    Call(usize, Vec<Operand>),
    /// Calls a function that the driver supplies. The results go to these registers and variables.
    SystemCall(System, Vec<Operand>),
    /// `ret`.
    Return,
    /// `exit`, which ends the thread.
    Exit,
    /// `trap`, which ends the launch with an error.
    Trap,
    /// The table knows which registers and memory it writes, but not the values. The next instruction follows it.
    Unmodelled,
    /// It may do anything.
    Unknown(Unknown),
}

/// How an instruction involves other threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sync {
    /// It does not, but through the memory that it accesses.
    None,
    /// It orders this thread's accesses for others: `fence`, `membar` and `griddepcontrol`.
    Fence,
    /// The lanes of a warp take it together, as they do a shuffle, `mma` or `bar.warp.sync`.
    Warp,
    /// It waits for each thread of the block that has not exited, as `bar.sync 0` does.
    Barrier,
    /// It waits for a given number of threads, or only arrives: `bar.sync 1, 64` and `bar.arrive`.
    CountedBarrier,
    /// It works on an `mbarrier` in shared memory.
    Mbarrier,
    /// It waits for the other blocks of a cluster, or gives an address in their shared memory.
    Cluster,
    /// It starts or awaits work that goes on without the thread, as a bulk copy or `wgmma` does.
    Background,
}

/// The mode of a `vote`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the PTX ISA describes each")]
pub enum Vote {
    Any,
    All,
    Uniform,
    Ballot,
}

/// The mode of a `shfl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the PTX ISA describes each")]
pub enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

/// Why nothing is known of an instruction. It displays as a noun for a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// The table has no row for this mnemonic, or the operands do not fit its row.
    Instruction(String),
    /// It calls the function of this name, which the module does not define.
    ExternalCall(String),
    /// It calls through a pointer.
    IndirectCall,
    /// It branches to a label that is not defined.
    Label,
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Instruction(mnemonic) => f.write_str(mnemonic),
            Self::ExternalCall(name) => write!(f, "a call of `{name}`, which is defined elsewhere"),
            Self::IndirectCall => f.write_str("a call through a pointer"),
            Self::Label => f.write_str("a branch to no label"),
        }
    }
}

/// A function that the driver supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    /// `vprintf`.
    Print,
    /// `malloc`.
    Allocate,
    /// `free`.
    Free,
    /// `__assertfail`, which never returns: it ends the launch with an error.
    FailAssertion,
}

impl System {
    pub(crate) fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"vprintf" => Self::Print,
            b"malloc" => Self::Allocate,
            b"free" => Self::Free,
            b"__assertfail" => Self::FailAssertion,
            _ => return None,
        })
    }
}

/// A value that an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A register.
    Register(Register),
    /// `!p`.
    Not(Register),
    /// Something made from this register that is not modelled, such as `%r1.b2`, `-%r1` or a texture's coordinate.
    Part(Register),
    /// An integer, in two's complement.
    Integer(u64),
    /// The bits of a `0f` literal.
    Single(u32),
    /// The bits of any other float literal.
    Double(u64),
    /// The address of the variable at this position of [`Code::variables`](super::Code::variables).
    Variable(usize),
    /// `variable+4`: that address, plus some bytes.
    Within(usize, i32),
    /// A special register.
    Special(Special),
    /// `_`, for a lane that a store leaves out.
    Sink,
    /// Anything else: a constant expression, a function's address, a texture, or a name that is not declared.
    Unknown,
}

impl Operand {
    /// The register that it reads.
    #[inline(always)]
    pub fn register(self) -> Option<Register> {
        if let Self::Register(register) | Self::Not(register) | Self::Part(register) = self {
            Some(register)
        } else {
            None
        }
    }

    /// The variable that it points into.
    pub fn variable(self) -> Option<usize> {
        if let Self::Variable(variable) | Self::Within(variable, _) = self { Some(variable) } else { None }
    }
}

/// A special register. Each axis is 0 for x.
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
    /// `%reserved_smem_offset_1` and the like: where the toolkit keeps its own data in shared memory.
    ReservedShared,
    /// One that the launch does not decide, such as `%clock`.
    Other,
}
