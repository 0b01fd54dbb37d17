//! The table of instructions: what each reads and writes, in registers and in memory.
//!
//! It covers the PTX ISA up to version 9.4. Branches and calls are left to the decoder, which resolves their targets.
//! An instruction that has no row here may do anything. So may one that touches memory and has a modifier that its
//! row does not list, since a new modifier can change which bytes it touches.

mod compute;
mod matrix;
mod memory;
mod mnemonic;
mod sync;

pub(super) use compute::operand_count;

use self::mnemonic::Mnemonic;
use super::{Direction, Op, Shuffle, Space, Sync, Tile, Vote};

/// These write their first operand, read the others, and touch no memory.
const IN_REGISTERS: &str = "abs activemask add addc alloca and bfe bfi bfind bmsk brev clmad clz cnot copysign cos cvt cvta \
    div dp2a dp4a elect ex2 fma fns getctarank isspacep istypep lg2 lop3 mad mad24 madc mapa match max min mma mov \
    movmatrix mul mul24 neg not or popc prmt rcp redux rem rsqrt sad selp set setp shf shfl shl shr sin slct sqrt stacksave \
    sub subc szext tanh testp vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin \
    vmin2 vmin4 vote vset vset2 vset4 vshl vshr vsub vsub2 vsub4 xor";

const VOTES: [(&str, Vote); 4] =
    [("any", Vote::Any), ("all", Vote::All), ("uni", Vote::Uniform), ("ballot", Vote::Ballot)];

const SHUFFLES: [(&str, Shuffle); 4] =
    [("up", Shuffle::Up), ("down", Shuffle::Down), ("bfly", Shuffle::Butterfly), ("idx", Shuffle::Index)];

/// What all instructions with one mnemonic do.
#[derive(Clone)]
pub(super) struct Row {
    pub(super) op: Op,
    pub(super) sync: Sync,
    pub(super) outputs: Outputs,
    pub(super) memory: Memory,
}

/// The operands that an instruction writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outputs {
    None,
    /// The first, which may be a vector or `p|q`.
    First,
    /// The first, which it also reads: the accumulator of `wgmma`.
    Accumulator,
    /// All that stand before its first address, as `%r1, %r2` do in `tcgen05.ld.red %r1, %r2, [%r3]`.
    BeforeAddress,
}

#[derive(Clone)]
pub(super) enum Memory {
    /// One for each operand in brackets.
    Listed(Vec<Pattern>),
    /// It goes through handles or descriptors, so its operands do not tell which bytes it touches.
    Described(Direction),
}

/// An [`Access`](super::Access), without the operands that complete it.
#[derive(Clone, Copy)]
pub(super) struct Pattern {
    pub(super) space: Space,
    pub(super) direction: Direction,
    pub(super) size: Size,
    pub(super) alignment: u32,
    pub(super) is_ordered: bool,
}

/// Where the [`Extent`](super::Extent) of an access comes from.
#[derive(Clone, Copy)]
pub(super) enum Size {
    Fixed(u32),
    /// The first operand that is no address counts the bytes.
    Counted,
    /// For `cp.async`, whose first such operand is a constant that gives the size and the alignment.
    CopyTarget,
    /// The same, but a second operand may shorten the read. A cache policy comes last, and is not that operand.
    CopySource {
        has_policy: bool,
    },
    Row {
        lanes: u8,
    },
    Tile(Tile),
    Unknown,
}

impl Row {
    /// The row of `text`, such as `ld.global.f32`, if the table has one.
    pub(super) fn of(text: &str) -> Option<Self> {
        let mnemonic = Mnemonic::new(text);
        Some(Self { sync: mnemonic.sync(), ..Self::without_sync(mnemonic)? })
    }

