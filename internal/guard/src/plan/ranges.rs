//! Merges the checks that stand together, and finds the cheapest exact way to make each.

use foldhash::HashMap;
use launch_ptx::ir::{Arithmetic, Class, Op, Operand};

use super::body::{Body, Reading, is_small};
use super::{Check, CheckId, Plan};
use crate::region::{RegionId, Start};

/// How many additions of a constant are looked through on the way to an index.
const MOST_STEPS: usize = 8;

/// Accesses of fixed size through one value, which are all good if the bytes from the first to the last are in one region.
///
/// ```text
/// ld.global.f32 %f1, [%rd1];
/// ld.global.f32 %f2, [%rd1+4];
/// ```
pub(crate) struct Range {
    /// One of the checks. They all have its state space, and its predicate unless those are ignored.
    pub(crate) check: CheckId,
    pub(crate) region: RegionId,
    pub(crate) form: Form,
    /// In bytes from what `form` gives.
    pub(crate) bytes: std::ops::Range<i64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    /// Any address.
    Address(Reading),
    /// The start of the region, plus a 32-bit index times a constant. It takes one comparison, where an address takes four.
    ///
    /// ```text
    /// mul.wide.s32 %rd2, %r1, 4;
    /// add.s64 %rd3, %rd1, %rd2;
    /// ```
    Index { index: Reading, stride: i64, is_signed: bool },
}

/// Whether a test looks at the predicates of its accesses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Predicates {
    /// An access that is turned off is good, so the test is exact.
    Heeded,
    /// Each access counts as made. The test can then fail for good accesses, and still never passes a bad one.
    Ignored,
}

/// The checks of one place, sorted.
#[derive(Default)]
pub(crate) struct Merged {
    pub(crate) ranges: Vec<Range>,
    /// The checks that are in no range: those with several regions or none, and those whose size is not fixed.
    pub(crate) others: Vec<CheckId>,
}

/// What tells one value of an operand from another, within a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    operand: Operand,
    writer: Option<usize>,
}

impl Body<'_> {
    pub(crate) fn identity(&self, reading: Reading) -> Identity {
        Identity { operand: reading.operand, writer: self.local_writer(reading) }
    }
}

impl Check {
    pub(crate) fn base(&self) -> Reading {
        Reading { operand: self.access.address.base, at: self.instruction }
    }
}

impl Plan<'_> {
    /// Merges `checks`, which are in one block. With a `start`, from which they are made, an index may stand for an address.
    pub(crate) fn merge(
        &self,
        body: &Body<'_>,
        checks: &[CheckId],
        start: Option<usize>,
        predicates: Predicates,
    ) -> Merged {
        let (mut merged, mut positions) = (Merged::default(), HashMap::default());
        for &id in checks {
            let check = &self.checks[id];
            let (Some(used), &[region], false) = (&check.used, &self.allowed(check)[..], check.may_touch_word) else {
                merged.others.push(id);
                continue;
            };
            let indexed = start.and_then(|start| self.index_of(body, check, region, start));
            let (form, offset) = indexed.unwrap_or((Form::Address(check.base()), check.access.address.offset));
            let bytes = offset + i64::from(used.start)..offset + i64::from(used.end);
            let (value, scale) = match form {
                Form::Address(base) => (base, None),
                Form::Index { index, stride, is_signed } => (index, Some((stride, is_signed))),
            };
            let predicate = body
                .instruction(check.instruction)
                .predicate
                .filter(|_| predicates == Predicates::Heeded)
                .map(|operand| body.identity(Reading { operand, at: check.instruction }));
            let key = (body.identity(value), scale, region, predicate, check.access.space);
            match *positions.entry(key).or_insert(merged.ranges.len()) {
                known if known < merged.ranges.len() => {
                    let all = &mut merged.ranges[known].bytes;
                    *all = all.start.min(bytes.start)..all.end.max(bytes.end);
                }
                _ => merged.ranges.push(Range { check: id, region, form, bytes }),
            }
        }
        merged
    }

    /// How the first test of `checks` treats their predicates. Ignoring them pays where it joins many ranges, as in a
    /// stencil that tests each neighbour for the edge:
    ///
    /// ```text
    /// @%p1 ld.global.f32 %f1, [%rd1+-4];
    /// @%p2 ld.global.f32 %f2, [%rd1];
    /// @%p3 ld.global.f32 %f3, [%rd1+4];
    /// ```
    pub(crate) fn first_test(&self, body: &Body<'_>, checks: &[CheckId], start: usize) -> Predicates {
        let [exact, joined] = [Predicates::Heeded, Predicates::Ignored]
            .map(|way| self.merge(body, checks, Some(start), way).ranges.len());
        if joined + 2 <= exact { Predicates::Ignored } else { Predicates::Heeded }
    }

    /// The address of `check` as an index into the buffer `region` and a constant offset, if it is certainly that.
    fn index_of(&self, body: &Body<'_>, check: &Check, region: RegionId, start: usize) -> Option<(Form, i64)> {
        let Start::Buffer(_) = self.regions.all[region].start else { return None };
        let in_region = |base: Operand| {
            let fixed = body.fixed_address(
                &self.regions,
                launch_ptx::ir::Address { base, offset: 0, ..check.access.address },
                check.access.space,
            )?;
            (fixed.region == region).then_some(fixed.offset)
        };
        let (mut reading, mut offset) = (check.base(), check.access.address.offset);
        for _ in 0..MOST_STEPS {
            let (form, more) = if let Some(more) = in_region(reading.operand) {
                (
                    Form::Index {
                        index: Reading { operand: Operand::Integer(0), ..reading },
                        stride: 1,
                        is_signed: true,
                    },
                    more,
                )
            } else {
                let at = steady_writer(body, reading, start)?;
                let (writer, term) =
                    (body.instruction(at), |operand| scaled_index(body, Reading { operand, at }, start));
                match (&writer.op, &writer.operands[..]) {
                    (Op::Compute(Arithmetic::Add, ty), &[operand, Operand::Integer(more)]) if ty.bits == 64 => {
                        (reading, offset) = (Reading { operand, at }, offset.checked_add(more.cast_signed())?);
                        continue;
                    }
                    (Op::Compute(Arithmetic::Add, ty), &[a, b]) if ty.bits == 64 => in_region(a)
                        .and_then(|more| Some((term(b)?, more)))
                        .or_else(|| Some((term(a)?, in_region(b)?)))?,
                    (Op::Compute(Arithmetic::MadWide, _), &[_, _, base]) => (wide_product(body, at)?, in_region(base)?),
                    _ => return None,
                }
            };
            let (Form::Index { index, .. } | Form::Address(index)) = form;
            let offset = offset.checked_add(more).filter(|&offset| is_small(offset))?;
            return is_steady(body, index, start).then_some((form, offset));
        }
        None
    }
}

