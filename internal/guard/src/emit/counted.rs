//! Writes the test before a [counted loop](crate::plan::counted).
//!
//! A step that is no literal is the difference of the values of iterations 0 and 1. From the counter it guesses the
//! last iteration, and then makes sure that the loop does end there, so a wrong guess only fails the test.

use launch_ptx::ir::{Class, Operand};

use super::ahead::Ahead;
use super::writer::{Value, Writer};
use crate::plan::body::Reading;
use crate::plan::counted::Counted;
use crate::plan::ranges::Predicates;
use crate::region::address_bits;

/// The first two iterations of a loop.
struct Iterations<'a> {
    counted: &'a Counted,
    both: [Ahead; 2],
}

/// A value that each iteration adds `step` to.
struct Line {
    first: Value,
    step: Value,
}

impl Writer<'_> {
    /// A predicate that holds only if every access that `counted` covers is good in every iteration.
    pub(super) fn test_loop(&mut self, counted: &Counted) -> Value {
        let (mut first, mut second) = (Ahead::at(counted.body.start), Ahead::at(counted.body.start));
        for &register in &counted.inductions {
            let next = self.value(&mut first, Reading { operand: Operand::Register(register), at: counted.body.end });
            second.replaced.insert(register, next);
        }
        let mut iterations = Iterations { counted, both: [first, second] };
        let (last, mut tests) = self.last_iteration(&mut iterations, counted);

        // `last` and each step that it multiplies have 32 bits with a sign, so no product or sum below wraps.
        for widened in &counted.widened {
            let line =
                self.line(&mut iterations, widened.value, 32, |writer, ahead| writer.integer(ahead, widened.value, 32));
            let sign = if widened.is_signed { 's' } else { 'u' };
            let first = op!(self, 64, "cvt.{sign}64.{sign}32", line.first);
            let end = op!(self, 64, "mad.wide.s32", last, line.step, first);
            let wrapped = op!(self, 64, "cvt.{sign}64.{sign}32", end);
            tests.push(op!(self, 1, "setp.eq.u64", end, wrapped));
        }
        let plan = self.plan;
        for range in plan.merge(self.body, &counted.covered, None, Predicates::Heeded).ranges {
            let check = &plan.checks[range.check];
            let bits = address_bits(check.access.space);
            let line = self.line(&mut iterations, check.base(), bits, |writer, ahead| writer.base(ahead, check));
            let step = match counted.steps.contains_key(&check.base()) {
                false if bits == 64 => {
                    let step = self.resized(line.step.clone(), 64, 32);
                    let extended = op!(self, 64, "cvt.s64.s32", step);
                    tests.push(op!(self, 1, "setp.eq.u64", extended, line.step));
                    step
                }
                _ => line.step,
            };
            let first = self.offset_in(check, range.region, &line.first, range.bytes.start);
            let first = self.resized(first, bits, 64);
            let end = op!(self, 64, "mad.wide.s32", last, step, first);
            let limit = self.offsets(range.region, range.bytes.end.abs_diff(range.bytes.start), 64);
            tests.extend([first, end].map(|offset| op!(self, 1, "setp.lt.u64", offset, limit)));
        }
        for check in counted.covered.iter().map(|&check| &plan.checks[check]) {
            for ahead in iterations.both.iter_mut().filter(|_| !self.is_aligned(check)).collect::<Vec<_>>() {
                let aligned = self.measure(ahead, check).aligned;
                tests.push(self.test_alignment(&aligned, check.access.alignment));
            }
        }
        self.all_of(tests).unwrap_or_else(|| op!(self, 1, "mov.pred", 0))
    }

    fn line(
        &mut self,
        iterations: &mut Iterations<'_>,
        reading: Reading,
        bits: u8,
        mut value: impl FnMut(&mut Self, &mut Ahead) -> Value,
    ) -> Line {
        let first = value(self, &mut iterations.both[0]);
        if let Some(step) = iterations.counted.steps.get(&reading) {
            return Line { first, step: Value::of(step) };
        }
        let second = value(self, &mut iterations.both[1]);
        Line { step: op!(self, bits, "sub.s{bits}", second, first), first }
    }

    /// The number of the last iteration, from 0 to 2³¹ − 1, and the test that the loop goes no further.
    fn last_iteration(&mut self, iterations: &mut Iterations<'_>, counted: &Counted) -> (Value, Vec<Value>) {
        let (bits, at, test) = (counted.ty.bits, counted.test, self.body.instruction(counted.test));
        let [a, b] = [0, 1].map(|side| {
            let reading = Reading { operand: test.operands[side], at };
            self.line(iterations, reading, bits, |writer, ahead| writer.integer(ahead, reading, bits))
        });

        // The sides draw together by `closing` in each iteration. The loop ends when they meet, or once they have crossed.
        let (stride, ends_when_equal) =
            (counted.closing.unsigned_abs(), counted.comparison.equal != counted.goes_on_if);
        let (behind, before) = if counted.closing > 0 { (&a, &b) } else { (&b, &a) };
        let distance = op!(self, bits, "sub.s{bits}", before.first, behind.first);
        let distance = op!(self, bits, "add.s{bits}", distance, stride - u64::from(ends_when_equal));
        let distance = op!(self, bits, "max.s{bits}", distance, 0);
        let last = match stride.is_power_of_two() {
            true => op!(self, bits, "shr.u{bits}", distance, stride.ilog2()),
            false => op!(self, bits, "div.u{bits}", distance, stride),
        };
        let last = self.resized(last, bits, 32);
        let last = op!(self, 32, "and.b32", last, i32::MAX);

        let count = self.resized(last.clone(), 32, bits);
        let [a, b] = [a, b].map(|side| op!(self, bits, "mad.lo.s{bits}", count, side.step, side.first));
        let sign = if counted.ty.class == Class::Signed { 's' } else { 'u' };
        let order = counted.comparison;
        let name = match [order.less, order.equal, order.greater].map(|holds| holds != counted.goes_on_if) {
            [false, true, false] => "eq",
            [true, false, true] => "ne",
            [true, false, false] => "lt",
            [true, true, false] => "le",
            [false, false, true] => "gt",
            [false, true, true] => "ge",
            _ => return (last, vec![op!(self, 1, "mov.pred", 0)]),
        };
        (last, vec![op!(self, 1, "setp.{name}.{sign}{bits}", a, b)])
    }
}
