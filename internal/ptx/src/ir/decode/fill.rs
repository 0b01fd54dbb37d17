//! Completes an instruction from its row of the table and its operands as they are written.

use super::operand::Written;
use crate::ir::table::{Memory, Outputs, Pattern, Row, Size, operand_count};
use crate::ir::{Access, Address, Arithmetic, Direction, Extent, Instruction, Op, Operand, Space, Sync, Unknown};

/// Sorts `written` into the results, operands and accesses of `instruction`, whose mnemonic is `text`.
///
/// `nested` has the registers that stand inside a larger operand. With no `row`, the instruction is unknown.
pub(super) fn fill(
    instruction: &mut Instruction,
    text: &str,
    row: Option<&Row>,
    written: &[Written<'_>],
    nested: &[Operand],
) {
    let outputs = row.map_or(Outputs::First, |row| row.outputs);
    let (mut addresses, mut has_list) = (Vec::new(), false);
    for (position, written) in written.iter().enumerate() {
        let items = match written {
            Written::Address(address) => {
                addresses.push(*address);
                continue;
            }
            Written::One(item) => std::slice::from_ref(item),
            Written::List(items) => {
                has_list = true;
                items
            }
        };
        let is_output = match outputs {
            Outputs::None => false,
            Outputs::First | Outputs::Accumulator => position == 0,
            Outputs::BeforeAddress => addresses.is_empty(),
        };
        for item in items {
            if is_output {
                instruction.results.push(item.operand.register());
            }
            if !is_output || outputs == Outputs::Accumulator {
                instruction.operands.push(item.operand);
            }
        }
    }

    let accesses = match row.map(|row| &row.memory) {
        Some(Memory::Listed(patterns)) if patterns.len() == addresses.len() => {
            let complete = |(pattern, &address)| access(pattern, address, &instruction.operands, written);
            if patterns.is_empty() { Some(Vec::new()) } else { patterns.iter().zip(&addresses).map(complete).collect() }
        }
        Some(&Memory::Described(direction)) => {
            // `wgmma` reads through descriptors, which are not in brackets.
            addresses.extend(addresses.is_empty().then_some(Address::UNKNOWN));
            Some(of_unknown_extent(&addresses, Space::Described, direction))
        }
        _ => None,
    };
    // `bar.sync 1, 64` has a count after the barrier's number, and `bar.red.or.pred %p1, 1, 64, %p2` a predicate too.
    let is_counted = instruction.operands.len() > 1 + instruction.results.len();
    instruction.sync = match row.map_or(Sync::None, |row| row.sync) {
        Sync::Barrier if is_counted => Sync::CountedBarrier,
        sync => sync,
    };
    instruction.operands.extend_from_slice(nested);
    (instruction.op, instruction.accesses) = match (row, accesses) {
        (Some(row), Some(accesses)) => (op_for_operands(&row.op, instruction, text, has_list), accesses),
        _ => (
            Op::Unknown(Unknown::Instruction(text.to_owned())),
            of_unknown_extent(&addresses, Space::Generic, Direction::Update),
        ),
    };
}

fn of_unknown_extent(addresses: &[Address], space: Space, direction: Direction) -> Vec<Access> {
    let each = |&address| Access { address, space, direction, extent: Extent::Unknown, alignment: 1, is_ordered: true };
    addresses.iter().map(each).collect()
}

/// `None` if the operands do not fit the pattern.
fn access(pattern: &Pattern, address: Address, operands: &[Operand], written: &[Written<'_>]) -> Option<Access> {
    let Pattern { space, direction, size, mut alignment, is_ordered } = *pattern;
    let extent = match size {
        Size::Fixed(count) if direction == Direction::Update => Extent::Bytes { count, skipped: 0 },
        Size::Fixed(count) => Extent::Bytes { count, skipped: skipped_bytes(count, written) },
        Size::Counted => Extent::Counted(*operands.first()?),
        Size::CopyTarget | Size::CopySource { .. } => {
            let &[Operand::Integer(count @ (4 | 8 | 16)), ref rest @ ..] = operands else { return None };
            alignment = count as u32;
            match (size, rest) {
                (Size::CopySource { has_policy: false }, &[taken]) | (Size::CopySource { .. }, &[taken, _]) => {
                    Extent::Prefix { most: alignment, taken }
                }
                _ => Extent::Bytes { count: alignment, skipped: 0 },
            }
        }
        Size::Row { lanes } => Extent::Row { lanes },
        Size::Tile(tile) => match written {
            [_, _, Written::One(stride)] => Extent::Tile(tile, stride.operand),
            [_, _] => Extent::Tile(tile, Operand::Integer(tile.length.into())),
            // The assembler also takes a stride in parentheses.
            [_, _, Written::List(stride)] if stride.len() == 1 => Extent::Tile(tile, stride[0].operand),
            _ => return None,
        },
        Size::Unknown => Extent::Unknown,
    };
    Some(Access { address, space, direction, extent, alignment, is_ordered })
}

/// A bit for each byte of the `_` lanes, as in `st.global.v8.b32 [%rd1], {%r1, %r2, %r3, %r4, %r5, %r6, %r7, _}`.
///
/// The ISA allows such lanes only in vectors of 32 bytes.
fn skipped_bytes(count: u32, written: &[Written<'_>]) -> u32 {
    let (32, [Written::List(lanes), ..] | [_, Written::List(lanes), ..]) = (count, written) else { return 0 };
    let is_skipped =
        |byte: &usize| lanes.get(byte * lanes.len() / 32).is_some_and(|lane| lane.operand == Operand::Sink);
    (0..32).filter(is_skipped).fold(0, |all, byte| all | 1 << byte)
}

/// `op`, if the instruction has the operands that `op` is modelled for.
fn op_for_operands(op: &Op, instruction: &Instruction, text: &str, has_list: bool) -> Op {
    let fits = match (op, instruction.results.len(), instruction.operands.len()) {
        (&Op::Compute(Arithmetic::Mov, ty), 1, 2 | 4) | (&Op::Compute(Arithmetic::Mov, ty), 2 | 4, 1) if has_list => {
            return Op::Repack(ty);
        }
        (Op::Compute(arithmetic, _), results, count) => {
            results == 1 && !has_list && operand_count(*arithmetic, text) == count
        }
        (Op::Compare(_, then, _), results, count) => {
            matches!(results, 1 | 2) && count == 2 + usize::from(then.is_some())
        }
        (Op::Load { transfer, .. }, results, _) => results == transfer.lanes.into(),
        (Op::Store(transfer), _, count) => count >= transfer.lanes.into(),
        (Op::Vote(_), results, count) => results == 1 && count == 2,
        (Op::Shuffle(_), _, count) => count == 4,
        _ => true,
    };
    if fits { op.clone() } else { Op::Unmodelled }
}