/// Whether a check at `start` can have the value of `reading`, which may be in a block that dominates that of `start`.
fn is_steady(body: &Body<'_>, reading: Reading, start: usize) -> bool {
    let Operand::Register(register) = reading.operand else { return matches!(reading.operand, Operand::Integer(_)) };
    match body.block_around(start).contains(&reading.at) {
        true => body.assignments.last_within(register, reading.at..start).is_none(),
        false => body.assignments.single(register).is_some(),
    }
}

/// The pure instruction that wrote `reading`. Once the search has left the block of `start`, only single assignments count.
fn steady_writer(body: &Body<'_>, reading: Reading, start: usize) -> Option<usize> {
    let is_local = body.block_around(start).contains(&reading.at);
    body.pure_writer(reading).filter(|_| is_local || is_steady(body, reading, start))
}

/// `mul.wide.s32 %rd2, %r1, 4`, or `cvt.s64.s32 %rd1, %r1` with or without `shl.b64 %rd2, %rd1, 2` after it.
fn scaled_index(body: &Body<'_>, reading: Reading, start: usize) -> Option<Form> {
    let extension = |reading: Reading, stride: i64| {
        let at = steady_writer(body, reading, start)?;
        let Op::Compute(Arithmetic::Convert { from, saturates: false, .. }, to) = body.instruction(at).op else {
            return None;
        };
        let index = Reading { operand: body.instruction(at).operands[0], at };
        (from.bits == 32 && to.bits == 64 && has_32_bits(body, index)).then_some(Form::Index {
            index,
            stride,
            is_signed: from.class == Class::Signed,
        })
    };
    let at = steady_writer(body, reading, start)?;
    match (&body.instruction(at).op, &body.instruction(at).operands[..]) {
        (Op::Compute(Arithmetic::MadWide, _), [_, _]) => wide_product(body, at),
        (Op::Compute(Arithmetic::Shl, ty), &[operand, Operand::Integer(count @ ..24)]) if ty.bits == 64 => {
            extension(Reading { operand, at }, 1 << count)
        }
        _ => extension(reading, 1),
    }
}

/// The product in the `mul.wide` or `mad.wide` at this position.
fn wide_product(body: &Body<'_>, at: usize) -> Option<Form> {
    let instruction = body.instruction(at);
    let (&Op::Compute(_, ty), &[operand, Operand::Integer(stride @ 1..0x100_0000), ..]) =
        (&instruction.op, &instruction.operands[..])
    else {
        return None;
    };
    let index = Reading { operand, at };
    (ty.bits == 32 && has_32_bits(body, index)).then_some(Form::Index {
        index,
        stride: stride.cast_signed(),
        is_signed: ty.class == Class::Signed,
    })
}

fn has_32_bits(body: &Body<'_>, reading: Reading) -> bool {
    matches!(reading.operand, Operand::Register(register) if body.kernel.code.registers[register.0 as usize] == 32)
}
