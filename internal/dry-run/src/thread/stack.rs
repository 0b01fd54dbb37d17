//! What a thread is known to have stored on its stack.

use crate::value::known::{Kind, Value};

/// The most stored values that are kept. Past this, the oldest becomes unknown.
const MOST_CELLS: usize = 256;

/// Some bytes of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Span {
    pub(super) variable: u32,
    pub(super) offset: i64,
    pub(super) size: u8,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub(super) span: Span,
    pub(super) value: Value,
}

/// The known values on the stack. No two cells overlap, and bytes in no cell are unknown.
#[derive(Clone, Debug, Default)]
pub(super) struct Stack(pub(super) Vec<Cell>);

impl Span {
    #[inline(always)]
    fn overlaps(&self, other: &Self) -> bool {
        self.variable == other.variable
            && self.offset < other.offset + other.size as i64
            && other.offset < self.offset + self.size as i64
    }
}

impl Stack {
    /// The instructions that one search of the stack is charged as.
    pub(super) fn cost(&self) -> usize {
        self.0.len() / 4
    }

    /// The instructions that one search for each of its cells is charged as.
    pub(super) fn cost_for_each(&self) -> usize {
        self.0.len() * (2 + self.cost() / 4)
    }

    pub(super) fn exactly(&self, span: Span) -> Value {
        self.0.iter().rfind(|cell| cell.span == span).map_or(Value::UNKNOWN, |cell| cell.value)
    }

    pub(super) fn read(&self, span: Span) -> Value {
        let (mut bits, mut bytes) = (0, 0);
        for cell in self.0.iter().rev().filter(|cell| cell.span.overlaps(&span)) {
            if cell.span == span {
                return cell.value;
            } else if !cell.value.is_constant() {
                return Value::UNKNOWN;
            }
            let ahead = cell.span.offset - span.offset;
            bits |= if ahead < 0 { cell.value.bits >> (-8 * ahead) } else { cell.value.bits << (8 * ahead) };
            bytes += (ahead + i64::from(cell.span.size)).min(span.size.into()) - ahead.max(0);
        }
        if bytes == span.size.into() { Value::number(bits).within(8 * span.size) } else { Value::UNKNOWN }
    }

    pub(super) fn write(&mut self, span: Span, value: Value) {
        self.0.retain(|cell| !cell.span.overlaps(&span));
        if value.kind != Kind::Unknown {
            self.add(Cell { span, value: value.within(8 * span.size) });
        }
    }

    fn add(&mut self, cell: Cell) {
        if self.0.len() == MOST_CELLS {
            self.0.remove(0);
        }
        self.0.push(cell);
    }

    pub(super) fn forget(&mut self, is_forgotten: impl Fn(u32) -> bool) {
        self.0.retain(|cell| !is_forgotten(cell.span.variable));
    }

    pub(super) fn copy(&mut self, from: u32, to: u32) {
        let moved = |cell: &Cell| Cell { span: Span { variable: to, ..cell.span }, ..*cell };
        let cells: Vec<Cell> = self.0.iter().filter(|cell| cell.span.variable == from).map(moved).collect();
        self.forget(|variable| variable == to);
        cells.into_iter().for_each(|cell| self.add(cell));
    }

    /// Joins two stacks: keeps only what is known in both.
    pub(super) fn or(&mut self, other: &Self) {
        self.0.retain_mut(|cell| {
            cell.value = cell.value.or(&other.exactly(cell.span));
            cell.value.kind != Kind::Unknown
        });
    }
}
