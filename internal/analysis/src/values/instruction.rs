//! Adds one instruction to the graph.

use launch_ptx::ir::{Arithmetic, Class, Direction, Extent, Instruction, Op, Operand, Space, Type};

use super::build::{Builder, Call};
use super::{Graph, Id, Instance, Move, Node, Widths};

impl Builder<'_> {
    /// Adds the instruction at this `position`, which is no return and no call that is followed.
    pub(super) fn instruction(&mut self, call: &mut Call<'_>, position: usize) {
        let (instruction, first) = (&self.code.instructions[position], self.graph.ids.len());
        for &operand in &instruction.operands {
            let id = self.read(call, operand);
            self.graph.ids.push(id);
        }
        let first_address = self.graph.ids.len();
        for access in &instruction.accesses {
            let id = self.read(call, access.address.base);
            self.graph.ids.push(id);
        }
        let first_result = self.graph.ids.len();
        for result in &instruction.results {
            let id =
                if let Some(register) = *result { call.write(register) } else { self.graph.add(Node::Constant(0)) };
            let is_wide = matches!(result, Some(register) if self.code.registers[register.0 as usize] >= 64);
            self.graph.nodes[id] = Node::Opaque { is_wide };
            self.graph.ids.push(id);
        }
        if let Op::Tile = instruction.op {
            let elements = self.graph.add(Node::Opaque { is_wide: false });
            self.graph.ids.push(elements);
        }

        let ids = std::mem::take(&mut self.graph.ids);
        let (operands, addresses, results) =
            (first..first_address, first_address..first_result, first_result..ids.len());
        let values = Values {
            operands: &ids[first..first_address],
            addresses: &ids[addresses.clone()],
            results: &ids[first_result..],
        };
        self.graph.connect(instruction, values, self.moves_across_lanes[instruction.mnemonic]);
        if !instruction.accesses.is_empty() {
            self.graph.add_moves(instruction, values, call.frame);
        }
        self.graph.instances.push(Instance { instruction: position, frame: call.frame, operands, addresses, results });
        self.graph.ids = ids;
    }
}

/// The nodes of one instance of an instruction.
#[derive(Clone, Copy)]
struct Values<'a> {
    operands: &'a [Id],
    addresses: &'a [Id],
    results: &'a [Id],
}

impl Graph {
    /// Says how the results, which are opaque so far, are made from the operands.
    fn connect(&mut self, instruction: &Instruction, values: Values<'_>, moves_across_lanes: bool) {
        match (&instruction.op, values.results, values.operands) {
            (&Op::Compute(arithmetic, ty), &[result], [_, ..]) => {
                if let Some(node) = self.compute(arithmetic, ty, instruction, values.operands) {
                    self.nodes[result] = node;
                }
            }
            (Op::Compare(..), results, &[a, b, ..]) => {
                results.iter().for_each(|&result| self.nodes[result] = Node::Number(a, b));
            }
            (Op::Repack(_), &[whole], [_, _]) | (Op::Repack(_), [_, _], &[whole]) => self.escaped.push(whole),
            (_, &[result, ..], &[source, ..]) if moves_across_lanes => self.nodes[result] = Node::Copy(source),
            (Op::Call(..) | Op::Unknown(_), ..) => self.has_gaps = true,
            (Op::Unmodelled, ..) if !instruction.accesses.iter().any(|access| access.direction == Direction::Hint) => {
                self.escaped.extend(values.operands.iter().chain(values.addresses));
            }
            _ => {}
        }
    }

