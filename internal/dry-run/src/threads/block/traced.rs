//! A value, and if it is unknown, how it was made.

use launch_ptx::ir::{Arithmetic, Class, FloatOp, Type};

use crate::value::Evaluator;
use crate::value::integer::{low, signed};
use crate::value::known::{Kind, MAY_FUSE, Value};

/// Something was loaded from a buffer on the way to the value.
const FROM_DATA: u8 = 1;
/// The value passed through shared memory, so other threads of its block may have it too.
const PASSED_ON: u8 = 2;
/// How the value was made is not known.
const UNTRACED: u8 = 8;
/// The value was read from shared memory, where a 0 had been stored.
const WAS_ZERO: u8 = 16;
/// The value passed through a shuffle, so other lanes of its warp may have it too.
const SHUFFLED: u8 = 32;
/// The value was read from shared memory that no thread had written, and has only been copied since.
const UNWRITTEN: u8 = 64;

/// What two threads have in common, which decides what shows that their values differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kinship {
    /// They have one index in two blocks.
    SameThread,
    /// They are the same lane of two warps.
    SameLane,
    None,
}

/// The number, from 1, of a suspect read of shared memory that a value depends on. 0 stands for none.
pub(super) type Taint = u16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Traced {
    /// As in a [`Value`]. For an unknown value, it is its making: a sum of hashes of all that went into it. So the
    /// order of operations does not count, and two values with one making are taken as equal.
    pub(super) bits: u64,
    pub(super) region: u32,
    pub(super) taint: Taint,
    pub(super) kind: Kind,
    /// The flags above, and [`MAY_FUSE`].
    pub(super) flags: u8,
}

