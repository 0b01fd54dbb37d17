//! Arithmetic on induction variables: values that change by the same step in each iteration of a loop.
//!
//! A sum, or a product with a constant, has an exact step even if it wraps. A comparison or a widening conversion
//! behaves the same only for some number of iterations, which [`IterationBound`] records.

use launch_ptx::ir::{Arithmetic, Class, Type};

use super::integer::{low, number, range, signed};
use super::known::Value;

/// How many iterations of a loop one symbolic iteration stands for.
#[derive(Clone, Copy)]
pub(crate) struct IterationBound {
    /// The iterations, from this one on, that all take the same path with the same steps.
    pub(crate) iterations: u64,
    /// Whether some value became unknown only because it does not change by a constant step.
    pub(crate) is_lossy: bool,
}

impl IterationBound {
    pub(crate) const UNBOUNDED: Self = Self { iterations: u64::MAX, is_lossy: false };

    /// Lowers the bound to the iterations that stay within `distance`, moving by `step` in each.
    fn before_passing(&mut self, distance: i128, step: i128) {
        self.iterations = self.iterations.min(u64::try_from(distance / step + 1).unwrap_or(u64::MAX));
    }

    /// The step of `value` as a `ty`. It lowers the bound to the iterations before the value wraps.
    pub(crate) fn step_within(&mut self, value: &Value, ty: Type) -> i128 {
        let (step, start, [least, most]) =
            (i128::from(signed(value.step as u64, ty.bits)), number(value.bits, ty), range(ty));
        if step != 0 {
            self.before_passing(if step > 0 { most - start } else { start - least }, step.abs());
        }
        step
    }

    /// Lowers the bound to the iterations in which `a` and `b` keep their order.
    pub(super) fn keep_order(&mut self, a: &Value, b: &Value, ty: Type) {
        let (gap, closing) =
            (number(b.bits, ty) - number(a.bits, ty), self.step_within(a, ty) - self.step_within(b, ty));
        if closing != 0 && (gap == 0 || gap.signum() == closing.signum()) {
            self.before_passing((gap.abs() - 1).max(0), closing.abs());
        }
    }

    /// The step of the result of `op` on numbers, if it has one.
    pub(super) fn step(&mut self, op: Arithmetic, ty: Type, [a, b, c, d]: [&Value; 4]) -> Option<i64> {
        if ty.class == Class::Float {
            return None;
        }
        let (moving, fixed) = if a.step == 0 { (b, a) } else { (a, b) };
        // Adding the step never changes the bits below its lowest set bit.
        let is_below_step =
            |mask: u64| low(mask, ty.bits).checked_shr(moving.step.trailing_zeros()).is_none_or(|rest| rest == 0);
        let amount = u32::try_from(low(b.bits, 32)).ok().filter(|&amount| b.step == 0 && amount < ty.bits.into());
        Some(match op {
            _ if d.step != 0 => return None,
            Arithmetic::Add => a.step.wrapping_add(b.step),
            Arithmetic::Sub => a.step.wrapping_sub(b.step),
            Arithmetic::Neg | Arithmetic::Not => a.step.wrapping_neg(),
            Arithmetic::Shl => a.step << amount?,
            Arithmetic::Shr if a.step.trailing_zeros() >= amount? => (self.step_within(a, ty) >> amount?) as i64,
            Arithmetic::Min | Arithmetic::Max => {
                self.keep_order(a, b, ty);
                if (number(a.bits, ty) < number(b.bits, ty)) == (op == Arithmetic::Min) { a.step } else { b.step }
            }
            Arithmetic::Convert { from, saturates: false, .. } if from.class != Class::Float => {
                let step = if from.bits < ty.bits { self.step_within(a, from) as i64 } else { a.step };
                // If the register is wider than the type, the result is extended, and so must not wrap.
                if ty.bits < 64 {
                    self.step_within(&Value { step, bits: number(a.bits, from) as u64, ..*a }, ty) as i64
                } else {
                    step
                }
            }
            _ if fixed.step != 0 => return None,
            Arithmetic::Mad => moving.step.wrapping_mul(fixed.bits as i64).wrapping_add(c.step),
            Arithmetic::MadWide => {
                (self.step_within(moving, ty).wrapping_mul(number(fixed.bits, ty)) as i64).wrapping_add(c.step)
            }
            Arithmetic::Or | Arithmetic::Xor if is_below_step(fixed.bits) => moving.step,
            Arithmetic::And if is_below_step(!fixed.bits) => moving.step,
            Arithmetic::And if is_below_step(fixed.bits) => 0,
            _ => return None,
        })
    }
}
