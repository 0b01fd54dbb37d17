//! What a thread is known to have stored in its local variables, and in the parameters of its calls.

use std::ops::Range;

use super::traced::Traced;
use crate::value::integer::low;

/// The most stored values that are kept. Further ones are unknown.
const MOST_CELLS: usize = 512;

#[derive(Clone, Copy)]
struct Cell {
    /// The variable in the high half, and the offset in the low one.
    address: u64,
    size: u8,
    value: Traced,
}

/// The cells are in the order of their addresses, and no two overlap. Bytes in no cell are unknown.
#[derive(Clone, Default)]
pub(super) struct Stack(Vec<Cell>);

fn address(variable: u32, offset: u32) -> u64 {
    u64::from(variable) << 32 | u64::from(offset)
}

impl Stack {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// The positions of the cells that have any of these bytes.
    fn overlapping(&self, start: u64, size: u64) -> Range<usize> {
        let first = self.0.partition_point(|cell| cell.address + u64::from(cell.size) <= start);
        first..first + self.0[first..].iter().take_while(|cell| cell.address < start + size).count()
    }

    pub(super) fn read(&self, variable: u32, offset: u32, size: u8) -> Traced {
        let start = address(variable, offset);
        match &self.0[self.overlapping(start, size.into())] {
            [cell] if (cell.address, cell.size) == (start, size) => cell.value,
            [cell]
                if cell.value.is_number()
                    && cell.address <= start
                    && start + u64::from(size) <= cell.address + u64::from(cell.size) =>
            {
                Traced::number(low(cell.value.bits >> (8 * (start - cell.address)), 8 * size))
            }
            _ => Traced::UNTRACED,
        }
    }

    pub(super) fn write(&mut self, variable: u32, offset: u32, size: u8, value: Traced) {
        let cell = Cell { address: address(variable, offset), size, value: value.within(8 * size) };
        let replaced = self.overlapping(cell.address, size.into());
        if replaced.len() == 1 {
            self.0[replaced.start] = cell;
        } else if self.0.len() - replaced.len() < MOST_CELLS {
            self.0.splice(replaced, [cell]);
        }
    }

    pub(super) fn forget(&mut self, variable: u32) {
        self.0.drain(self.overlapping(address(variable, 0), 1 << 32));
    }

    pub(super) fn copy(&mut self, from: u32, to: u32) {
        let moved = |cell: &Cell| Cell { address: address(to, cell.address as u32), ..*cell };
        let cells: Vec<Cell> = self.0[self.overlapping(address(from, 0), 1 << 32)].iter().map(moved).collect();
        self.0.splice(self.overlapping(address(to, 0), 1 << 32), cells);
    }

    /// Joins the stacks of the two arms of a branch on the unknown `condition`.
    pub(super) fn join(&mut self, other: &Self, condition: &Traced) {
        for cell in &mut self.0 {
            let theirs = other.read((cell.address >> 32) as u32, cell.address as u32, cell.size);
            cell.value = Traced::either(condition, &cell.value, &theirs);
        }
    }
}