    fn without_sync(mut mnemonic: Mnemonic<'_>) -> Option<Self> {
        let form = mnemonic.modifiers.first().copied().unwrap_or_default();
        let writes_first = |op: Option<Op>| Self::plain(op.unwrap_or(Op::Unmodelled), Outputs::First);
        let writes_nothing = Self::plain(Op::Unmodelled, Outputs::None);
        let described =
            |outputs, direction| Self { memory: Memory::Described(direction), ..Self::plain(Op::Unmodelled, outputs) };
        Some(match (mnemonic.name, form) {
            ("ret", _) => Self::plain(Op::Return, Outputs::None),
            ("exit", _) => Self::plain(Op::Exit, Outputs::None),
            ("trap", _) => Self::plain(Op::Trap, Outputs::None),

            ("vote", _) if mnemonic.has("sync") => writes_first(mnemonic.take_one_of(&VOTES).map(Op::Vote)),
            ("shfl", _) if mnemonic.has("sync") => writes_first(mnemonic.take_one_of(&SHUFFLES).map(Op::Shuffle)),
            (name, _) if IN_REGISTERS.split(' ').any(|known| known == name) => writes_first(mnemonic.computation()),
            ("wmma", "mma") | ("mbarrier", "pending_count") | ("clusterlaunchcontrol", "query_cancel") => {
                writes_first(None)
            }
            ("createpolicy", _) if !mnemonic.has("range") => writes_first(None),
            ("bar" | "barrier", _) if mnemonic.has("red") => writes_first(None),

            ("bar" | "barrier" | "membar" | "griddepcontrol", _) => writes_nothing,
            ("nanosleep" | "pmevent" | "setmaxnreg" | "stackrestore", _) => writes_nothing,
            ("fence", _) if mnemonic.has("tensormap::generic") && mnemonic.has("acquire") => Self::hint(Outputs::None),
            ("fence", _) | ("wgmma", "fence" | "commit_group" | "wait_group") => writes_nothing,
            ("cp", _) if mnemonic.take_all("commit_group wait_group wait_all") => writes_nothing,

            ("prefetch" | "prefetchu" | "applypriority", _) => Self::hint(Outputs::None),
            ("cp", _) if mnemonic.has("prefetch") => Self::hint(Outputs::None),
            ("createpolicy", _) => Self::hint(Outputs::First),

            ("tex" | "tld4" | "txq" | "suld" | "suq", _) => described(Outputs::First, Direction::Read),
            ("sust" | "sured" | "tensormap", _) => described(Outputs::None, Direction::Update),
            ("cp", _) if mnemonic.has("tensor") => described(Outputs::None, Direction::Update),
            ("wgmma", "mma_async") => described(Outputs::Accumulator, Direction::Read),
            ("tcgen05", "ld") => described(Outputs::BeforeAddress, Direction::Read),
            ("tcgen05", "alloc" | "dealloc" | "st" | "cp" | "shift" | "mma" | "commit") => {
                described(Outputs::None, Direction::Update)
            }
            ("tcgen05", "relinquish_alloc_permit" | "wait::ld" | "wait::st") => writes_nothing,
            ("tcgen05", "fence::before_thread_sync" | "fence::after_thread_sync") => writes_nothing,

            _ => mnemonic.access()?,
        })
    }

    fn plain(op: Op, outputs: Outputs) -> Self {
        Self { op, sync: Sync::None, outputs, memory: Memory::Listed(Vec::new()) }
    }

    fn hint(outputs: Outputs) -> Self {
        let pattern = Pattern::new(Space::Generic, Direction::Hint, Size::Unknown, 1);
        Self { outputs, ..Self::accessing(Op::Unmodelled, [pattern]) }
    }

    /// The row of an instruction that makes these accesses, and writes the operands before its first address.
    fn accessing(op: Op, patterns: impl IntoIterator<Item = Pattern>) -> Self {
        Self {
            op,
            sync: Sync::None,
            outputs: Outputs::BeforeAddress,
            memory: Memory::Listed(patterns.into_iter().collect()),
        }
    }
}

impl Pattern {
    fn new(space: Space, direction: Direction, size: Size, alignment: u32) -> Self {
        Self { space, direction, size, alignment, is_ordered: direction == Direction::Update }
    }

    /// An access of `bytes` that is aligned to its size.
    fn natural(space: Space, direction: Direction, bytes: u32) -> Self {
        Self::new(space, direction, Size::Fixed(bytes), bytes)
    }
}
