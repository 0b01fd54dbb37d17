//! Writes the tests. Each gives a predicate that holds only if its accesses are good.

use foldhash::HashSet;
use launch_ptx::ir::{Extent, Operand};

use super::ahead::Ahead;
use super::writer::{Carried, Value, Writer};
use crate::plan::body::Reading;
use crate::plan::ranges::{Form, Predicates, Range};
use crate::plan::{Check, CheckId};
use crate::region::{RegionId, address_bits};
use crate::table::Limit;

/// The GPU may compute the offsets within a tile in 32 bits. A tile that spans less than this cannot wrap them.
const MOST_TILE_BYTES: u64 = 1 << 31;

/// The operands of one access, in new registers.
pub(super) struct Measured {
    /// With the bits of its state space.
    pub(super) address: Value,
    /// The bytes from there to the end of the access, in 64 bits. It is 0 for an access that touches nothing.
    pub(super) size: Value,
    /// The low 32 bits of the address, and of any stride or size that must be aligned too.
    pub(super) aligned: Value,
}

impl Writer<'_> {
    /// The test of all `checks`, which are ready at `ahead.start`. `None` if there is nothing to test.
    pub(super) fn test_all(&mut self, ahead: &mut Ahead, checks: &[CheckId], predicates: Predicates) -> Option<Value> {
        let (plan, merged) = (self.plan, self.plan.merge(self.body, checks, Some(ahead.start), predicates));
        let (mut tests, is_exact) = (Vec::new(), predicates == Predicates::Heeded);
        for range in &merged.ranges {
            let is_inside = self.test_range(ahead, range);
            tests.push(if is_exact {
                self.unless_skipped(ahead, &plan.checks[range.check], is_inside)
            } else {
                is_inside
            });
        }
        let mut seen = HashSet::default();
        for check in checks.iter().filter(|check| !merged.others.contains(check)).map(|&check| &plan.checks[check]) {
            let predicate = self.body.instruction(check.instruction).predicate.filter(|_| is_exact);
            let predicate = predicate.map(|operand| self.body.identity(Reading { operand, at: check.instruction }));
            let (alignment, offset) = (check.access.alignment, check.access.address.offset);
            if !self.is_aligned(check)
                && seen.insert((
                    self.body.identity(check.base()),
                    predicate,
                    alignment,
                    offset.rem_euclid(alignment.into()),
                ))
            {
                let address = self.address(ahead, check);
                let low = self.resized(address, address_bits(check.access.space), 32);
                let is_aligned = self.test_alignment(&low, alignment);
                tests.push(if is_exact { self.unless_skipped(ahead, check, is_aligned) } else { is_aligned });
            }
        }
        for &check in &merged.others {
            let measured = self.measure(ahead, &plan.checks[check]);
            tests.push(self.test_one(ahead, &plan.checks[check], &measured));
        }
        self.all_of(tests)
    }

    /// Whether the address of `check` is certainly aligned.
    pub(super) fn is_aligned(&self, check: &Check) -> bool {
        let (address, alignment) = (check.access.address, check.access.alignment);
        self.body.alignments.of_operand(address.base) >= alignment && address.offset % i64::from(alignment) == 0
    }

    pub(super) fn test_alignment(&mut self, low_bits: &Value, alignment: u32) -> Value {
        let remainder = op!(self, 32, "and.b32", low_bits, alignment - 1);
        op!(self, 1, "setp.eq.u32", remainder, 0)
    }

    /// `test`, or true where the predicate of the instruction turns its access off.
    fn unless_skipped(&mut self, ahead: &mut Ahead, check: &Check, test: Value) -> Value {
        let Some(operand) = self.body.instruction(check.instruction).predicate else { return test };
        let is_skipped = self.negation(ahead, Reading { operand, at: check.instruction });
        op!(self, 1, "or.pred", test, is_skipped)
    }

    /// The base of the address of `check`, with the bits of its state space.
    pub(super) fn base(&mut self, ahead: &mut Ahead, check: &Check) -> Value {
        match check.access.address.base {
            Operand::Variable(variable) => self.start(self.plan.regions.of_variable[variable], check.access.space),
            _ => self.integer(ahead, check.base(), address_bits(check.access.space)),
        }
    }

    fn address(&mut self, ahead: &mut Ahead, check: &Check) -> Value {
        let (base, bits) = (self.base(ahead, check), address_bits(check.access.space));
        op!(self, bits, "add.s{bits}", base, check.access.address.offset)
    }

    /// How far `address` plus `more` is past the start of `region`, wrapping. An address before the start gives a huge offset.
    pub(super) fn offset_in(&mut self, check: &Check, region: RegionId, address: &Value, more: i64) -> Value {
        let (start, bits) = (self.start(region, check.access.space), address_bits(check.access.space));
        let offset = op!(self, bits, "sub.s{bits}", address, start);
        if more == 0 { offset } else { op!(self, bits, "add.s{bits}", offset, more) }
    }

    fn test_range(&mut self, ahead: &mut Ahead, range: &Range) -> Value {
        let (check, span) = (&self.plan.checks[range.check], range.bytes.end.abs_diff(range.bytes.start));
        let (offset, bits) = match range.form {
            Form::Address(_) => {
                let base = self.base(ahead, check);
                (self.offset_in(check, range.region, &base, range.bytes.start), address_bits(check.access.space))
            }
            Form::Index { index, stride, is_signed } => {
                let index = self.integer(ahead, index, 32);
                // The least index whose first byte is not before the start.
                let least = -range.bytes.start.div_euclid(stride);
                let least = if is_signed { least } else { least.max(0) };
                // An unsigned index can have 2³² good values, which take 64 bits to count.
                let (limit, bits) = (
                    Limit::Indexes { stride, end: range.bytes.end, least, is_signed },
                    if is_signed { 32 } else { 64 },
                );
                if let Some(count) = self.limit_from_host(range.region, limit, bits) {
                    let index = self.resized(index, 32, bits);
                    let from_least = if least == 0 { index } else { op!(self, bits, "sub.s{bits}", index, least) };
                    return op!(self, 1, "setp.lt.u{bits}", from_least, count);
                }
                let sign = if is_signed { 's' } else { 'u' };
                (op!(self, 64, "mad.wide.{sign}32", index, stride, range.bytes.start), 64)
            }
        };
        let limit = self.offsets(range.region, span, bits);
        op!(self, 1, "setp.lt.u{bits}", offset, limit)
    }

    pub(super) fn measure(&mut self, ahead: &mut Ahead, check: &Check) -> Measured {
        let (address, at) = (self.address(ahead, check), check.instruction);
        let mut aligned = self.resized(address.clone(), address_bits(check.access.space), 32);
        let size = match check.access.extent {
            Extent::Counted(operand) => {
                let size = self.integer(ahead, Reading { operand, at }, 64);
                let low = self.resized(size.clone(), 64, 32);
                aligned = op!(self, 32, "or.b32", aligned, low);
                size
            }
            Extent::Prefix { most, taken } if taken.register().is_some_and(|register| self.bits(register) == 1) => {
                let is_read = self.negation(ahead, Reading { operand: taken, at });
                op!(self, 64, "selp.b64", most, 0, is_read)
            }
            Extent::Prefix { taken, .. } => self.integer(ahead, Reading { operand: taken, at }, 64),
            Extent::Row { lanes } => {
                let lane = op!(self, 32, "mov.u32", "%laneid");
                let has_row = op!(self, 1, "setp.lt.u32", lane, lanes);
                op!(self, 64, "selp.b64", 16, 0, has_row)
            }
            Extent::Tile(tile, operand) => {
                let elements = self.integer(ahead, Reading { operand, at }, 32);
                let bits = op!(self, 64, "mul.wide.u32", elements, tile.element_bits);
                let stride = op!(self, 64, "shr.u64", bits, 3);
                let low = self.resized(stride.clone(), 64, 32);
                aligned = op!(self, 32, "or.b32", aligned, low);
                op!(
                    self,
                    64,
                    "mad.lo.s64",
                    stride,
                    tile.lines - 1,
                    u32::from(tile.length) * u32::from(tile.element_bits) / 8
                )
            }
            Extent::Bytes { .. } | Extent::Unknown => Value::of(check.used.as_ref().map_or(0, |used| used.end)),
        };
        Measured { address, size, aligned }
    }

    /// The test of `check` alone, against each of its regions.
    pub(super) fn test_one(&mut self, ahead: &mut Ahead, check: &Check, measured: &Measured) -> Value {
        let each: Vec<_> =
            self.plan.allowed(check).into_iter().map(|region| self.test_region(check, region, measured)).collect();
        let is_inside = each.into_iter().reduce(|any, one| op!(self, 1, "or.pred", any, one));
        let mut test = is_inside.unwrap_or_else(|| op!(self, 1, "mov.pred", 0));
        if check.used.is_none() || !self.is_aligned(check) {
            let is_aligned = self.test_alignment(&measured.aligned, check.access.alignment);
            test = op!(self, 1, "and.pred", test, is_aligned);
        }
        if let Extent::Tile(..) = check.access.extent {
            let is_small = op!(self, 1, "setp.lt.u64", measured.size, MOST_TILE_BYTES);
            test = op!(self, 1, "and.pred", test, is_small);
        } else if check.used.is_none() {
            let is_empty = op!(self, 1, "setp.eq.u64", measured.size, 0);
            test = op!(self, 1, "or.pred", test, is_empty);
        }
        self.unless_skipped(ahead, check, test)
    }

    fn test_region(&mut self, check: &Check, region: RegionId, measured: &Measured) -> Value {
        let (bits, word) = (address_bits(check.access.space), check.access.alignment);
        let (first, limit) = match &check.used {
            Some(_) if check.may_touch_word && self.plan.regions.all[region].is_ragged(word) => {
                (word - 1, self.word_ends(region, word.into(), bits))
            }
            Some(used) => (used.start, self.offsets(region, used.len() as u64, bits)),
            None => {
                let offset = self.offset_in(check, region, &measured.address, 0);
                let (offset, bytes) = (self.resized(offset, bits, 64), self.carried(Carried::Bytes(region)));
                let (starts_inside, room) =
                    (op!(self, 1, "setp.le.u64", offset, bytes), op!(self, 64, "sub.s64", bytes, offset));
                return op!(self, 1, "setp.le.and.u64", measured.size, room, starts_inside);
            }
        };
        let offset = self.offset_in(check, region, &measured.address, first.into());
        op!(self, 1, "setp.lt.u{bits}", offset, limit)
    }
}
