//! Which bits of each register can change what a kernel does, and so which bytes of a load are in use.
//!
//! Compilers widen loads. Here the source reads six bytes, and the last two of the eight are never looked at:
//!
//! ```text
//! ld.shared.v2.b32 {%r1, %r2}, [flag];
//! bfe.u32 %r3, %r2, 8, 8;
//! and.b32 %r4, %r2, 255;
//! ```
//!
//! The pass goes backward from each instruction that has an effect. It ignores the order of the instructions, so a bit
//! that any reader of a register needs counts for each write of that register.

use launch_ptx::ir::{Arithmetic, Class, Code, Extent, Instruction, Op, Operand, Register, Type};

const ALL: u64 = u64::MAX;

/// For each register, a mask of the bits that are in use. A register of 128 bits is used whole or not at all.
pub struct UsedBits(Vec<u64>);

impl UsedBits {
    /// Works them out for all functions of `code`.
    pub fn of(code: &Code) -> Self {
        let (mut used, mut writers) = (Self(vec![0; code.registers.len()]), vec![Vec::new(); code.registers.len()]);
        for (at, instruction) in code.instructions.iter().enumerate() {
            instruction.results.iter().flatten().for_each(|register| writers[register.0 as usize].push(at));
        }
        let returned = code.functions.iter().flat_map(|function| &function.results);
        returned.filter_map(|result| result.register()).for_each(|register| used.0[register.0 as usize] = ALL);

        // A register gains bits at most 64 times, which bounds how often an instruction is visited.
        let mut pending = Vec::from_iter(0..code.instructions.len());
        while let Some(at) = pending.pop() {
            let instruction = &code.instructions[at];
            // The carry counts as used, and each bit of the operands decides it.
            let sets_carry = matches!(instruction.op, Op::Compute(..)) && code.sets_carry(instruction);
            if !sets_carry && is_removable(instruction) && !used.needs_any(instruction) {
                continue;
            }
            let operands = instruction.operands.iter().enumerate();
            let bits = |at| if sets_carry { ALL } else { used.of_operand(instruction, at) };
            let mut needs: Vec<_> = operands.map(|(at, &operand)| (operand, bits(at))).collect();
            let addresses = instruction.accesses.iter().map(|access| access.address.base);
            needs.extend(addresses.chain(instruction.predicate).map(|operand| (operand, ALL)));
            for (operand, bits) in needs {
                let Some(Register(register)) = operand.register() else { continue };
                let own = &mut used.0[register as usize];
                if bits & !*own != 0 {
                    *own |= bits;
                    pending.extend(&writers[register as usize]);
                }
            }
        }
        used
    }

    /// Whether any result of `instruction` is in use.
    pub fn needs_any(&self, instruction: &Instruction) -> bool {
        (0..instruction.results.len()).any(|at| self.of_result(instruction, at) != 0)
    }

    /// A bit for each byte that counts of the access of `load`, which is an [`Op::Load`].
    pub fn bytes_of(&self, load: &Instruction) -> u32 {
        let (&Op::Load { transfer, used_bytes }, [access]) = (&load.op, &load.accesses[..]) else { return u32::MAX };
        let (Extent::Bytes { count, skipped }, lane) = (access.extent, u32::from(transfer.ty.bits / 8)) else {
            return u32::MAX;
        };
        let is_used = |&byte: &u32| {
            let mask = through_extension(self.of_result(load, (byte / lane) as usize), transfer.ty);
            access.is_ordered || if lane > 8 { mask != 0 } else { mask >> (byte % lane * 8) & 0xff != 0 }
        };
        (0..count.min(u32::BITS)).filter(is_used).fold(0, |all, byte| all | 1 << byte) & used_bytes & !skipped
    }

    fn of_result(&self, instruction: &Instruction, at: usize) -> u64 {
        instruction.results.get(at).copied().flatten().map_or(0, |register| self.0[register.0 as usize])
    }

