//! Evaluates instructions on values that may be known only in part.

mod float;
pub(crate) mod induction;
pub(crate) mod integer;
pub(crate) mod known;
pub(crate) mod pointer;

use launch_ptx::ir::{Arithmetic, Class, Comparison, Space, Type};

use self::induction::IterationBound;
use self::integer::{low, number};
use self::known::{Kind, MAY_FUSE, PAST_SIGNED, Value, WRAPPED};
use self::pointer::{Base, Pointers};

/// Evaluates the instructions of one thread.
pub(crate) struct Evaluator {
    /// What is known of the start address of each region.
    pub(crate) bases: Vec<Base>,
    pub(crate) bound: IterationBound,
    /// A hash of how the thread's comparisons came out. If two threads differ in it, the search bisects between them.
    pub(crate) path: u64,
}

impl Evaluator {
    #[inline(always)]
    pub(crate) fn note(&mut self, outcome: u64) {
        self.path = (self.path.rotate_left(5) ^ !outcome).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    /// The result of `op`. The caller cuts it to the width of its register.
    pub(crate) fn compute(&mut self, op: Arithmetic, ty: Type, operands: [&Value; 4]) -> Value {
        let [a, b, c, _] = operands;
        match op {
            // A global address is its own generic address. clang tests for null against `cvta.to.global` of 0.
            Arithmetic::Mov | Arithmetic::Cvta { space: Space::Global, .. } => *a,
            // A pointer is a region and an offset in any state space. Where the other spaces lie is not specified.
            Arithmetic::Cvta { .. } if a.points() => *a,
            Arithmetic::Cvta { .. } => Value::UNKNOWN,
            Arithmetic::Selp if !c.is_constant() => a.or(b),
            Arithmetic::Selp => *if c.bits & 1 == 1 { a } else { b },
            Arithmetic::Test(test) => self.compare(test, ty, a, b),
            Arithmetic::Add if a.points() => self.pointers().moved(a, b, 1, ty),
            _ => self.on_any(op, ty, operands),
        }
    }

    #[inline(always)]
    fn on_any(&mut self, op: Arithmetic, ty: Type, operands: [&Value; 4]) -> Value {
        let [a, b, c, d] = operands;
        match (a.kind, b.kind, c.kind, d.kind) {
            (Kind::Number, Kind::Number, Kind::Number, Kind::Number) => self.on_numbers(op, ty, operands),
            _ => self.on_others(op, ty, operands),
        }
    }

    #[inline(always)]
    fn on_numbers(&mut self, op: Arithmetic, ty: Type, operands: [&Value; 4]) -> Value {
        let [a, b, c, d] = operands;
        let mut result = match op {
            Arithmetic::Float(op) => {
                match float::compute(op, ty, [a.bits, b.bits, c.bits], (a.marks | b.marks) & MAY_FUSE != 0) {
                    Some(rounded) => {
                        Value { marks: if rounded.may_fuse { MAY_FUSE } else { 0 }, ..Value::number(rounded.bits) }
                    }
                    None => return Value::UNKNOWN,
                }
            }
            Arithmetic::Convert { from, rounding, saturates }
                if matches!(from.class, Class::Float) || matches!(ty.class, Class::Float) =>
            {
                let Some(bits) = float::convert(ty, from, rounding, saturates, a.bits) else { return Value::UNKNOWN };
                Value { marks: if ty == from { a.marks & MAY_FUSE } else { 0 }, ..Value::number(bits) }
            }
            _ => {
                let Some(bits) = integer::compute(op, ty, a.bits, b.bits, c.bits, d.bits) else {
                    return Value::UNKNOWN;
                };
                if matches!(op, Arithmetic::Min | Arithmetic::Max | Arithmetic::Abs) {
                    self.note((low(bits ^ a.bits, ty.bits) == 0) as u64);
                }
                Value { bits, step: 0, region: 0, kind: Kind::Number, marks: wrapping(op, ty, a, b, c) }
            }
        };
        if a.step | b.step | c.step | d.step != 0 {
            let Some(step) = self.bound.step(op, ty, operands) else {
                self.bound.is_lossy = true;
                return Value::UNKNOWN;
            };
            result.step = step;
        }
        result
    }

    fn on_others(&mut self, op: Arithmetic, ty: Type, operands: [&Value; 4]) -> Value {
        let [a, b, c, _] = operands;
        let is = |value: &Value, bits: u64| value.is_constant() && low(value.bits, ty.bits) == low(bits, ty.bits);
        match op {
            Arithmetic::And if is(a, 0) || is(b, 0) => Value::number(0),
            Arithmetic::Or if is(a, !0) || is(b, !0) => Value::number(!0),
            Arithmetic::Mad | Arithmetic::MadWide if c.points() && a.kind == Kind::Number && b.kind == Kind::Number => {
                let product = self.on_numbers(op, ty, [a, b, &Value::number(0), &Value::number(0)]);
                let sum = Type { bits: if op == Arithmetic::Mad { ty.bits } else { 2 * ty.bits }, ..ty };
                self.pointers().moved(c, &product, 1, sum)
            }
            _ => self.pointers().compute(op, ty, operands),
        }
    }

    #[inline(always)]
    fn pointers(&mut self) -> Pointers<'_> {
        Pointers { bases: &self.bases, bound: &mut self.bound }
    }

