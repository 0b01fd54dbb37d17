//! The steps of the instructions that access memory.

use launch_ptx::code::{Arithmetic, Class, Comparison, Op, Operand, Space, Special, Tile, Transfer, Type};

use super::{Lowering, WORD};
use crate::program::step::{Access, Action, Initial, Place, Slot, UNKNOWN, ZERO};

impl Lowering<'_> {
    fn may_be_own(&self, space: Space) -> bool {
        space == Space::Thread || (space == Space::Generic && self.has_generic_stack)
    }

    fn check(&mut self, place: Place, size: Slot, aligned: u32, is_write: bool) {
        if matches!(place.space, Space::Generic | Space::Global | Space::Shared) {
            self.push(Action::Check(Access { place, size, aligned, is_write, line: self.instruction.line }));
        }
    }

    pub(super) fn access(&mut self, transfer: Transfer) {
        let (instruction, Transfer { space, ty, lanes }) = (self.instruction, transfer);
        let (place, size) = (self.place(space, instruction.addresses[0]), self.number(transfer.bytes().into()));
        let lane = |at: usize| Place { offset: place.offset + at as i64 * i64::from(ty.bits / 8), ..place };
        let is_tracked = self.may_be_own(space) && ty.bits <= 64;
        if let Op::Load { is_kept, used_bytes, .. } = instruction.op {
            // The assembler narrows a vector to the bytes that are used, and drops a load of none.
            let is_used = |byte: u32| {
                let result = instruction.results.get((byte / u32::from(ty.bits / 8)) as usize).copied().flatten();
                used_bytes >> byte & 1 == 1
                    && (is_kept || result.is_some_and(|register| self.is_read[register.0 as usize]))
            };
            let used =
                (0..transfer.bytes().min(u32::BITS)).filter(|&byte| is_used(byte)).fold(0, |all, byte| all | 1 << byte);
            self.check_used(place, transfer.bytes().min(u32::BITS), used);
            if !is_tracked || instruction.results.len() != lanes.into() {
                return self.forget_results();
            }
            for at in 0..lanes.into() {
                self.result(at).into_iter().for_each(|result| self.push(Action::Load { place: lane(at), ty, result }));
            }
            return;
        }
        self.check(place, size, transfer.bytes(), true);
        if is_tracked && matches!(instruction.op, Op::Store(_)) && instruction.operands.len() == lanes.into() {
            for at in 0..lanes.into() {
                let value = self.operand(at, ty);
                self.push(Action::Store { place: lane(at), size: Some(ty.bits / 8), value });
            }
        } else if self.may_be_own(space) {
            self.push(Action::Store { place, size: None, value: UNKNOWN });
        }
        self.forget_results();
    }

    /// Checks each aligned part of a load of `bytes` in which all are `used`, which has a bit for each.
    fn check_used(&mut self, place: Place, bytes: u32, used: u32) {
        if used.trailing_ones() >= bytes {
            let size = self.number(bytes.into());
            self.check(place, size, bytes, false);
        } else if used.trailing_zeros() < bytes {
            let half = bytes / 2;
            self.check_used(place, half, used);
            self.check_used(Place { offset: place.offset + i64::from(half), ..place }, half, used >> half);
        }
    }

    pub(super) fn copy(&mut self, bytes: u32) {
        let size = self.number(bytes.into());
        let read = match self.instruction.operands.first() {
            None => size,
            // `ignore-src`.
            Some(&(Operand::Register(register) | Operand::Not(register)))
                if self.code.registers[register.0 as usize] == 1 =>
            {
                let is_ignored = self.operand(0, Type::PREDICATE);
                self.temporary(Arithmetic::Selp, WORD, &[ZERO, size, is_ignored])
            }
            Some(_) => self.operand(0, WORD),
        };
        let (to, from) = (
            self.place(Space::Shared, self.instruction.addresses[0]),
            self.place(Space::Global, self.instruction.addresses[1]),
        );
        self.check(from, read, bytes, false);
        self.check(to, size, bytes, true);
    }

    pub(super) fn rows(&mut self, lanes: u8, is_write: bool) {
        let less = Comparison { less: true, equal: false, greater: false, unordered: false };
        let (lane, lanes, row) =
            (self.constant(Initial::Special(Special::Lane)), self.number(lanes.into()), self.number(16));
        let has_row = self.temporary(Arithmetic::Test(less), WORD, &[lane, lanes]);
        let size = self.temporary(Arithmetic::Selp, WORD, &[row, ZERO, has_row]);
        let place = self.place(Space::Shared, self.instruction.addresses[0]);
        if self.has_used_result() || is_write {
            self.check(place, size, 16, is_write);
        }
        self.forget_results();
    }

    /// The ISA does not tell which lane has which element, so each lane stands for its warp at two corners.
    pub(super) fn tile(&mut self, Tile { space, lines, length, element_size, is_write }: Tile) {
        let (first, size) = (self.place(space, self.instruction.addresses[0]), self.number(element_size.into()));
        if self.has_used_result() || is_write {
            let (stride, scale) = (self.operand(0, WORD), self.number(u64::from(lines - 1) * u64::from(element_size)));
            let stride = self.temporary(Arithmetic::Mov, Type { bits: 32, class: Class::Unsigned }, &[stride]);
            let base = self.temporary(Arithmetic::Mad, WORD, &[stride, scale, first.base]);
            let offset = first.offset.wrapping_add(i64::from(length - 1) * i64::from(element_size));
            self.check(first, size, element_size.into(), is_write);
            self.check(Place { base, offset, ..first }, size, element_size.into(), is_write);
        }
        if is_write && self.may_be_own(space) {
            self.push(Action::Store { place: first, size: None, value: UNKNOWN });
        }
        self.forget_results();
    }

    fn has_used_result(&self) -> bool {
        self.instruction.results.iter().flatten().any(|register| self.is_read[register.0 as usize])
    }
}
