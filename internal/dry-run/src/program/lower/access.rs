//! The steps of the instructions that access memory.

use launch_ptx::ir::{self, Arithmetic, Class, Comparison, Direction, Extent, Op, Space, Special, Tile, Type};

use super::{Lowering, WORD};
use crate::program::step::{Access, Action, Initial, Place, Slot, UNKNOWN, ZERO};
use crate::report::Gap;

const COUNT: Type = Type { class: Class::Unsigned, bits: 32 };

const LESS: Comparison = Comparison { less: true, equal: false, greater: false, unordered: false };

impl Lowering<'_> {
    /// Checks each access of the instruction, and follows the values that it moves to or from the thread's stack.
    pub(super) fn accesses(&mut self) {
        let instruction = self.instruction;
        // A copy reads before it writes.
        instruction.accesses.iter().rev().for_each(|access| self.check_access(access));
        let has_generic_stack = self.has_generic_stack;
        let may_be_on_stack =
            |access: &&ir::Access| access.space.is_private() || (access.space == Space::Generic && has_generic_stack);
        for access in instruction.accesses.iter().filter(may_be_on_stack) {
            let place = self.place(access.space, access.address);
            let lane =
                |at: u8, ty: Type| Place { offset: place.offset + i64::from(at) * i64::from(ty.bits / 8), ..place };
            match instruction.op {
                Op::Load { transfer, .. } if transfer.ty.bits <= 64 => {
                    for at in 0..transfer.lanes {
                        let load = |result| Action::Load { place: lane(at, transfer.ty), ty: transfer.ty, result };
                        self.result(at.into()).into_iter().for_each(|result| self.push(load(result)));
                    }
                    return;
                }
                Op::Store(transfer) if transfer.ty.bits <= 64 => {
                    for at in 0..transfer.lanes {
                        let value = self.operand(at.into(), transfer.ty);
                        self.push(Action::Store {
                            place: lane(at, transfer.ty),
                            size: Some(transfer.ty.bits / 8),
                            value,
                        });
                    }
                }
                _ if access.direction.writes() => self.push(Action::Store { place, size: None, value: UNKNOWN }),
                _ => {}
            }
        }
        self.forget_results();
    }

    fn check_access(&mut self, access: &ir::Access) {
        let instruction = self.instruction;
        // The assembler drops a read whose results go unused.
        let is_dropped = access.direction == Direction::Read
            && !access.is_ordered
            && !instruction.results.is_empty()
            && !self.used.needs_any(instruction);
        if is_dropped
            || access.direction == Direction::Hint
            || matches!(access.space, Space::Local | Space::Param | Space::Const)
        {
            return;
        }
        let place = self.place(access.space, access.address);
        let size = match access.extent {
            _ if access.space == Space::Cluster => return self.skip_access(),
            Extent::Unknown => return self.skip_access(),
            Extent::Bytes { count: count @ ..=32, skipped } => {
                return self.check_bytes(access, place, count, self.used.bytes_of(instruction) & !skipped);
            }
            Extent::Bytes { count, .. } => self.number(count.into()),
            Extent::Counted(count) => {
                let count = self.read(count, WORD);
                self.temporary(Arithmetic::Mov, COUNT, &[count])
            }
            Extent::Prefix { most, taken } => {
                let most = self.number(most.into());
                if taken.register().is_some_and(|register| self.code.registers[register.0 as usize] == 1) {
                    let is_ignored = self.read(taken, Type::PREDICATE);
                    self.temporary(Arithmetic::Selp, WORD, &[ZERO, most, is_ignored])
                } else {
                    // The ISA does not say what a larger count reads.
                    let taken = self.read(taken, COUNT);
                    let is_larger = self.temporary(Arithmetic::Test(LESS), COUNT, &[most, taken]);
                    self.temporary(Arithmetic::Selp, COUNT, &[ZERO, taken, is_larger])
                }
            }
            Extent::Row { lanes } => {
                let (lane, lanes, row) =
                    (self.constant(Initial::Special(Special::Lane)), self.number(lanes.into()), self.number(16));
                let has_row = self.temporary(Arithmetic::Test(LESS), WORD, &[lane, lanes]);
                self.temporary(Arithmetic::Selp, WORD, &[row, ZERO, has_row])
            }
            Extent::Tile(tile, stride) => {
                let stride = self.read(stride, WORD);
                return self.check_tile(access, place, tile, stride);
            }
        };
        self.check(access, place, size, access.alignment);
    }

    fn skip_access(&mut self) {
        self.push(Action::Skip(Gap::Unmodelled(self.code.mnemonics[self.instruction.mnemonic].clone())));
    }

    fn check(&mut self, access: &ir::Access, place: Place, size: Slot, aligned: u32) {
        let (is_write, line) = (access.direction.writes(), self.instruction.line);
        let may_touch_word = self.small_atomics.may_touch_word(self.instruction);
        self.push(Action::Check(Access { place, size, aligned, is_write, may_touch_word, line }));
    }

    /// Checks each aligned part of `count` bytes in which all are `used`, which has a bit for each.
    ///
    /// The assembler may narrow an access to those parts, so only they are certain.
    fn check_bytes(&mut self, access: &ir::Access, place: Place, count: u32, used: u32) {
        if used.trailing_ones() >= count {
            let size = self.number(count.into());
            self.check(access, place, size, count);
        } else if used.trailing_zeros() < count {
            let half = count / 2;
            self.check_bytes(access, place, half, used);
            self.check_bytes(access, Place { offset: place.offset + i64::from(half), ..place }, half, used >> half);
        }
    }

    /// The ISA does not tell which lane has which element, so each lane stands for its warp at three of them: the
    /// first, the start of the second line, which shows a misaligned stride, and the last.
    fn check_tile(&mut self, access: &ir::Access, first: Place, tile: Tile, stride: Slot) {
        let element = u32::from(tile.element_bits).div_ceil(8);
        let (size, bits, byte) = (self.number(element.into()), self.number(tile.element_bits.into()), self.number(3));
        let stride = self.temporary(Arithmetic::Mov, COUNT, &[stride]);
        let stride = self.temporary(Arithmetic::Mad, WORD, &[stride, bits]);
        let stride = self.temporary(Arithmetic::Shr, WORD, &[stride, byte]);
        let mut line = |number: u16| {
            let number = self.number(number.into());
            Place { base: self.temporary(Arithmetic::Mad, WORD, &[stride, number, first.base]), ..first }
        };
        let (second, mut last) = (line(1), line(tile.lines - 1));
        last.offset += i64::from(tile.length) * i64::from(tile.element_bits) / 8 - i64::from(element);
        self.check(access, first, size, access.alignment);
        self.check(access, second, size, access.alignment);
        self.check(access, last, size, element);
    }
}