/// A hash that keeps 0.
#[inline(always)]
pub(super) fn scramble(bits: u64) -> u64 {
    let product = (bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (product ^ product >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

/// The earlier of two taints.
#[inline(always)]
pub(super) fn earlier(one: Taint, other: Taint) -> Taint {
    if one == 0 || (other != 0 && other < one) { other } else { one }
}

impl Traced {
    pub(super) const UNTRACED: Self = Self { bits: 0, region: 0, taint: 0, kind: Kind::Unknown, flags: UNTRACED };

    #[inline(always)]
    pub(super) const fn number(bits: u64) -> Self {
        Self { bits, region: 0, taint: 0, kind: Kind::Number, flags: 0 }
    }

    pub(super) const fn start_of(region: usize) -> Self {
        Self { region: region as u32, kind: Kind::Pointer, ..Self::number(0) }
    }

    /// An argument whose value is not known. All threads have the same.
    pub(super) fn uniform(making: u64) -> Self {
        Self { bits: scramble(making), flags: 0, ..Self::UNTRACED }
    }

    /// What a buffer holds at `address`.
    #[inline(always)]
    pub(super) fn loaded_from(address: &Self) -> Self {
        // An address that is unknown for another reason than data may be the same for two threads.
        let is_traced = address.kind == Kind::Pointer || address.flags & FROM_DATA != 0;
        let flags = address.flags & (PASSED_ON | SHUFFLED | UNTRACED) | if is_traced { FROM_DATA } else { UNTRACED };
        Self { bits: scramble(address.making() ^ 1), taint: address.taint, flags, ..Self::UNTRACED }
    }

    /// The value as another thread gets it through shared memory, where it may have been replaced meanwhile.
    #[inline(always)]
    pub(super) fn through_shared(&self) -> Self {
        let was_zero = if self.is_number() && self.bits == 0 { WAS_ZERO } else { 0 };
        Self { bits: self.making(), region: 0, kind: Kind::Unknown, flags: self.flags | PASSED_ON | was_zero, ..*self }
    }

    /// The value as another lane gets it from a shuffle.
    pub(super) fn passed_on(&self) -> Self {
        if self.is_number() { *self } else { Self { flags: self.flags | SHUFFLED, ..self.through_shared() } }
    }

    /// A value of which only the taint is known.
    pub(super) fn tainted(taint: Taint) -> Self {
        Self { taint, ..Self::UNTRACED }
    }

    /// What unwritten shared memory holds. The read of it has this `taint`.
    pub(super) fn unwritten(taint: Taint) -> Self {
        Self { flags: UNTRACED | UNWRITTEN, ..Self::tainted(taint) }
    }

    pub(super) fn is_copy_of_unwritten(&self) -> bool {
        self.flags & UNWRITTEN != 0
    }

    pub(super) fn untainted(self) -> Self {
        Self { taint: 0, ..self }
    }

    #[inline(always)]
    pub(super) fn is_number(&self) -> bool {
        matches!(self.kind, Kind::Number)
    }

    #[inline(always)]
    pub(super) fn points(&self) -> bool {
        matches!(self.kind, Kind::Pointer | Kind::Somewhere)
    }

    /// Whether it is made from what buffers hold, in a known way.
    pub(super) fn is_data(&self) -> bool {
        self.kind == Kind::Unknown && self.flags & (FROM_DATA | UNTRACED) == FROM_DATA
    }

    #[inline(always)]
    pub(super) fn making(&self) -> u64 {
        match self.kind {
            Kind::Number => scramble(self.bits),
            Kind::Pointer => scramble(self.bits.wrapping_add((self.region as u64 + 1) << 48)),
            _ => self.bits,
        }
    }

    /// Whether both were made in the same known way.
    #[inline(always)]
    pub(super) fn is_like(&self, other: &Self) -> bool {
        (self.flags | other.flags) & UNTRACED == 0 && self.making() == other.making()
    }

    /// Whether the two differ, unless the buffers happen to hold equal data. A value that was passed on counts only
    /// between threads that play the same part in two groups which pass it on.
    pub(super) fn differs_from(&self, other: &Self, kinship: Kinship) -> bool {
        let may_be_common = match kinship {
            Kinship::SameThread => 0,
            Kinship::SameLane => PASSED_ON,
            Kinship::None => PASSED_ON | SHUFFLED,
        };
        let is_witness = |value: &Self| value.is_number() || (value.is_data() && value.flags & may_be_common == 0);
        is_witness(self) && is_witness(other) && (self.flags | other.flags) & MAY_FUSE == 0 && !self.is_like(other)
    }

    #[inline(always)]
    pub(super) fn known(&self) -> Value {
        let bits = if matches!(self.kind, Kind::Unknown | Kind::Somewhere) { 0 } else { self.bits };
        Value { bits, step: 0, region: self.region, kind: self.kind, marks: self.flags & MAY_FUSE }
    }

    /// The value as a register of this `width` holds it.
    #[inline(always)]
    pub(super) fn within(mut self, width: u8) -> Self {
        match self.kind {
            Kind::Number => self.bits = low(self.bits, width),
            Kind::Pointer => self.bits = signed(self.bits, width) as u64,
            _ => {}
        }
        self
    }

    /// An unknown value that is made from `operands`, and has the earliest of their taints.
    #[inline(always)]
    pub(super) fn made_from(operands: &[&Self]) -> Self {
        let mut made = Self { flags: 0, ..Self::UNTRACED };
        for operand in operands {
            made.bits = made.bits.wrapping_add(operand.making());
            made.flags |= operand.flags & (FROM_DATA | PASSED_ON | SHUFFLED | UNTRACED);
            made.taint = earlier(made.taint, operand.taint);
        }
        made
    }

    /// `one` or `other`, as the unknown `condition` has it. A taint stays only if no data can drop it.
    pub(super) fn either(condition: &Self, one: &Self, other: &Self) -> Self {
        if one.kind == other.kind && one.is_like(other) && one.taint == other.taint {
            return *one;
        }
        let taint = match (one.taint, other.taint) {
            (0, 0) => 0,
            (0, _) | (_, 0) => condition.taint,
            (one, other) => earlier(one, other),
        };
        Self { taint, ..Self::made_from(&[condition, one, other]) }.with(&one.known().or(&other.known()))
    }

    /// The same for two values that the kernel chooses between, so that the result depends on a tainted `condition`.
    pub(super) fn selected(condition: &Self, one: &Self, other: &Self) -> Self {
        let either = Self::either(condition, one, other);
        if condition.taint == 0 || one.is_like(other) { either } else { Self { taint: condition.taint, ..either } }
    }

    /// Adds what is `known` of this value.
    #[inline(always)]
    fn with(self, known: &Value) -> Self {
        let (kind, region) = (known.kind, known.region);
        match kind {
            Kind::Unknown => self,
            Kind::Somewhere => Self { kind, region, ..self },
            Kind::LowBits => Self { kind, bits: known.bits, ..Self::UNTRACED },
            Kind::Number | Kind::Pointer => {
                Self { bits: known.bits, region, taint: 0, kind, flags: known.marks & MAY_FUSE }
            }
        }
    }

    /// The result of `op`. The caller cuts it to the width of its register.
    pub(super) fn compute(evaluator: &mut Evaluator, op: Arithmetic, ty: Type, operands: [&Self; 4]) -> Self {
        let [a, b, c, d] = operands;
        let is_zero = |value: &Self| value.flags & WAS_ZERO != 0 || (value.is_number() && value.bits == 0);
        let taint = match op {
            Arithmetic::Mov => return *a,
            Arithmetic::Selp if c.is_number() => return *if c.bits & 1 == 1 { a } else { b },
            Arithmetic::Selp => return Self::selected(c, a, b),
            _ if a.taint | b.taint | c.taint == 0 => 0,
            Arithmetic::Mad | Arithmetic::MadWide | Arithmetic::Float(FloatOp::Mul { .. } | FloatOp::Fma)
                if is_zero(a) || is_zero(b) =>
            {
                c.taint
            }
            // These may mask an operand out, or keep it apart in bits that are dropped later. With a number for the other
            // operand, they only unpack it, as from a `bf16`.
            Arithmetic::And
            | Arithmetic::Or
            | Arithmetic::Lop3
            | Arithmetic::Bfi
            | Arithmetic::Prmt
            | Arithmetic::Funnel { .. }
                if [a, b].iter().any(|operand| operand.taint == 0 && !operand.is_number()) =>
            {
                0
            }
            _ => earlier(earlier(a.taint, b.taint), c.taint),
        };
        let is_unknown = |value: &Self| matches!(value.kind, Kind::Unknown);
        let known = match ty.class == Class::Float && (is_unknown(a) || is_unknown(b) || is_unknown(c)) {
            true => Value::UNKNOWN,
            false => evaluator.compute(op, ty, [&a.known(), &b.known(), &c.known(), &d.known()]),
        };
        match known.kind {
            Kind::Number | Kind::Pointer => Self::UNTRACED.with(&known),
            _ => Self { taint, ..Self::made_from(&operands) }.with(&known),
        }
    }
}
