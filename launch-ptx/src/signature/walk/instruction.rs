//! Adds one instruction to the graph.

use super::{Call, Walker};
use crate::code::{Arithmetic, Class, Instruction, Op, Operand, Space, Transfer, Type};
use crate::signature::graph::{Access, Direction, Id, Node, Packing, Widths};
use crate::signature::uses::{AS_FLOAT_BITS, BITS, FACTOR, Form, INTEGER, NULL_TEST, SIGNED, Typing, UNSIGNED};

/// A shift by more may take a float apart. One by less is a product or a quotient.
const LONGEST_PRODUCT: u64 = 12;

/// Whether a constant among `operands` reaches the upper part of a word, where a float has its exponent.
fn suits_float_bits(arithmetic: Arithmetic, ty: Type, operands: [&Node; 3]) -> bool {
    let magnitude = |value: u64| (value << (64 - ty.bits)).cast_signed().unsigned_abs() >> (64 - ty.bits);
    let is_past = |least: u64| {
        operands.iter().any(|operand| matches!(operand, Node::Constant(value) if magnitude(*value) >= least))
    };
    match arithmetic {
        // A signed quotient starts from the sign.
        Arithmetic::Shr if ty.class == Class::Signed && is_past(u64::from(ty.bits) - 1) => false,
        Arithmetic::Shl | Arithmetic::Shr | Arithmetic::Bfe => {
            ty.bits < 64 && is_past(LONGEST_PRODUCT + 1) || is_past(48)
        }
        Arithmetic::And | Arithmetic::Or | Arithmetic::Xor if ty.bits < 64 => is_past(1 << 12),
        Arithmetic::Add | Arithmetic::Sub | Arithmetic::Mad => is_past(if ty.bits < 64 { 1 << 23 } else { 1 << 52 }),
        _ => false,
    }
}