    /// The bits that `instruction` needs of its operand at this position.
    fn of_operand(&self, instruction: &Instruction, at: usize) -> u64 {
        let result = self.of_result(instruction, 0);
        match instruction.op {
            Op::Store(transfer) if at < transfer.lanes.into() => low(transfer.ty.bits.into()),
            Op::Repack(ty) => {
                let lanes = instruction.results.len().max(instruction.operands.len());
                let width = u64::from(ty.bits) / lanes as u64;
                let of_lane = |lane: usize| (self.of_result(instruction, lane) & low(width)) << (lane as u64 * width);
                match instruction.results.len() {
                    1 => result >> (at as u64 * width) & low(width),
                    _ => (0..lanes).map(of_lane).fold(0, |all, one| all | one),
                }
            }
            Op::Compute(arithmetic, ty) => of_arithmetic(arithmetic, ty, &instruction.operands, at, result),
            _ => ALL,
        }
    }
}

/// Whether the assembler drops `instruction` if none of its results is used.
fn is_removable(instruction: &Instruction) -> bool {
    match instruction.op {
        Op::Compute(..) | Op::Repack(_) | Op::Compare(..) => true,
        Op::Load { .. } => instruction.accesses.iter().all(|access| !access.is_ordered),
        _ => false,
    }
}

/// A mask of the lowest `count` bits.
fn low(count: u64) -> u64 {
    if count >= 64 { ALL } else { (1 << count) - 1 }
}

/// The bits of a field of `width` bits that decide the `used` bits of a register that it is extended into.
fn of_field(used: u64, width: u64, is_signed: bool) -> u64 {
    let needs_sign = is_signed && width > 0 && used & !low(width) != 0;
    used & low(width) | if needs_sign { 1 << (width - 1) } else { 0 }
}

fn through_extension(used: u64, ty: Type) -> u64 {
    of_field(used, ty.bits.into(), ty.class == Class::Signed)
}

/// The bits of the operand at position `at` that decide the `used` bits of the result.
fn of_arithmetic(arithmetic: Arithmetic, ty: Type, operands: &[Operand], at: usize, used: u64) -> u64 {
    use Arithmetic::*;
    let constant = |at: usize| if let Some(&Operand::Integer(value)) = operands.get(at) { Some(value) } else { None };
    let (bits, is_signed) = (u64::from(ty.bits), ty.class == Class::Signed);
    let own = used & low(bits);
    match (arithmetic, at) {
        (Mov | Not | Or | Xor, _) | (Selp, 0 | 1) => own,
        (And, _) => own & constant(1 - at).unwrap_or(ALL),
        // A carry goes only upward.
        (Add | Sub | Mad | Neg, _) => low(64 - u64::from(own.leading_zeros())),
        (Shl, 0) if let Some(count @ ..64) = constant(1) => own >> count,
        (Shr, 0) if let Some(count) = constant(1).filter(|&count| count < bits) => {
            of_field(own, bits - count, is_signed) << count
        }
        (Bfe, 0)
            if let (Some(start @ ..64), Some(width @ ..=64)) = (constant(1), constant(2))
                && start + width <= bits =>
        {
            of_field(own, width, is_signed) << start
        }
        (Bfi, 0 | 1) if let (Some(start @ ..64), Some(width @ ..=64)) = (constant(2), constant(3)) => {
            if at == 0 {
                own >> start & low(width)
            } else {
                own & !(low(width) << start)
            }
        }
        // Each nibble of the selector picks one of the eight bytes of the two operands, or the sign of one.
        (Prmt, 0 | 1) if let Some(selector) = constant(2) => {
            let picked = (0..4).filter(|byte| own >> (8 * byte) & 0xff != 0).map(|byte| selector >> (4 * byte) & 7);
            picked.filter(|source| source / 4 == at as u64).fold(0, |all, source| all | 0xff << (source % 4 * 8))
        }
        (Convert { from, saturates: false, .. }, _) if ty.class != Class::Float && from.class != Class::Float => {
            through_extension(through_extension(used, ty), from)
        }
        (Convert { from, .. }, _) => low(from.bits.into()),
        _ => ALL,
    }
}
