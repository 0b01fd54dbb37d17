//! The power of two that each register is certain to be a multiple of.
//!
//! ```text
//! mul.wide.s32 %rd2, %r1, 4;
//! add.s64 %rd3, %rd1, %rd2;
//! ```
//!
//! If `%rd1` is a multiple of 16, then `%rd3` is a multiple of 4. The pass ignores the order of the instructions.

use launch_ptx::ir::{Arithmetic, Class, Code, Function, Instruction, Op, Operand};

/// No access needs more trailing zeros.
const MOST_ZEROS: u32 = 8;

/// For each register of one function, how many of its lowest bits are always 0.
pub struct Alignments<'c> {
    code: &'c Code,
    first_register: u32,
    zeros: Vec<u32>,
}

impl<'c> Alignments<'c> {
    /// Works them out for `function`. `of_load` gives the alignment of what a load reads, or 1.
    pub fn of(code: &'c Code, function: &Function, of_load: impl Fn(&Instruction) -> u32) -> Self {
        let first_register = function.registers.start;
        let mut all = Self { code, first_register, zeros: vec![MOST_ZEROS; function.registers.len()] };
        let mut readers = vec![Vec::new(); function.registers.len()];
        for at in function.instructions.clone() {
            let read = code.instructions[at].operands.iter().filter_map(|operand| operand.register());
            read.for_each(|register| readers[(register.0 - first_register) as usize].push(at));
        }
        let parameters = function.parameters.iter().filter_map(|parameter| parameter.register());
        parameters.for_each(|register| all.zeros[(register.0 - first_register) as usize] = 0);

        let mut pending = Vec::from_iter(function.instructions.clone().rev());
        while let Some(at) = pending.pop() {
            let instruction = &code.instructions[at];
            let zeros = match instruction.op {
                Op::Compute(arithmetic, ty) if ty.class != Class::Float => {
                    all.of_result(arithmetic, &instruction.operands)
                }
                Op::Load { .. } => of_load(instruction).trailing_zeros(),
                _ => 0,
            };
            for register in instruction.results.iter().flatten().map(|register| (register.0 - first_register) as usize)
            {
                if zeros < all.zeros[register] {
                    all.zeros[register] = zeros;
                    pending.extend(&readers[register]);
                }
            }
        }
        all
    }

    /// A power of two that `operand` is always a multiple of.
    pub fn of_operand(&self, operand: Operand) -> u32 {
        1 << self.zeros(operand)
    }

    fn zeros(&self, operand: Operand) -> u32 {
        let of_variable = |at: usize| self.code.variables[at].alignment.trailing_zeros();
        MOST_ZEROS.min(match operand {
            Operand::Register(register) => self.zeros[(register.0 - self.first_register) as usize],
            Operand::Integer(value) => value.trailing_zeros(),
            Operand::Variable(at) => of_variable(at),
            Operand::Within(at, offset) => of_variable(at).min(offset.trailing_zeros()),
            _ => 0,
        })
    }

    fn of_result(&self, arithmetic: Arithmetic, operands: &[Operand]) -> u32 {
        use Arithmetic::*;
        let [a, b, c] = [0, 1, 2].map(|at| operands.get(at).map_or(MOST_ZEROS, |&operand| self.zeros(operand)));
        match (arithmetic, operands.get(1)) {
            (Mov | Cvta { .. } | Neg, _) => a,
            (Convert { from, saturates: false, .. }, _) if from.class != Class::Float => a,
            (Add | Sub | Or | Xor | Min | Max | Selp, _) => a.min(b),
            (And, _) => a.max(b),
            (Mad | MadWide, _) => (a + b).min(c),
            (Shl, Some(&Operand::Integer(count @ ..64))) => a + count as u32,
            (Shl, _) => a,
            (Shr, Some(&Operand::Integer(count @ ..64))) => a.saturating_sub(count as u32),
            _ => 0,
        }
    }
}
