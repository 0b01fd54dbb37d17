//! Writes the [products and sums](crate::plan::products) whose rounding the checks must not change.

use launch_ptx::ir::Operand;

use super::writer::{Value, Writer};
use crate::plan::products::{Term, Unrounded};

impl Writer<'_> {
    /// Copies the factors of the product at this position, since their registers may change before its sums.
    pub(super) fn keep_factors(&mut self, at: usize) {
        let factors = [0, 1].map(|side| match self.body.instruction(at).operands[side] {
            Operand::Register(register) => {
                let bits = self.bits(register);
                op!(self, bits, "mov.b{bits}", Value::register(register))
            }
            literal => self.operand(literal),
        });
        self.factors.insert(at, factors);
    }

    /// Writes the sum at this position as an `fma` of the factors of `term`.
    pub(super) fn fused_sum(&mut self, at: usize, term: Term, when: &str) {
        let sum = self.body.instruction(at);
        let (Some(own), Some(result)) = (Unrounded::of(self.plan.kernel, sum), sum.results[0]) else { return };
        let (bits, ty, is_subtracted) = (self.bits(result), own.ty, |side| own.name == "sub" && side == 1);
        let ([first, second], other) = (self.factors[&term.product].clone(), self.operand(sum.operands[1 - term.side]));
        let [first, other] =
            [(first, term.is_negated != is_subtracted(term.side)), (other, is_subtracted(1 - term.side))]
                .map(|(value, is_negated)| if is_negated { op!(self, bits, "neg.{ty}", value) } else { value });
        let (flush, saturation) = (if own.flushes { ".ftz" } else { "" }, if own.saturates { ".sat" } else { "" });
        put!(self, "{when}fma.rn{flush}{saturation}.{ty} {}, {first}, {second}, {other};", Value::register(result));
    }
}