impl Walker<'_> {
    pub(super) fn instruction(&mut self, call: &mut Call<'_>, instruction: &Instruction) {
        let (mut operands, mut addresses, mut results) = (Vec::new(), Vec::new(), Vec::new());
        for &operand in &instruction.operands {
            operands.push(self.read(call, operand));
        }
        for address in &instruction.addresses {
            addresses.push(self.read(call, address.base));
        }
        for result in &instruction.results {
            let id =
                if let Some(register) = *result { call.write(register) } else { self.graph.add(Node::Constant(0)) };
            let is_wide = matches!(result, Some(register) if self.code.registers[register.0 as usize] >= 64);
            self.graph.nodes[id] = Node::Opaque { is_wide };
            results.push(id);
        }

        let mut typing = self.typings[instruction.mnemonic];
        match (&instruction.op, &results[..], &operands[..]) {
            (&Op::Compute(arithmetic, ty), &[result], [_, ..]) => {
                if let Some(node) = self.compute(arithmetic, ty, instruction, &operands, &mut typing) {
                    self.graph.nodes[result] = node;
                }
            }
            (Op::Compare(comparison, ..), _, &[a, b, ..]) => {
                // The sign of a float is tested as that of an integer.
                let is_sign = typing.operands & SIGNED != 0
                    && match instruction.operands[1] {
                        Operand::Integer(0) => comparison.equal == comparison.greater,
                        Operand::Integer(u64::MAX) => comparison.equal == comparison.less,
                        _ => false,
                    };
                let is_null = matches!(instruction.op, Op::Compare(_, _, Type { bits: 64, .. }))
                    && typing.operands == INTEGER
                    && instruction.operands[1] == Operand::Integer(0);
                typing.operands = if is_sign {
                    BITS | SIGNED
                } else if is_null {
                    NULL_TEST
                } else {
                    typing.operands
                };
                self.graph.compared.push([a, b]);
                results.iter().for_each(|&result| self.graph.nodes[result] = Node::Number(a, b));
            }
            (Op::Repack(ty), &[whole], &[low, high]) | (Op::Repack(ty), &[low, high], &[whole]) => {
                self.graph.packings.push(Packing { whole, parts: [low, high], bits: ty.bits });
                self.graph.lost.push(whole);
            }
            (Op::Repack(_), ..) => (typing.results, typing.operands, typing.typed) = (BITS, BITS, usize::MAX),
            (_, &[result, ..], &[source, ..]) if typing.form == Form::Shuffle => {
                self.graph.nodes[result] = Node::Copy(source);
            }
            (Op::SystemCall(given), ..) => {
                for operand in given {
                    if let Operand::Register(register) = *operand {
                        self.graph.nodes[call.write(register)] = Node::Opaque { is_wide: true };
                    }
                }
            }
            (Op::Unknown(_), ..) => self.graph.has_gaps = true,
            (Op::Unmodelled(_), ..) if typing.form == Form::Hint => {}
            (Op::Unmodelled(_), ..) => self.graph.lost.extend(operands.iter().chain(&addresses)),
            _ if addresses.is_empty() => {}
            _ => return self.access(call.frame, instruction, &addresses, &results, &operands),
        }

        for &result in &results {
            self.graph.uses[result] |= typing.results;
        }
        let sums = if typing.form == Form::Product { operands.len().saturating_sub(results.len()) } else { usize::MAX };
        let mut at = 0;
        while at < operands.len() && at < typing.typed {
            self.graph.uses[operands[at]] |= if at < sums { typing.operands } else { typing.results };
            at += 1;
        }
    }

    /// The result of `arithmetic`, unless it is opaque. `typing` is narrowed by the operands.
    fn compute(
        &mut self,
        arithmetic: Arithmetic,
        ty: Type,
        instruction: &Instruction,
        operands: &[Id],
        typing: &mut Typing,
    ) -> Option<Node> {
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        let constant =
            if let Some(&Operand::Integer(value)) = instruction.operands.get(1) { Some(value) } else { None };
        if let Arithmetic::Mad | Arithmetic::MadHigh | Arithmetic::Div | Arithmetic::Rem | Arithmetic::Shl = arithmetic
        {
            self.graph.uses[a] |= FACTOR;
            self.graph.uses[b] |= FACTOR;
        }
        if ty.class != Class::Float
            && suits_float_bits(arithmetic, ty, [a, b, operands[operands.len() - 1]].map(|id| &self.graph.nodes[id]))
        {
            (typing.results, typing.operands) = (typing.results | AS_FLOAT_BITS, typing.operands | AS_FLOAT_BITS);
        }
        Some(match (arithmetic, constant) {
            (Arithmetic::Mov, _) if typing.form == Form::Cast => Node::Cast(a),
            (Arithmetic::Mov, _) => match self.graph.nodes[a] {
                Node::Constant(bits) => Node::Constant(bits),
                _ => Node::Copy(a),
            },
            (Arithmetic::Selp | Arithmetic::Min | Arithmetic::Max, _) => Node::Choice(vec![a, b]),
            (Arithmetic::Add, _) => Node::Sum(a, b),
            (Arithmetic::Sub, _) => Node::Difference(a, b),
            (Arithmetic::Mad | Arithmetic::MadWide, _) => {
                let product = constant.map_or(Node::Number(a, b), |factor| Node::Scaled(a, factor.trailing_zeros()));
                match operands.get(2) {
                    Some(&base) => Node::Sum(base, self.graph.add(product)),
                    None => product,
                }
            }
            (Arithmetic::Shl, Some(count)) => {
                if count <= LONGEST_PRODUCT {
                    (typing.results, typing.operands) = (INTEGER, INTEGER);
                }
                Node::Scaled(a, count.min(64) as u32)
            }
            (Arithmetic::Shr, Some(..=LONGEST_PRODUCT)) if ty.class == Class::Signed => {
                (typing.results, typing.operands) = (INTEGER | SIGNED, INTEGER | SIGNED);
                Node::Number(a, b)
            }
            (Arithmetic::And, Some(mask)) if mask.cast_signed() < 0 => Node::Aligned(a),
            (Arithmetic::Or, Some(..256)) if ty.bits == 64 => Node::Aligned(a),
            (Arithmetic::And | Arithmetic::Or | Arithmetic::Xor, _) if ty.bits == 64 => {
                let is_remainder = arithmetic == Arithmetic::And && constant.is_some();
                if !is_remainder {
                    self.graph.lost.extend([a, b]);
                    return None;
                }
                Node::Number(a, b)
            }
            (Arithmetic::Convert { from, .. }, _) if ty.class != Class::Float && from.class != Class::Float => {
                // Floats are packed into wider integers and cut out of them, but their sign is never extended.
                let is_extension = from.class == Class::Signed && from.bits < ty.bits;
                typing.results = if is_extension { INTEGER | SIGNED } else { 0 };
                typing.operands = if from.bits < ty.bits && !is_extension { UNSIGNED } else { typing.results };
                Node::Resized(a, Widths { from: from.bits, to: ty.bits })
            }
            _ => Node::Number(a, b),
        })
    }

    fn access(&mut self, frame: usize, instruction: &Instruction, addresses: &[Id], results: &[Id], operands: &[Id]) {
        let uses = self.typings[instruction.mnemonic].results;
        let block = |at: usize, space, direction, value| {
            let (address, offset) = (addresses[at], instruction.addresses[at].offset);
            Access { address, offset, space, bytes: 0, is_lane: true, direction, value, frame }
        };
        let graph = &mut self.graph;
        let (Transfer { space, ty, lanes }, direction, values) = match instruction.op {
            Op::Load { transfer, .. } => (transfer, Direction::Load, results),
            Op::Store(transfer) => (transfer, Direction::Store, &operands[..operands.len().min(transfer.lanes.into())]),
            Op::Atomic(transfer) => (transfer, Direction::Update, &[results, operands].concat()[..]),
            Op::Copy(_) => {
                let value = graph.add(Node::Opaque { is_wide: false });
                graph.accesses.push(block(0, Space::Shared, Direction::Store, value));
                return graph.accesses.push(block(1, Space::Global, Direction::Load, value));
            }
            Op::Rows { is_write, .. } => {
                let (direction, values) =
                    if is_write { (Direction::Store, operands) } else { (Direction::Load, results) };
                let each = |&value: &Id| Access { bytes: 4, ..block(0, Space::Shared, direction, value) };
                return graph.accesses.extend(values.iter().map(each));
            }
            Op::Tile(tile) => {
                let direction = if tile.is_write { Direction::Store } else { Direction::Load };
                let value = graph.add(Node::Opaque { is_wide: false });
                graph.uses[value] = uses;
                let bytes = tile.element_size.into();
                return graph.accesses.push(Access { bytes, is_lane: false, ..block(0, tile.space, direction, value) });
            }
            _ => return,
        };
        for (at, &value) in values.iter().enumerate() {
            let is_extended = direction == Direction::Load
                && ty.class == Class::Signed
                && matches!(instruction.results[at], Some(register) if self.code.registers[register.0 as usize] > ty.bits);
            graph.uses[value] |= if is_extended { INTEGER | SIGNED } else { uses };
            let mut access =
                Access { bytes: (ty.bits / 8).into(), is_lane: lanes > 1, ..block(0, space, direction, value) };
            access.offset += (at % usize::from(lanes)) as i64 * i64::from(access.bytes);
            graph.accesses.push(access);
            // A small argument is passed as a word, and read as itself.
            if let (Space::Thread, Direction::Store, &Node::Resized(value, Widths { from: from @ ..32, .. })) =
                (space, direction, &graph.nodes[value])
                && from < ty.bits
            {
                graph.accesses.push(Access { bytes: (from / 8).into(), value, ..access });
            }
        }
    }
}
