//! Arithmetic on pointers. A pointer is a region and an offset; of its address only the lowest bits are known.

use launch_ptx::ir::{Arithmetic, Class, Type};

use super::induction::IterationBound;
use super::integer::{compute, low, signed};
use super::known::{Kind, Value, WRAPPED};

/// What is known of the address at which a region starts.
#[derive(Clone, Copy)]
pub(crate) struct Base {
    /// The address is `phase` past a multiple of this power of two.
    pub(crate) alignment: u32,
    pub(crate) phase: u32,
    pub(crate) window: Window,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Window {
    /// The address is 0.
    Null,
    /// The address has 64 bits, and is far from 0.
    Global,
    /// The address fits 32 bits in its own state space, and may be 0 there. An empty buffer's may be 0 too.
    Small,
    /// The address fits 32 bits in its own state space, and is not 0.
    Stack,
}

/// No buffer lies this close to address 0.
const NEAR: u64 = 1 << 20;

const OFFSET: Type = Type { class: Class::Signed, bits: 64 };

pub(super) struct Pointers<'a> {
    pub(super) bases: &'a [Base],
    pub(super) bound: &'a mut IterationBound,
}

impl Pointers<'_> {
    fn base(&self, pointer: &Value) -> Base {
        self.bases[pointer.region as usize]
    }

    /// The result of `op`, when some operand is not a known number.
    pub(super) fn compute(&mut self, op: Arithmetic, ty: Type, [a, b, c, _]: [&Value; 4]) -> Value {
        match op {
            _ if ty.class == Class::Float => Value::UNKNOWN,
            Arithmetic::Add if a.points() => self.moved(a, b, 1, ty),
            Arithmetic::Add if b.points() => self.moved(b, a, 1, ty),
            Arithmetic::Sub if !a.points() => self.on_low_bits(op, ty, a, b),
            Arithmetic::Xor | Arithmetic::Neg | Arithmetic::Not | Arithmetic::Add => self.on_low_bits(op, ty, a, b),
            Arithmetic::Sub if a.kind == Kind::Pointer && b.kind == Kind::Pointer && a.region == b.region => {
                Value { step: a.step.wrapping_sub(b.step), ..Value::number(a.bits.wrapping_sub(b.bits)) }
            }
            Arithmetic::Sub => self.moved(a, b, -1, ty),
            Arithmetic::Convert { from, saturates: false, .. } if from.class != Class::Float => {
                self.resized(a, from, ty)
            }
            Arithmetic::And | Arithmetic::Or if a.is_constant() => self.masked(op, ty, b, a),
            Arithmetic::And | Arithmetic::Or => self.masked(op, ty, a, b),
            Arithmetic::Rem if b.is_constant() && b.bits.is_power_of_two() && ty.class != Class::Signed => {
                self.masked(Arithmetic::And, ty, a, &Value::number(b.bits - 1))
            }
            Arithmetic::Mad | Arithmetic::MadWide if !a.points() && !b.points() => c.somewhere(),
            _ => Value::UNKNOWN,
        }
    }

    /// `pointer + sign * distance`.
    #[inline(always)]
    pub(super) fn moved(&self, pointer: &Value, distance: &Value, sign: i64, ty: Type) -> Value {
        match (pointer.kind, distance.kind) {
            (_, Kind::Pointer | Kind::Somewhere) => Value::UNKNOWN,
            _ if ty.bits < 32 => Value::UNKNOWN,
            (Kind::Pointer, Kind::Number) => Value {
                bits: pointer.bits.wrapping_add(distance.bits.wrapping_mul(sign as u64)),
                step: pointer.step.wrapping_add(distance.step.wrapping_mul(sign)),
                marks: (pointer.marks | distance.marks) & WRAPPED,
                ..*pointer
            },
            _ => pointer.somewhere(),
        }
    }

    fn resized(&mut self, value: &Value, from: Type, to: Type) -> Value {
        let narrowest = from.bits.min(to.bits);
        if !value.points()
            || narrowest < 32
            || (narrowest == 32 && !matches!(self.base(value).window, Window::Small | Window::Stack))
        {
            return self
                .low_bits(value)
                .map_or(Value::UNKNOWN, |bits| Value { kind: Kind::LowBits, ..Value::number(bits) });
        }
        self.bound.step_within(value, Type { bits: narrowest, ..OFFSET });
        value.within(narrowest)
    }

    /// The lowest eight bits of `value`, if they are the same in every iteration.
    fn low_bits(&self, value: &Value) -> Option<u64> {
        let start = match value.kind {
            Kind::Number | Kind::LowBits => 0,
            Kind::Pointer if self.base(value).alignment >= 256 => self.base(value).phase,
            _ => return None,
        };
        (value.step % 256 == 0).then(|| value.bits.wrapping_add(start.into()) & 0xff)
    }

    /// The lowest eight bits of the result of `op`, which must depend only on those bits of its operands.
    fn on_low_bits(&self, op: Arithmetic, ty: Type, a: &Value, b: &Value) -> Value {
        let bits = self.low_bits(a).zip(self.low_bits(b)).and_then(|(a, b)| compute(op, ty, a, b, 0, 0));
        bits.map_or(Value::UNKNOWN, |bits| Value { kind: Kind::LowBits, ..Value::number(bits & 0xff) })
    }

    /// `value & mask` or `value | mask`, as in a test of alignment:
    ///
    /// ```text
    /// and.b64 %rd2, %rd1, 15;
    /// setp.eq.s64 %p1, %rd2, 0;
    /// ```
    fn masked(&mut self, op: Arithmetic, ty: Type, value: &Value, mask: &Value) -> Value {
        let (is_and, own, rest) = (op == Arithmetic::And, low(mask.bits, ty.bits), low(!mask.bits, ty.bits));
        if value.kind == Kind::Pointer && mask.is_constant() {
            let Base { alignment, phase, .. } = self.base(value);
            let steady = u64::from(alignment).min(1 << value.step.trailing_zeros().min(32));
            let address = value.bits.wrapping_add(phase.into());
            let at = |address: u64| Value { bits: address.wrapping_sub(phase.into()), ..*value };
            match is_and {
                true if own < steady => return Value::number(address & own),
                true if rest < steady => return at(address & !rest),
                false if own < steady => return at(address | own),
                _ => self.bound.is_lossy |= value.step != 0,
            }
        }
        let Some((a, b)) = self.low_bits(value).zip(self.low_bits(mask)) else { return Value::UNKNOWN };
        let kind = if is_and && mask.is_constant() && own < 256 { Kind::Number } else { Kind::LowBits };
        Value { kind, ..Value::number(if is_and { a & b } else { a | b }) }
    }

    /// Numbers that compare as the addresses `a` and `b` do, and the type to compare them in. That is possible for two
    /// pointers into one region, and for a pointer and null.
    pub(super) fn comparable(&mut self, ty: Type, a: &Value, b: &Value) -> Option<(Type, [Value; 2])> {
        let plain = |value: &Value| Value { kind: Kind::Number, ..*value };
        let window = |value: &Value| (value.kind == Kind::Pointer).then(|| self.base(value).window);
        let is_zero = |value: &Value| {
            value.bits == 0 && value.step == 0 && (value.kind == Kind::Number || window(value) == Some(Window::Null))
        };
        let is_within = |value: &Value, window| match window {
            Window::Small | Window::Stack => (0..1 << 30).contains(&signed(value.bits, 64)),
            _ => (-(NEAR as i64)..1 << 46).contains(&signed(value.bits, 64)),
        };
        let (pair, window) = match (window(a), window(b)) {
            (Some(Window::Null), None) if b.kind == Kind::Number => return Some((ty, [plain(a), *b])),
            (None, Some(Window::Null)) if a.kind == Kind::Number => return Some((ty, [*a, plain(b)])),
            (Some(Window::Null), Some(Window::Null)) => return Some((ty, [plain(a), plain(b)])),
            (Some(window), Some(_)) if a.region == b.region => ([plain(a), plain(b)], window),
            (Some(own @ (Window::Global | Window::Stack)), _) if is_zero(b) && is_within(a, own) => {
                return Some((ty, [Value::number(1), plain(b)]));
            }
            (_, Some(own @ (Window::Global | Window::Stack))) if is_zero(a) && is_within(b, own) => {
                return Some((ty, [plain(a), Value::number(1)]));
            }
            _ => return None,
        };
        // An address in a small window may wrap below 0.
        let ty = if window == Window::Global { OFFSET } else { Type { class: Class::Unsigned, bits: 30 } };
        pair.iter().all(|value| is_within(value, window)).then_some((ty, pair))
    }
}