    #[inline(always)]
    fn compare(&mut self, test: Comparison, ty: Type, a: &Value, b: &Value) -> Value {
        let (ty, [a, b]) = match (a.kind, b.kind) {
            (Kind::Number, Kind::Number) => (ty, [*a, *b]),
            (Kind::Unknown, _) | (_, Kind::Unknown) => return Value::UNKNOWN,
            _ if ty.class == Class::Float => return Value::UNKNOWN,
            _ => match self.pointers().comparable(ty, a, b) {
                Some(comparable) => comparable,
                None => return Value::UNKNOWN,
            },
        };
        let is_moving = a.step | b.step != 0;
        let order = if matches!(ty.class, Class::Float) {
            self.bound.is_lossy |= is_moving;
            let (Some(order), false) = (float::order(ty, a.bits, b.bits), is_moving) else { return Value::UNKNOWN };
            order
        } else {
            if is_moving {
                self.bound.keep_order(&a, &b, ty);
            }
            Some(number(a.bits, ty).cmp(&number(b.bits, ty)))
        };
        self.note(if let Some(order) = order { (order as i64 + 2) as u64 } else { 4 });
        Value::number(float::holds(test, order) as u64)
    }
}

/// Does what [`Evaluator::compute`] does for the commonest case, integer arithmetic on constants, and writes the
/// result to `values[result]`. It gives `false` for any other case. An unoptimised build copies each `Value` that a
/// function returns, and writing the fields in place spares it that.
#[inline(always)]
pub(crate) fn compute_in_place(
    values: &mut [Value],
    op: Arithmetic,
    ty: Type,
    operands: &[u32; 4],
    result: usize,
    width: u8,
) -> bool {
    use Arithmetic::{Add, And, Mad, MadHigh, MadWide, Not, Or, Shl, Shr, Sub, Xor};
    if !matches!(op, Add | And | Mad | MadHigh | MadWide | Not | Or | Shl | Shr | Sub | Xor) {
        return false;
    }
    let (a, b, c) = (&values[operands[0] as usize], &values[operands[1] as usize], &values[operands[2] as usize]);
    if !matches!((a.kind, b.kind, c.kind), (Kind::Number, Kind::Number, Kind::Number)) || a.step | b.step | c.step != 0
    {
        return false;
    }
    let Some(bits) = integer::compute(op, ty, a.bits, b.bits, c.bits, 0) else { return false };
    let marks = wrapping(op, ty, a, b, c);
    let own = &mut values[result];
    own.bits = low(bits, width);
    own.step = 0;
    own.region = 0;
    own.kind = Kind::Number;
    own.marks = marks;
    true
}

/// The overflow marks of the result of `op`, for the advice on an index that wrapped. PTX does not tell whether a
/// 32-bit product is signed. So one past `i32::MAX` counts as wrapped only once it is widened as signed:
///
/// ```text
/// mul.lo.s32 %r3, %r1, %r2;
/// mul.wide.s32 %rd1, %r3, 4;
/// ```
#[inline(always)]
fn wrapping(op: Arithmetic, ty: Type, a: &Value, b: &Value, c: &Value) -> u8 {
    let inherited = (a.marks | b.marks | c.marks) & WRAPPED;
    let widened =
        |from: Type, marks: u8| if marks & PAST_SIGNED != 0 && from.class == Class::Signed { WRAPPED } else { 0 };
    let exact = match op {
        Arithmetic::Convert { from, .. } => return inherited | widened(from, a.marks),
        Arithmetic::MadWide => return inherited | widened(ty, a.marks | b.marks),
        Arithmetic::Add | Arithmetic::Sub | Arithmetic::Mad | Arithmetic::Shl if ty.bits != 32 => return inherited,
        Arithmetic::Add => intended_value(a) + intended_value(b),
        Arithmetic::Sub => intended_value(a) - intended_value(b),
        Arithmetic::Mad => intended_value(a).wrapping_mul(intended_value(b)).wrapping_add(intended_value(c)),
        Arithmetic::Shl => intended_value(a) << (b.bits & 63),
        Arithmetic::Or => return a.marks | b.marks,
        _ => return 0,
    };
    match exact {
        -0x8000_0000..=0x7fff_ffff => inherited,
        0x8000_0000..=0xffff_ffff => inherited | PAST_SIGNED,
        _ => WRAPPED,
    }
}

#[inline(always)]
fn intended_value(value: &Value) -> i128 {
    if value.marks & PAST_SIGNED == 0 { value.bits as i32 as i128 } else { value.bits as u32 as i128 }
}
