//! Writes the [products and sums](crate::plan::products) whose rounding the checks must not change.

use launch_ptx::ir::Operand;

use super::writer::{Value, Writer};
use crate::plan::products::{Term, Unrounded};

impl Writer<'_> {
    /// Copies the factors of the product at this position, since their registers may change before its sums.
    pub(super) fn keep_factors(&mut self, at: usize) {
        let Some(result) = self.body.instruction(at).results[0] else { return };
        let bits = self.bits(result);
        // A loop may be written twice, and a sum after it must find the factors of whichever copy ran.
        let kept = self.factors.get(&at).cloned().unwrap_or_else(|| [0, 1].map(|_| self.temporary(bits)));
        let ty = Unrounded::of(self.plan.kernel, self.body.instruction(at)).map_or("", |own| own.ty);
        // A literal is converted to the type of its instruction, and halves have none.
        let ty = if matches!(ty, "f32" | "f64") { ty.to_owned() } else { format!("b{bits}") };
        for (kept, factor) in kept.iter().zip(self.factors_of(at)) {
            put!(self, "mov.{ty} {kept}, {factor};");
        }
        self.factors.insert(at, kept);
    }

    /// Writes the product at this position so that it cannot be fused.
    pub(super) fn rounded_product(&mut self, at: usize, when: &str) {
        let product = self.body.instruction(at);
        let (Some(own), Some(result)) = (Unrounded::of(self.plan.kernel, product), product.results[0]) else { return };
        let ([first, second], flush) = (self.factors_of(at), if own.flushes { ".ftz" } else { "" });
        put!(self, "{when}mul.rn{flush}.{} {}, {first}, {second};", own.ty, Value::register(result));
    }

    /// The factors of the product at this position. Those of a quotient are its dividend and the reciprocal of its divisor.
    /// The assembler first scales both, where the divisor or its reciprocal would be subnormal.
    fn factors_of(&mut self, at: usize) -> [Value; 2] {
        let (kernel, product) = (self.plan.kernel, self.body.instruction(at));
        let operands = [0, 1].map(|side| self.operand(product.operands[side]));
        if !kernel.has_word(product, "div") {
            return operands;
        }
        let flush = if kernel.has_word(product, "ftz") { ".ftz" } else { "" };
        let (size, mut scale) = (op!(self, 32, "abs.f32", operands[1]), None);
        for (applies, comparison, limit, factor) in [
            (flush.is_empty(), "lt", f32::MIN_POSITIVE, 2f32.powi(24)),
            (kernel.has_word(product, "full"), "gt", f32::MIN_POSITIVE.recip(), 0.25),
        ] {
            if applies {
                let [limit, factor, one] = [limit, factor, 1.0].map(|own| self.operand(Operand::Single(own.to_bits())));
                let is_past = op!(self, 1, "setp.{comparison}.f32", size, limit);
                scale = Some(op!(self, 32, "selp.f32", factor, scale.unwrap_or(one), is_past));
            }
        }
        let [dividend, divisor] = match scale {
            Some(scale) => operands.map(|operand| op!(self, 32, "mul.rn{flush}.f32", operand, scale)),
            None => operands,
        };
        [dividend, op!(self, 32, "rcp.approx.ftz.f32", divisor)]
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
