//! The steps that only a whole program has: each load and store with its value, and all that orders threads.

use launch_ptx::ir::{Access, Direction, Extent, Op, Operand, Space, Sync, Type};

use super::{Lowering, WORD};
use crate::program::step::{Action, Place, UNKNOWN, UpdateKind, ZERO};
use crate::report::Gap;

impl Lowering<'_> {
    /// Lowers an instruction that touches memory, or whose result is not modelled.
    pub(super) fn effects(&mut self) {
        let instruction = self.instruction;
        match instruction.sync {
            Sync::None => {}
            Sync::Warp => self.push(Action::SyncWarp { mask: UNKNOWN }),
            Sync::Fence | Sync::Barrier => self.push(Action::Order(instruction.sync)),
            _ => return self.push(Action::Stop(Gap::Stopped(self.code.mnemonics[instruction.mnemonic].clone()))),
        }
        match (&instruction.op, &instruction.accesses[..]) {
            (&Op::Load { transfer, .. }, [access]) if transfer.ty.bits <= 64 && access.space != Space::Cluster => {
                let place = self.place(access.space, access.address);
                for at in 0..transfer.lanes {
                    let load = |result| Action::Load { place: lane(place, at, transfer.ty), ty: transfer.ty, result };
                    self.result(at.into()).into_iter().for_each(|result| self.push(load(result)));
                }
            }
            (&Op::Store(transfer), [access]) if transfer.ty.bits <= 64 && access.space != Space::Cluster => {
                let (place, size) = (self.place(access.space, access.address), Some(transfer.ty.bits / 8));
                for at in 0..transfer.lanes {
                    if instruction.operands.get(usize::from(at)) != Some(&Operand::Sink) {
                        let value = self.operand(at.into(), transfer.ty);
                        self.push(Action::Store { place: lane(place, at, transfer.ty), size, value });
                    }
                }
            }
            (_, []) if instruction.sync == Sync::None && instruction.operands.len() <= 4 => {
                let operands = [0, 1, 2, 3].map(|at| self.unmodelled_operand(at));
                for at in 0..instruction.results.len() {
                    self.result(at).into_iter().for_each(|result| self.push(Action::Combine { result, operands }));
                }
            }
            (_, accesses) => {
                accesses.iter().for_each(|access| self.update(access));
                self.forget_results();
            }
        }
    }

    /// An operand whose type is not known, so that a float literal counts as its bits.
    fn unmodelled_operand(&mut self, at: usize) -> u32 {
        match self.instruction.operands.get(at) {
            Some(&Operand::Single(bits)) => self.number(bits.into()),
            Some(&operand) => self.read(operand, WORD),
            None => ZERO,
        }
    }

    fn update(&mut self, access: &Access) {
        let instruction = self.instruction;
        // A thread can wait for another by repeating a read that is ordered, so such a read counts as a fence does.
        if access.is_ordered && self.used.needs_any(instruction) {
            self.push(Action::Order(Sync::Fence));
        }
        if !access.direction.writes() || access.space == Space::Described {
            return;
        }
        let place = self.place(access.space, access.address);
        let size = if let Extent::Bytes { count, .. } = access.extent { Some(count) } else { None };
        let is_atomic = matches!(instruction.op, Op::Atomic(_)) && access.direction == Direction::Update;
        let adds = is_atomic
            && self.code.mnemonics[instruction.mnemonic].split('.').all(|part| !matches!(part, "exch" | "cas"));
        let (value, kind) = match adds {
            true => (self.unmodelled_operand(0), UpdateKind::Add),
            false if is_atomic => (self.unmodelled_operand(0), UpdateKind::Other),
            false => (UNKNOWN, UpdateKind::Other),
        };
        self.push(Action::Update { place, size, value, kind });
    }
}

/// The place of lane `at` of a vector.
fn lane(first: Place, at: u8, ty: Type) -> Place {
    Place { offset: first.offset.wrapping_add(i64::from(at) * i64::from(ty.bits / 8)), ..first }
}