    /// The result of `arithmetic`, unless it is opaque.
    fn compute(
        &mut self,
        arithmetic: Arithmetic,
        ty: Type,
        instruction: &Instruction,
        operands: &[Id],
    ) -> Option<Node> {
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        let constant =
            if let Some(&Operand::Integer(value)) = instruction.operands.get(1) { Some(value) } else { None };
        Some(match (arithmetic, constant) {
            (Arithmetic::Cvta { .. }, _) => Node::Cast(a),
            (Arithmetic::Mov, _) => match self.nodes[a] {
                Node::Constant(bits) => Node::Constant(bits),
                _ => Node::Copy(a),
            },
            (Arithmetic::Selp | Arithmetic::Min | Arithmetic::Max, _) => Node::Choice(vec![a, b]),
            (Arithmetic::Add, _) => Node::Sum(a, b),
            (Arithmetic::Sub, _) => Node::Difference(a, b),
            (Arithmetic::Mad | Arithmetic::MadWide, _) => {
                let product = constant.map_or(Node::Number(a, b), |factor| Node::Scaled(a, factor.trailing_zeros()));
                match operands.get(2) {
                    Some(&base) => Node::Sum(base, self.add(product)),
                    None => product,
                }
            }
            (Arithmetic::Shl, Some(count)) => Node::Scaled(a, count.min(64) as u32),
            // `and.b64 %rd2, %rd1, -16` rounds an address down. `or.b64 %rd2, %rd1, 4` adds to an aligned one.
            (Arithmetic::And, Some(mask)) if mask.cast_signed() < 0 => Node::Aligned(a),
            (Arithmetic::Or, Some(..256)) if ty.bits == 64 => Node::Aligned(a),
            // `and.b64 %rd2, %rd1, 15` is a remainder. Any other logic on 64 bits may still give an address.
            (Arithmetic::And, Some(_)) => Node::Number(a, b),
            (Arithmetic::And | Arithmetic::Or | Arithmetic::Xor, _) if ty.bits == 64 => {
                self.escaped.extend([a, b]);
                return None;
            }
            (Arithmetic::Convert { from, .. }, _) if ty.class != Class::Float && from.class != Class::Float => {
                Node::Resized(a, Widths { from: from.bits, to: ty.bits })
            }
            _ => Node::Number(a, b),
        })
    }

    fn add_moves(&mut self, instruction: &Instruction, values: Values<'_>, frame: usize) {
        let Values { operands, addresses, results } = values;
        let block = |at: usize, value| {
            let access = &instruction.accesses[at];
            let (address, offset, space, direction) =
                (addresses[at], access.address.offset, access.space, access.direction);
            Move { address, offset, space, bytes: 0, is_lane: true, direction, value, frame, is_of_slot: false }
        };
        let (transfer, values) = match (&instruction.op, instruction.accesses[0].extent) {
            (&Op::Load { transfer, .. }, _) => (transfer, results),
            (&Op::Store(transfer), _) => (transfer, &operands[..transfer.lanes.into()]),
            (&Op::Atomic(transfer), _) => (transfer, &[results, operands].concat()[..]),
            (Op::Copy, _) => {
                let value = self.add(Node::Opaque { is_wide: false });
                return self.moves.extend([block(0, value), block(1, value)]);
            }
            (Op::Rows, _) => {
                let each = |&value: &Id| Move { bytes: 4, space: Space::Shared, ..block(0, value) };
                return self.moves.extend(results.iter().chain(operands).map(each));
            }
            (Op::Tile, Extent::Tile(tile, _)) => {
                let each =
                    |&value: &Id| Move { bytes: (tile.element_bits / 8).into(), is_lane: false, ..block(0, value) };
                return self.moves.extend(results.last().map(each));
            }
            _ => return,
        };
        let bytes = u32::from(transfer.ty.bits / 8);
        for (at, &value) in values.iter().enumerate() {
            let mut own = Move { bytes, is_lane: transfer.lanes > 1, ..block(0, value) };
            own.offset += (at % usize::from(transfer.lanes)) as i64 * i64::from(bytes);
            self.moves.push(own);
            if own.direction == Direction::Write && own.space.is_private() {
                self.add_narrow_stores(own);
            }
        }
    }

    /// A small argument is passed as a word, and read as itself. So the store of the word also counts as a smaller one.
    ///
    /// ```text
    /// cvt.u32.u16 %r1, %rs1;  st.param.b32 [param0], %r1;  st.param.b32 [param1], 1;    // in the caller
    /// ld.param.u16 %rs2, [param0];  ld.param.s8 %rs3, [param1];                         // in the callee
    /// ```
    fn add_narrow_stores(&mut self, word: Move) {
        match self.nodes[word.value] {
            Node::Resized(value, Widths { from: from @ ..32, .. }) if u32::from(from / 8) < word.bytes => {
                self.moves.push(Move { bytes: (from / 8).into(), value, ..word });
            }
            Node::Constant(..128) if word.space == Space::Param && word.bytes == 4 => {
                self.moves.extend([1, 2].map(|bytes| Move { bytes, ..word }));
            }
            _ => {}
        }
    }
}
