//! Gathers what each instruction tells about the types of the values that it names.

use launch_ptx::ir::{Arithmetic, Class, Code, Comparison, Instruction, Op, Operand, Special, Type};

use super::typing::{AS_FLOAT_BITS, BITS, FACTOR, INTEGER, NULL_TEST, SIGNED, Typing, UNSIGNED, Uses};
use crate::values::{Graph, Id, Node};

/// A shift by at most this is a product or a quotient. A longer one may take a float apart.
const LONGEST_PRODUCT: u64 = 12;

/// What the instructions tell, before any of it is handed from one value to another.
pub(super) struct Evidence {
    /// For each node.
    pub(super) uses: Vec<Uses>,
    pub(super) packings: Vec<Packing>,
    /// Pairs that are compared, so that each is a pointer if the other is.
    pub(super) compared: Vec<[Id; 2]>,
}

/// `mov.b32 %r1, {%rs1, %rs2}`, or the reverse: a value, and the two halves that it is made of or split into.
pub(super) struct Packing {
    pub(super) whole: Id,
    pub(super) parts: [Id; 2],
    pub(super) bits: u8,
}

pub(super) fn gather(code: &Code, graph: &Graph) -> Evidence {
    let typings: Vec<_> = code.mnemonics.iter().map(|mnemonic| Typing::of(mnemonic)).collect();
    let mut evidence = Evidence { uses: vec![0; graph.nodes.len()], packings: Vec::new(), compared: Vec::new() };
    for instance in &graph.instances {
        let instruction = &code.instructions[instance.instruction];
        let operands = &graph.ids[instance.operands.start..instance.operands.end];
        let mut results = &graph.ids[instance.results.start..instance.results.end];
        let mut typing = typings[instruction.mnemonic];
        match (&instruction.op, results, operands) {
            (&Op::Compute(arithmetic, ty), _, &[a, ref rest @ ..]) => {
                use Arithmetic::{Div, Mad, MadHigh, Rem, Shl};
                if let (Mad | MadHigh | Div | Rem | Shl, &[b, ..]) = (arithmetic, rest) {
                    evidence.uses[a] |= FACTOR;
                    evidence.uses[b] |= FACTOR;
                }
                typing = of_arithmetic(typing, arithmetic, ty, instruction, || {
                    suits_float_bits(arithmetic, ty, graph, operands)
                });
            }
            (&Op::Compare(comparison, _, ty), _, &[a, b, ..]) => {
                typing.operands = of_comparison(typing.operands, comparison, ty, instruction.operands[1]);
                evidence.compared.push([a, b]);
            }
            (Op::Repack(ty), &[whole], &[low, high]) | (Op::Repack(ty), &[low, high], &[whole]) => {
                evidence.packings.push(Packing { whole, parts: [low, high], bits: ty.bits });
            }
            (Op::Repack(_), ..) => typing = Typing::all(BITS),
            // `ld.global.s8 %r1, [%rd1]` extends a sign, which only an integer has.
            (Op::Load { transfer, .. }, ..)
                if transfer.ty.class == Class::Signed
                    && matches!(instruction.results[0], Some(register) if code.registers[register.0 as usize] > transfer.ty.bits) =>
            {
                typing = Typing { results: INTEGER | SIGNED, ..Typing::all(0) };
            }
            (Op::Load { .. }, ..) => typing.typed = 0,
            (Op::Store(transfer), ..) => typing.typed = transfer.lanes.into(),
            (Op::Tile, [.., elements], _) => results = std::slice::from_ref(elements),
            _ => {}
        }

        for &result in results {
            evidence.uses[result] |= typing.results;
        }
        let factors = if typing.accumulates { operands.len().saturating_sub(results.len()) } else { usize::MAX };
        let mut at = 0;
        while at < operands.len() {
            if at < typing.typed {
                evidence.uses[operands[at]] |= if at < factors { typing.operands } else { typing.results };
            }
            if matches!(instruction.operands[at], Operand::Special(special) if !matches!(special, Special::Other | Special::ReservedShared))
            {
                evidence.uses[operands[at]] |= INTEGER;
            }
            at += 1;
        }
    }
    evidence
}

