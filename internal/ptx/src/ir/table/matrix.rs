//! The rows of the instructions with which a warp loads or stores a matrix together.

use super::mnemonic::Mnemonic;
use super::{Pattern, Row, Size};
use crate::ir::{Direction, Op, Space, Tile};

/// The m, n and k of each shape of `wmma`.
const SHAPES: [(&str, [u16; 3]); 7] = [
    ("m16n16k16", [16, 16, 16]),
    ("m8n32k16", [8, 32, 16]),
    ("m32n8k16", [32, 8, 16]),
    ("m16n16k8", [16, 16, 8]),
    ("m8n8k4", [8, 8, 4]),
    ("m8n8k32", [8, 8, 32]),
    ("m8n8k128", [8, 8, 128]),
];

/// The matrices of `a * b + c`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Matrix {
    A,
    B,
    Accumulator,
}

impl Mnemonic<'_> {
    /// `ldmatrix` and `stmatrix`.
    pub(super) fn rows(&mut self) -> Option<Row> {
        let direction = if self.name == "stmatrix" { Direction::Write } else { Direction::Read };
        let lanes = self.take_one_of(&[("x1", 8), ("x2", 16), ("x4", 32)])?;
        let (op, size) =
            if self.take("m8n8") { (Op::Rows, Size::Row { lanes }) } else { (Op::Unmodelled, Size::Unknown) };
        self.take_all("trans m16n16 m8n16 m16n8 b8x16 b6x16_p32 b4x16_p64 s4");
        Some(Row::accessing(op, [Pattern::new(self.space(), direction, size, 16)]))
    }

    /// `wmma.load` and `wmma.store`.
    pub(super) fn tile(&mut self) -> Option<Row> {
        let direction = self.take_one_of(&[("load", Direction::Read), ("store", Direction::Write)])?;
        let matrices = [("a", Matrix::A), ("b", Matrix::B), ("c", Matrix::Accumulator), ("d", Matrix::Accumulator)];
        let (matrix, [m, n, k]) = (self.take_one_of(&matrices)?, self.take_one_of(&SHAPES)?);
        let [rows, columns] = match matrix {
            Matrix::A => [m, k],
            Matrix::B => [k, n],
            Matrix::Accumulator => [m, n],
        };
        let (is_by_rows, space) = (self.take_one_of(&[("row", true), ("col", false)])?, self.space());
        let [lines, length] = if is_by_rows { [rows, columns] } else { [columns, rows] };
        let element_bits =
            self.take_one_of(&[("s4", 4), ("u4", 4), ("b1", 1)]).or(self.types.first().map(|ty| ty.bits))?;

        // The ISA asks for the alignment of a whole fragment, but GPUs need less, and programs rely on that. This is
        // the width of the loads and stores that ptxas makes, which is the same for sm_80, sm_90 and sm_120.
        let element = u32::from(element_bits / 8);
        let alignment = match (matrix, element_bits) {
            (Matrix::Accumulator, 32..) if is_by_rows != (n == 32) => 2 * element,
            (Matrix::Accumulator, _) | (_, 32..) => element.max(4),
            (_, 8) if is_by_rows != (matrix == Matrix::A) => 1,
            _ if space == Space::Shared => 16,
            _ => 4,
        };
        let pattern = Pattern::new(space, direction, Size::Tile(Tile { lines, length, element_bits }), alignment);
        Some(Row::accessing(if element == 0 { Op::Unmodelled } else { Op::Tile }, [pattern]))
    }
}
