//! Finds the predicates that are constant, so that the arms which they turn off can be left out.
//!
//! With `-G`, nvcc keeps both arms of `if (STAGED)`, where `STAGED` is a parameter of a template:
//!
//! ```text
//! mov.pred %p1, -1;
//! @%p1 bra $L__BB1_2;
//! ```

use launch_ptx::ir::{Arithmetic, BasicBlocks, Class, Code, Function, Instruction, Op, Operand, Type};

/// The basic blocks of `function`, without the edges that a constant predicate rules out.
pub fn pruned_blocks(code: &Code, function: &Function) -> BasicBlocks {
    let constants = Constants::of(code, function);
    BasicBlocks::of(code, function, |jump| Some(constants.value(jump.predicate?)? & 1 == 1))
}

/// The registers of one function that are written once, with a value that depends only on literals.
struct Constants {
    first_register: u32,
    values: Vec<Option<u64>>,
}

impl Constants {
    fn of(code: &Code, function: &Function) -> Self {
        let first_register = function.registers.start;
        let mut constants = Self { first_register, values: vec![None; function.registers.len()] };
        let writes = crate::reaching::write_counts(code, function);
        for instruction in &code.instructions[function.instructions.clone()] {
            if let (&[Some(result)], None) = (&instruction.results[..], instruction.predicate)
                && writes[(result.0 - first_register) as usize] == 1
            {
                constants.values[(result.0 - first_register) as usize] = constants.result(instruction);
            }
        }
        constants
    }

    #[inline(always)]
    fn value(&self, operand: Operand) -> Option<u64> {
        match operand {
            Operand::Integer(value) => Some(value),
            Operand::Register(register) => self.values[(register.0 - self.first_register) as usize],
            Operand::Not(register) => self.value(Operand::Register(register)).map(|value| !value),
            _ => None,
        }
    }

    /// Only the operations that compilers leave between a literal and a branch are folded.
    fn result(&self, instruction: &Instruction) -> Option<u64> {
        let (Op::Compute(_, ty) | Op::Compare(_, None, ty)) = instruction.op else { return None };
        let a = self.value(*instruction.operands.first()?)?;
        let operand = |at: usize| self.value(*instruction.operands.get(at)?);
        let is_integer = |ty: Type| matches!(ty.class, Class::Bits | Class::Unsigned | Class::Signed);
        Some(match instruction.op {
            _ if !is_integer(ty) => return None,
            // A predicate is true for any literal but 0.
            Op::Compute(Arithmetic::Mov, Type::PREDICATE) if matches!(instruction.operands[0], Operand::Integer(_)) => {
                (a != 0).into()
            }
            Op::Compute(Arithmetic::Mov, _) => a,
            Op::Compute(Arithmetic::Not, _) => !a,
            Op::Compute(Arithmetic::And, _) => a & operand(1)?,
            Op::Compute(Arithmetic::Or, _) => a | operand(1)?,
            Op::Compute(Arithmetic::Xor, _) => a ^ operand(1)?,
            Op::Compute(Arithmetic::Selp, _) if operand(2)? & 1 == 1 => a,
            Op::Compute(Arithmetic::Selp, _) => operand(1)?,
            Op::Compute(Arithmetic::Convert { from, saturates: false, .. }, _) if is_integer(from) => {
                extended(extended(a, from) as u64, ty) as u64
            }
            Op::Compare(test, ..) => {
                let order = extended(a, ty).cmp(&extended(operand(1)?, ty));
                ((test.less && order.is_lt()) || (test.equal && order.is_eq()) || (test.greater && order.is_gt()))
                    .into()
            }
            _ => return None,
        })
    }
}

/// The number that the low bits of `value` stand for, as a `ty`.
fn extended(value: u64, ty: Type) -> i128 {
    let (spare, top) = (64 - ty.bits, value << (64 - ty.bits));
    if ty.class == Class::Signed { (top.cast_signed() >> spare).into() } else { (top >> spare).into() }
}