/// `typing`, corrected for what the operands of `instruction` show.
fn of_arithmetic(
    typing: Typing,
    arithmetic: Arithmetic,
    ty: Type,
    instruction: &Instruction,
    suits_float_bits: impl Fn() -> bool,
) -> Typing {
    let both = |results, operands| Typing { results, operands, ..typing };
    match (arithmetic, instruction.operands.get(1)) {
        // `shl.b32 %r2, %r1, 2` is how a compiler writes `4 * i`, and `shr.s32 %r2, %r1, 2` ends a signed `i / 4`.
        (Arithmetic::Shl, Some(Operand::Integer(..=LONGEST_PRODUCT))) => both(INTEGER, INTEGER),
        (Arithmetic::Shr, Some(Operand::Integer(..=LONGEST_PRODUCT))) if ty.class == Class::Signed => {
            both(INTEGER | SIGNED, INTEGER | SIGNED)
        }
        // Floats are packed into wider integers and cut out of them, as by `cvt.u32.u16`. Their sign is never extended.
        (Arithmetic::Convert { from, .. }, _) if ty.class != Class::Float && from.class != Class::Float => {
            match (from.bits < ty.bits, from.class) {
                (true, Class::Signed) => both(INTEGER | SIGNED, INTEGER | SIGNED),
                (true, _) => both(0, UNSIGNED),
                (false, _) => both(0, 0),
            }
        }
        _ if ty.class != Class::Float && suits_float_bits() => {
            both(typing.results | AS_FLOAT_BITS, typing.operands | AS_FLOAT_BITS)
        }
        _ => typing,
    }
}

/// Whether a constant among `operands` reaches the upper part of a word, where a float has its exponent:
///
/// ```text
/// and.b32 %r2, %r1, 2139095040;
/// shr.u32 %r3, %r2, 23;
/// ```
fn suits_float_bits(arithmetic: Arithmetic, ty: Type, graph: &Graph, operands: &[Id]) -> bool {
    let magnitude = |value: u64| (value << (64 - ty.bits)).cast_signed().unsigned_abs() >> (64 - ty.bits);
    let is_past = |least: u64| {
        operands.iter().any(|&id| matches!(graph.nodes[id], Node::Constant(value) if magnitude(value) >= least))
    };
    match arithmetic {
        // A signed quotient starts from the sign: `shr.s32 %r2, %r1, 31`.
        Arithmetic::Shr if ty.class == Class::Signed && is_past(u64::from(ty.bits) - 1) => false,
        Arithmetic::Shl | Arithmetic::Shr | Arithmetic::Bfe => {
            ty.bits < 64 && is_past(LONGEST_PRODUCT + 1) || is_past(48)
        }
        Arithmetic::And | Arithmetic::Or | Arithmetic::Xor if ty.bits < 64 => is_past(1 << 12),
        Arithmetic::Add | Arithmetic::Sub | Arithmetic::Mad => is_past(if ty.bits < 64 { 1 << 23 } else { 1 << 52 }),
        _ => false,
    }
}

/// The `uses` of the operands of a comparison, corrected for what they are compared with.
fn of_comparison(uses: Uses, comparison: Comparison, ty: Type, with: Operand) -> Uses {
    match with {
        // `setp.lt.s32 %p1, %r1, 0` and `setp.gt.s32 %p1, %r1, -1` test the sign of a float too.
        Operand::Integer(0) if uses & SIGNED != 0 && comparison.equal == comparison.greater => BITS | SIGNED,
        Operand::Integer(u64::MAX) if uses & SIGNED != 0 && comparison.equal == comparison.less => BITS | SIGNED,
        // `setp.eq.s64 %p1, %rd1, 0` may test a pointer.
        Operand::Integer(0) if ty.bits == 64 && uses == INTEGER => NULL_TEST,
        _ => uses,
    }
}
