//! The rows of the instructions that take addresses.

use super::mnemonic::Mnemonic;
use super::{Pattern, Row, Size};
use crate::ir::Direction::{self, Read, Update, Write};
use crate::ir::{Class, Op, Space, Transfer, Type};

/// Modifiers that order an access among threads.
const ORDERING: &str = "volatile relaxed acquire release acq_rel mmio";

/// Modifiers that change neither the address nor the size: scopes, caches, and the operations of atomics.
const NEUTRAL: &str = "weak cta cluster gpu sys sync aligned nc ca cg cs lu cv wb wt proxy::readonly \
    L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last L1::no_allocate \
    L2 L2::evict_normal L2::evict_first L2::evict_last L2::cache_hint L2::64B L2::128B L2::256B \
    and or xor cas exch add inc dec min max noftz acc::f32 acc::f16";

/// The modifier of an instruction that signals its end on an `mbarrier`, whose address it takes last.
const SIGNALS: &str = "mbarrier::complete_tx::bytes";

impl Mnemonic<'_> {
    /// The row of an instruction that touches memory, if each of its modifiers is known.
    pub(super) fn access(&mut self) -> Option<Row> {
        let name = self.name;
        let row = match name {
            "ld" | "ldu" => self.transfer(Read),
            "st" if self.take("bulk") => {
                Some(Row::accessing(Op::Unmodelled, [Pattern::new(self.space(), Write, Size::Counted, 8)]))
            }
            "st" => self.transfer(Write),
            "atom" | "red" => self.transfer(Update),
            "multimem" => self.multimem(),
            "cp" if self.take("bulk") => self.bulk_copy(),
            "cp" if self.take("mbarrier") => {
                self.take_all("async arrive noinc");
                Some(Row::accessing(Op::Unmodelled, [barrier(self.space())]))
            }
            "cp" => self.copy(),
            "mbarrier" => self.mbarrier(),
            "discard" => Some(Row::accessing(Op::Unmodelled, [Pattern::natural(self.space(), Write, 128)])),
            "clusterlaunchcontrol" if self.take("try_cancel") => Some(self.try_cancel()),
            "ldmatrix" | "stmatrix" => self.rows(),
            "wmma" => self.tile(),
            _ => None,
        };
        self.take_all(ORDERING);
        self.take_all(NEUTRAL);
        row.filter(|_| self.modifiers.is_empty())
    }

    /// `ld`, `st`, `atom` and `red`, and the `.async` forms of these.
    fn transfer(&mut self, direction: Direction) -> Option<Row> {
        let lanes = self.take_one_of(&[("v2", 2), ("v4", 4), ("v8", 8)]).unwrap_or(1);
        let &[ty] = &self.types[..] else { return None };
        let transfer = Some(Transfer { ty, lanes }).filter(|_| ty != Type::PREDICATE)?;
        let mut pattern = Pattern::natural(self.space(), direction, transfer.bytes());
        pattern.is_ordered |= self.take_all(ORDERING);
        let op = match direction {
            _ if self.take("async") => Op::Unmodelled,
            Read => Op::Load { transfer, used_bytes: u32::MAX },
            Write => Op::Store(transfer),
            _ => Op::Atomic(transfer),
        };
        Some(Row::accessing(op, std::iter::once(pattern).chain(self.take(SIGNALS).then(|| barrier(pattern.space)))))
    }

    /// An access to the same place on several GPUs. It has the size and the alignment of its plain form.
    fn multimem(&mut self) -> Option<Row> {
        if self.take("cp") && self.take("bulk") {
            return self.bulk_copy();
        }
        let small = [("e5m2", 8), ("e4m3", 8), ("e5m2x2", 16), ("e4m3x2", 16), ("e5m2x4", 32), ("e4m3x4", 32)];
        let small = self.take_one_of(&small).map(|bits| Type { class: Class::Narrow, bits });
        self.types.extend(small);
        let direction = self.take_one_of(&[("ld_reduce", Read), ("st", Write), ("red", Update)])?;
        Some(Row { op: Op::Unmodelled, ..self.transfer(direction)? })
    }

    /// `cp.async.ca.shared.global [target], [source], 16, taken;`
    fn copy(&mut self) -> Option<Row> {
        let source = Size::CopySource { has_policy: self.has("L2::cache_hint") };
        let patterns =
            [Pattern::new(self.space(), Write, Size::CopyTarget, 1), Pattern::new(self.space(), Read, source, 1)];
        self.take("async").then(|| Row::accessing(Op::Copy, patterns))
    }

    /// `cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [target], [source], size, [mbarrier];`
    fn bulk_copy(&mut self) -> Option<Row> {
        // These let it leave out some bytes of the range, which may then lie outside the buffer.
        let size = if self.take_all("ignore_oob cp_mask") { Size::Unknown } else { Size::Counted };
        let direction = if self.take("reduce") { Update } else { Write };
        let (target, source) =
            (Pattern::new(self.space(), direction, size, 16), Pattern::new(self.space(), Read, size, 16));
        self.take_all("bulk_group multicast::cluster multicast::cluster::16b multicast::cluster::32b");
        let patterns = [target, source].into_iter().chain(self.take(SIGNALS).then(|| barrier(target.space)));
        self.take("async").then(|| Row::accessing(Op::Unmodelled, patterns))
    }

    fn mbarrier(&mut self) -> Option<Row> {
        let direction = if self.take_all("test_wait try_wait check_layout") {
            Read
        } else {
            self.take_all("init inval arrive arrive_drop expect_tx complete_tx").then_some(Update)?
        };
        self.take_all("parity noComplete phase_type::primary phase_type::conditional layout::v0 layout::v1");
        self.take("multicast::cluster::32b");
        Some(Row::accessing(Op::Unmodelled, [Pattern { direction, ..barrier(self.space()) }]))
    }

    /// `clusterlaunchcontrol.try_cancel [response], [mbarrier];`
    fn try_cancel(&mut self) -> Row {
        let own = self.space();
        let space = if self.take("multicast::cluster::all") { Space::Cluster } else { own };
        self.take("async");
        self.take(SIGNALS);
        Row::accessing(Op::Unmodelled, [Pattern::natural(space, Write, 16), barrier(space)])
    }
}

/// An `mbarrier` is 8 bytes of shared memory.
fn barrier(space: Space) -> Pattern {
    Pattern::natural(space, Update, 8)
}
