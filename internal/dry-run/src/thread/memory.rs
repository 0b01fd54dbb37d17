//! A thread's loads and stores, and the check of each access.

use launch_core::__private::{BadAccess, Origin};
use launch_core::Dim3;
use launch_ptx::ir::{Class, Space, Type};

use super::machine::{Found, Machine, Region, Touch};
use super::stack::Span;
use crate::launch::Content;
use crate::program::step::{Access, Place};
use crate::report::Gap;
use crate::value::integer::{number, signed};
use crate::value::known::{Kind, Value, WRAPPED};

impl Machine<'_> {
    /// Applies the rules to the access of the step at `at`.
    #[inline(always)]
    pub(super) fn check(&mut self, at: usize, access: &Access) {
        // The last iteration of a skipped loop is followed on its own.
        if self.is_summarizing {
            return;
        }
        let (pointer, size) = (&self.values[access.place.base as usize], &self.values[access.size as usize]);
        let (Kind::Pointer, Kind::Number) = (pointer.kind, size.kind) else {
            return self.note_unseen(at, &Gap::Address);
        };
        let Region::Checked(memory) = &self.regions[pointer.region as usize] else { return };
        if size.bits != access.aligned as u64 {
            self.evaluator.note(size.bits);
        }
        let offset = (pointer.bits as i64).wrapping_add(access.place.offset);
        let offset = match (access.place.space, memory.origin) {
            _ if size.bits == 0 || size.bits > u32::MAX as u64 => return,
            // An address in the shared window has 32 bits, however wide its register is.
            (Space::Shared, Origin::StaticShared | Origin::DynamicShared) => signed(offset as u64, 32),
            (Space::Generic, _) | (Space::Global, Origin::Buffer(_) | Origin::Null(_)) => offset,
            _ => return,
        };
        let size = size.bits as u32;
        self.touches.push(Touch {
            step: at,
            region: pointer.region as usize,
            start: offset,
            end: offset.saturating_add(size as i64),
            forks: self.forks,
        });
        if let Some(rule) = memory.broken_rule(offset, size, access.aligned)
            && !(access.may_touch_word && memory.is_enclosing_word(offset, size))
            && let Some(rule) = self.allowed.rule_of_access(rule, memory, offset, size, access.aligned)
        {
            let [x, y, z, block @ ..] = self.position;
            let bad = BadAccess {
                rule,
                memory: *memory,
                thread: Dim3::new(x, y, z),
                block: Dim3::new(block[0], block[1], block[2]),
                offset,
                size,
                aligned: access.aligned,
                is_write: access.is_write,
                has_wrapped: pointer.marks & WRAPPED != 0,
            };
            Found { access: bad, region: pointer.region as usize, line: self.user_line(access.line) }
                .offer(&mut self.found);
        }
    }

    /// The bytes that `place` names, if they are the same in every iteration and lie within a variable.
    #[inline(always)]
    fn span(&mut self, place: &Place, size: u8) -> Option<Span> {
        let pointer = &self.values[place.base as usize];
        self.evaluator.bound.is_lossy |=
            pointer.step != 0 && !matches!(self.regions.get(pointer.region as usize), Some(Region::Checked(_)));
        let offset = (pointer.bits as i64).wrapping_add(place.offset);
        let bytes = self.program.variables.get(pointer.region as usize)?.bytes?;
        let is_known = matches!(pointer.kind, Kind::Pointer) && pointer.step == 0;
        (is_known && offset as u64 >> 32 == 0 && offset as u64 + size as u64 <= bytes).then_some(Span {
            variable: pointer.region,
            offset,
            size,
        })
    }

    /// What a load of a `ty` gives, extended to 64 bits.
    #[inline(always)]
    pub(super) fn load(&mut self, place: &Place, ty: Type) -> Value {
        let Some(span) = self.span(place, ty.bits / 8) else { return Value::UNKNOWN };
        let value = match self.regions[span.variable as usize] {
            Region::Parameter(position) => self.parameter(position, span),
            Region::Stack(_) => {
                self.spend(self.stack.cost());
                self.stack.read(span)
            }
            _ => return Value::UNKNOWN,
        };
        let ty = if value.points() { Type { class: Class::Signed, ..ty } } else { ty };
        if ty.bits == 64 {
            return value;
        }
        let step = if value.step == 0 { 0 } else { self.evaluator.bound.step_within(&value, ty) as i64 };
        Value { bits: number(value.bits, ty) as u64, step, ..value }
    }

    fn parameter(&self, position: usize, span: Span) -> Value {
        let start = span.offset as usize;
        match self.launch.read(position, start..start + span.size as usize) {
            Content::Number(bits) => Value::number(bits),
            Content::Pointer(buffer) => Value::start_of((self.program.variables.len() + buffer) as u32),
            Content::Unknown => Value::UNKNOWN,
        }
    }

    /// Stores `value`; with no `size`, or unless it `is_certain` to, it only forgets what was there.
    pub(super) fn store(&mut self, place: &Place, size: Option<u8>, value: Value, is_certain: bool) {
        let pointer = self.values[place.base as usize];
        if pointer.points() && !matches!(self.regions[pointer.region as usize], Region::Stack(_)) {
            return;
        }
        self.spend(self.stack.cost());
        match size.and_then(|size| self.span(place, size)) {
            Some(span) => {
                let keeps_pointer =
                    span.size == 8 || (span.size == 4 && (value.region as usize) < self.program.variables.len());
                self.stack
                    .write(span, if is_certain && (keeps_pointer || !value.points()) { value } else { Value::UNKNOWN });
            }
            None if pointer.points() => self.stack.forget(|variable| variable == pointer.region),
            None => self.stack.0.clear(),
        }
    }

    /// Forgets the registers and the variables of `function`.
    pub(super) fn enter(&mut self, function: usize) {
        let registers = &self.program.registers[function];
        registers.iter().for_each(|&slot| self.values[slot as usize] = Value::UNKNOWN);
        self.stack
            .forget(|variable| matches!(self.regions[variable as usize], Region::Stack(owner) if owner == function));
        self.spend(registers.len() / 8 + self.stack.cost());
    }
}
