//! The one shuffle whose result a lone thread knows: that of its warp's index, which kernels broadcast so
//! that the assembler takes it for uniform.

use launch_ptx::Code;
use launch_ptx::code::{Arithmetic, Instruction, Op, Operand, Special};

use super::{Lowering, WORD};
use crate::program::step::{Initial, UNKNOWN};

/// The instructions that write a register.
#[derive(Clone, Copy)]
pub(super) enum Writers<'a> {
    None,
    One(&'a Instruction),
    Several,
}

pub(super) fn writers(code: &Code) -> Vec<Writers<'_>> {
    let mut writers = vec![Writers::None; code.registers.len()];
    for instruction in &code.instructions {
        for register in instruction.results.iter().flatten() {
            let own = &mut writers[register.0 as usize];
            *own = if matches!(own, Writers::None) { Writers::One(instruction) } else { Writers::Several };
        }
    }
    writers
}

impl Lowering<'_> {
    pub(super) fn broadcast(&mut self) {
        let mut known = UNKNOWN;
        if let [value, lane, ..] = self.instruction.operands[..]
            && let Operand::Integer(0) = self.source(lane)
            && self.is_warp_index(value)
        {
            // Otherwise a warp spans rows of its block.
            let (width, lanes) = (self.constant(Initial::Special(Special::Threads(0))), self.number(31));
            let spare = self.temporary(Arithmetic::And, WORD, &[width, lanes]);
            let (is_whole, value) = (self.temporary(Arithmetic::Cnot, WORD, &[spare]), self.operand(0, WORD));
            known = self.temporary(Arithmetic::Selp, WORD, &[value, UNKNOWN, is_whole]);
        }
        self.compute(Arithmetic::Mov, WORD, self.result(0), &[known]);
        self.compute(Arithmetic::Mov, WORD, self.result(1), &[UNKNOWN]);
    }

    fn is_warp_index(&self, value: Operand) -> bool {
        let is_thread = |operand| matches!(self.source(operand), Operand::Special(Special::Thread(0)));
        match self.definition(value) {
            Some((Arithmetic::Shr, &[index, Operand::Integer(5..32)])) => is_thread(index),
            Some((Arithmetic::Div, &[index, Operand::Integer(threads)])) => threads % 32 == 0 && is_thread(index),
            _ => false,
        }
    }

    /// What `operand` is always a copy of, or else itself.
    fn source(&self, operand: Operand) -> Operand {
        if let Some((Arithmetic::Mov, &[source])) = self.definition(operand) { source } else { operand }
    }

    /// What `operand` is always computed by, and from.
    fn definition(&self, operand: Operand) -> Option<(Arithmetic, &[Operand])> {
        let Operand::Register(register) = operand else { return None };
        match self.writers[register.0 as usize] {
            Writers::One(Instruction { op: Op::Compute(op, _), guard: None, operands, .. }) => Some((*op, operands)),
            _ => None,
        }
    }
}
