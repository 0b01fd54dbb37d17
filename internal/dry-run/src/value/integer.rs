//! Integer instructions on known operands, as the PTX ISA defines them.

use launch_ptx::ir::{Arithmetic, Class, Type};

/// The low `bits` of `value`.
#[inline(always)]
pub(crate) fn low(value: u64, bits: u8) -> u64 {
    if bits >= 64 { value } else { value & ((1 << bits) - 1) }
}

/// The low `bits` of `value`, as a signed number.
#[inline(always)]
pub(crate) fn signed(value: u64, bits: u8) -> i64 {
    if bits >= 64 { value as i64 } else { ((value << (64 - bits)) as i64) >> (64 - bits) }
}

/// The number that `value` is as a `ty`.
#[inline(always)]
pub(crate) fn number(value: u64, ty: Type) -> i128 {
    if matches!(ty.class, Class::Signed) { signed(value, ty.bits) as i128 } else { low(value, ty.bits) as i128 }
}

/// The least and the most that `ty` holds.
pub(crate) fn range(ty: Type) -> [i128; 2] {
    match ty.class {
        Class::Signed => [-(1 << (ty.bits - 1)), (1 << (ty.bits - 1)) - 1],
        _ => [0, (1 << ty.bits) - 1],
    }
}

/// The result, of which only the bits of its register count. `None` where the ISA leaves it open.
#[inline(always)]
pub(crate) fn compute(op: Arithmetic, ty: Type, a: u64, b: u64, c: u64, d: u64) -> Option<u64> {
    // These give the same bits whatever the type, so an unoptimised build need not pay for extending the operands.
    Some(match op {
        Arithmetic::Add => a.wrapping_add(b),
        Arithmetic::Sub => a.wrapping_sub(b),
        Arithmetic::Mad => a.wrapping_mul(b).wrapping_add(c),
        Arithmetic::Neg => a.wrapping_neg(),
        Arithmetic::And => a & b,
        Arithmetic::Or => a | b,
        Arithmetic::Xor => a ^ b,
        Arithmetic::Not => !a,
        _ => return on_typed(op, ty, a, b, c, d),
    })
}

/// The instructions whose result depends on the width and the sign of the type.
fn on_typed(op: Arithmetic, ty: Type, a: u64, b: u64, c: u64, d: u64) -> Option<u64> {
    let (bits, x, y) = (ty.bits, number(a, ty), number(b, ty));
    // An amount to shift by is a `u32`, and past the width it acts as the width.
    let amount = if (b as u32) < bits as u32 { b as u32 } else { bits as u32 };
    Some(match op {
        Arithmetic::MadWide => (x.wrapping_mul(y) as u64).wrapping_add(c),
        Arithmetic::MadHigh => ((x.wrapping_mul(y) >> bits) as u64).wrapping_add(c),
        Arithmetic::Mad24 => {
            let ty = Type { bits: 24, ..ty };
            ((number(a, ty) * number(b, ty)) as u64).wrapping_add(c)
        }
        Arithmetic::Div | Arithmetic::Rem if y == 0 || (y == -1 && x == range(ty)[0]) => return None,
        Arithmetic::Div if x >= 0 && y > 0 => x as u64 / y as u64,
        Arithmetic::Rem if x >= 0 && y > 0 => x as u64 % y as u64,
        Arithmetic::Div => (x as i64 / y as i64) as u64,
        Arithmetic::Rem => (x as i64 % y as i64) as u64,
        Arithmetic::Abs => x.unsigned_abs() as u64,
        Arithmetic::Min => x.min(y) as u64,
        Arithmetic::Max => x.max(y) as u64,
        Arithmetic::Sad => (x.abs_diff(y) as u64).wrapping_add(c),
        Arithmetic::Cnot => (x == 0) as u64,
        Arithmetic::Shl => (x << amount) as u64,
        Arithmetic::Shr => (x >> amount) as u64,
        Arithmetic::Convert { from, saturates: false, .. } => number(number(a, from) as u64, ty) as u64,
        Arithmetic::Convert { from, .. } => number(a, from).clamp(range(ty)[0], range(ty)[1]) as u64,
        _ => return on_bits(op, ty, [a, b, c, d]),
    })
}

/// The instructions that pick and count bits.
fn on_bits(op: Arithmetic, ty: Type, [a, b, c, d]: [u64; 4]) -> Option<u64> {
    let (bits, own) = (u32::from(ty.bits), low(a, ty.bits));
    // The ISA limits a position and a length to 255, and GPUs differ past that.
    let field = |position: u64, length: u64| {
        (low(position, 32) < 256 && low(length, 32) < 256).then_some((position as u8 as u32, length as u8 as u32))
    };
    let ones = |count: u32| if count >= 64 { u64::MAX } else { (1 << count) - 1 };
    Some(match op {
        Arithmetic::Lop3 => (0..8).filter(|row| d >> row & 1 == 1).fold(0, |all, row| {
            let term = |value: u64, bit: u32| if row & bit == 0 { !value } else { value };
            all | term(a, 4) & term(b, 2) & term(c, 1)
        }),
        Arithmetic::Funnel { is_left, wraps } => {
            let (both, amount) = (low(b, 32) << 32 | low(a, 32), if wraps { c & 31 } else { low(c, 32).min(32) });
            if is_left { both << amount >> 32 } else { both >> amount }
        }
        Arithmetic::Popc => own.count_ones().into(),
        Arithmetic::Clz => (own.leading_zeros() - (64 - bits)).into(),
        Arithmetic::Brev => own.reverse_bits() >> (64 - bits),
        Arithmetic::Bfind { gives_shift } => {
            match (if number(a, ty) < 0 { low(!a, ty.bits) } else { own }).checked_ilog2() {
                None => u32::MAX.into(),
                Some(highest) => (if gives_shift { bits - 1 - highest } else { highest }).into(),
            }
        }
        Arithmetic::Bfe => {
            let (position, length) = field(b, c)?;
            let taken = length.min(bits.saturating_sub(position));
            let is_negative =
                ty.class == Class::Signed && length > 0 && own >> (position + length - 1).min(bits - 1) & 1 == 1;
            own.checked_shr(position).unwrap_or(0) & ones(taken) | if is_negative { !ones(taken) } else { 0 }
        }
        Arithmetic::Bfi => {
            let (position, length) = field(c, d)?;
            let place = |value: u64| value.checked_shl(position).unwrap_or(0);
            b & !place(ones(length)) | place(a & ones(length))
        }
        Arithmetic::Prmt => (0..4).fold(0, |all, at| {
            let selector = c >> (4 * at);
            let byte = (low(b, 32) << 32 | low(a, 32)) >> (8 * (selector & 7)) & 0xff;
            all | (if selector & 8 == 0 { byte } else { (byte >> 7) * 0xff }) << (8 * at)
        }),
        _ => return None,
    })
}
