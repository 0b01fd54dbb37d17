//! Float instructions on known operands, where the PTX ISA fixes every bit of the result.
//!
//! A subnormal number may be flushed to zero, and the bits of a NaN vary, so neither is ever a result.

use std::cmp::Ordering;

use launch_ptx::ir::{Class, Comparison, FloatOp, Rounding, Type};

use super::integer::{number, range};

/// A result, and whether the assembler may use more bits of it than these.
pub(super) struct Rounded {
    pub(super) bits: u64,
    pub(super) may_fuse: bool,
}

/// The value of `bits`, unless it is subnormal. An `f64` holds each `f32` exactly.
fn read(bits: u64, ty: Type) -> Option<f64> {
    match ty.bits {
        32 => Some(f32::from_bits(bits as u32)).filter(|value| !value.is_subnormal()).map(f64::from),
        _ => Some(f64::from_bits(bits)).filter(|value| !value.is_subnormal()),
    }
}

/// `value`, rounded to the nearest.
fn write(value: f64, ty: Type) -> Option<u64> {
    let (bits, least) = match ty.bits {
        32 => ((value as f32).to_bits().into(), f32::MIN_POSITIVE.into()),
        _ => (value.to_bits(), f64::MIN_POSITIVE),
    };
    (value == 0.0 || value.abs() >= least).then_some(bits)
}

/// `has_product` tells that an operand is a product which may be fused.
pub(super) fn compute(op: FloatOp, ty: Type, operands: [u64; 3], has_product: bool) -> Option<Rounded> {
    let [a, b, c] = [read(operands[0], ty)?, read(operands[1], ty)?, read(operands[2], ty)?];
    // Rounding an `f64` result of two `f32`s again is as if it had been rounded once. That of three is not.
    let value = match op {
        FloatOp::Add { may_fuse: true } | FloatOp::Sub { may_fuse: true } if has_product => return None,
        FloatOp::Add { .. } => a + b,
        FloatOp::Sub { .. } => a - b,
        FloatOp::Mul { .. } => a * b,
        FloatOp::Fma if ty.bits == 32 => (a as f32).mul_add(b as f32, c as f32).into(),
        FloatOp::Fma => a.mul_add(b, c),
        FloatOp::Div => a / b,
        FloatOp::Rcp => 1.0 / a,
        FloatOp::Sqrt => a.sqrt(),
        FloatOp::Abs => a.abs(),
        FloatOp::Neg => -a,
        FloatOp::Min | FloatOp::Max if a.is_nan() || b.is_nan() => return None,
        FloatOp::Min => std::cmp::min_by(a, b, f64::total_cmp),
        FloatOp::Max => std::cmp::max_by(a, b, f64::total_cmp),
    };
    let bits = write(value, ty)?;
    let may_fuse = match op {
        FloatOp::Mul { may_fuse } => has_product || (may_fuse && a.mul_add(b, -read(bits, ty)?) != 0.0),
        FloatOp::Abs | FloatOp::Neg => has_product,
        _ => false,
    };
    Some(Rounded { bits, may_fuse })
}

/// The order of two floats; `Some(None)` if one is a NaN.
pub(super) fn order(ty: Type, a: u64, b: u64) -> Option<Option<Ordering>> {
    Some(read(a, ty)?.partial_cmp(&read(b, ty)?))
}

pub(super) fn holds(test: Comparison, order: Option<Ordering>) -> bool {
    match order {
        Some(Ordering::Less) => test.less,
        Some(Ordering::Equal) => test.equal,
        Some(Ordering::Greater) => test.greater,
        None => test.unordered,
    }
}

/// A conversion from or to a float.
pub(super) fn convert(to: Type, from: Type, rounding: Rounding, saturates: bool, bits: u64) -> Option<u64> {
    if from.class != Class::Float {
        let whole = number(bits, from);
        let value = if to.bits == 32 { f64::from(whole as f32) } else { whole as f64 };
        return (!saturates && (rounding == Rounding::Nearest || value as i128 == whole)).then(|| write(value, to))?;
    }
    let value = read(bits, from).filter(|value| !value.is_nan())?;
    let value = match rounding {
        Rounding::Nearest | Rounding::Directed => value,
        Rounding::WholeNearest => value.round_ties_even(),
        Rounding::WholeTowardZero => value.trunc(),
        Rounding::WholeDown => value.floor(),
        Rounding::WholeUp => value.ceil(),
    };
    if to.class != Class::Float {
        return Some((value as i128).clamp(range(to)[0], range(to)[1]) as u64);
    }
    let value = if !saturates {
        value
    } else if value > 0.0 {
        value.min(1.0)
    } else {
        0.0
    };
    write(value, to).filter(|&bits| rounding != Rounding::Directed || read(bits, to) == Some(value))
}
