//! Keeps a safe kernel from seeing or changing the bytes beside a buffer, where an access is allowed to touch them.
//!
//! Two kinds are: a widened load, and the word around a small atomic. Both are aligned and have a byte inside the
//! buffer, so they stay within a page that is mapped.

use launch_ptx::ir::{Class, Instruction, Op, Space, Type};

use super::ahead::Ahead;
use super::writer::{Carried, Value, Writer};
use crate::plan::body::Reading;
use crate::plan::{Check, word_operation};
use crate::region::address_bits;

impl Writer<'_> {
    /// Writes `statement`, which is the instruction at this position, so that it gives 0 for each byte outside its region
    /// and changes none of them.
    pub(super) fn confined(&mut self, at: usize, when: &str, statement: &str) {
        let (plan, instruction) = (self.plan, self.body.instruction(at));
        let check = plan.checks_of(at).next().map(|check| &plan.checks[check]);
        // What lies beside a shared array belongs to the same block.
        let word = check.filter(|check| check.may_touch_word && check.access.space != Space::Shared);
        match (&instruction.op, check, word) {
            (&Op::Atomic(transfer), _, Some(check)) => self.atomic_on_part(check, transfer.ty, when, statement),
            (&Op::Load { transfer, .. }, _, Some(check)) => {
                let address = self.measure(&mut Ahead::at(at), check).address;
                let inside = self.bytes_inside(check, &address);
                self.plain(instruction, when, statement);
                for &result in instruction.results.iter().flatten() {
                    let (bits, size, name) = (self.bits(result), transfer.ty.bits, Value::register(result));
                    let mask = if bits == size {
                        self.resized(inside.clone(), 32, bits)
                    } else {
                        op!(self, bits, "cvt.s{bits}.s{size}", inside)
                    };
                    put!(self, "{when}and.b{bits} {name}, {name}, {mask};");
                }
            }
            (&Op::Load { transfer, .. }, Some(Check { used: Some(used), .. }), _) => {
                self.plain(instruction, when, statement);
                self.clear_unused(instruction, u32::from(transfer.ty.bits / 8), used, when);
            }
            (&Op::Load { transfer, .. }, None, _) if let Some(declared) = self.declared_bytes(instruction) => {
                self.plain(instruction, when, statement);
                self.clear_unused(instruction, u32::from(transfer.ty.bits / 8), &(0..declared), when);
            }
            _ => self.plain(instruction, when, statement),
        }
    }

    /// If `load` reads a parameter by its name, the bytes from its address to that parameter's end. Any after them
    /// are padding, which nothing has written.
    fn declared_bytes(&self, load: &Instruction) -> Option<u32> {
        let address = load.accesses.first().filter(|access| access.space == Space::Param)?.address;
        let bytes = self.plan.kernel.code.variables[address.base.variable()?].bytes?;
        u32::try_from(bytes.saturating_sub(address.offset.unsigned_abs())).ok()
    }

    /// Clears the bytes of the results of `load` that lie outside the `used` ones, which alone were checked.
    fn clear_unused(&mut self, load: &Instruction, lane_bytes: u32, used: &std::ops::Range<u32>, when: &str) {
        for (lane, result) in (0..).zip(&load.results) {
            let Some(result) = *result else { continue };
            let [first, end] =
                [used.start, used.end].map(|byte| byte.saturating_sub(lane * lane_bytes).min(lane_bytes));
            // No mask fits a register of 128 bits.
            if first == end || (end - first < lane_bytes && self.bits(result) > 64) {
                self.zero_register(result, when);
            } else if end - first < lane_bytes {
                // Any extension of a sign belongs to the last byte.
                let (bits, name) = (self.bits(result), Value::register(result));
                let below_end = if end == lane_bytes { u64::MAX >> (64 - bits) } else { (1 << (8 * end)) - 1 };
                put!(self, "{when}and.b{bits} {name}, {name}, {:#x};", below_end & u64::MAX << (8 * first));
            }
        }
    }

    /// A mask of 32 bits for the bytes of the word at `address` that lie in a region of `check`.
    fn bytes_inside(&mut self, check: &Check, address: &Value) -> Value {
        let (size, mut mask) = (check.access.alignment, op!(self, 32, "mov.u32", 0));
        for region in self.plan.allowed(check) {
            let (offset, bytes) = (self.offset_in(check, region, address, 0), self.carried(Carried::Bytes(region)));
            let offset =
                if address_bits(check.access.space) == 32 { op!(self, 64, "cvt.s64.s32", offset) } else { offset };
            let edges = [op!(self, 64, "neg.s64", offset), op!(self, 64, "sub.s64", bytes, offset)];
            let [from_start, from_end] = edges.map(|edge| {
                let edge = op!(self, 64, "max.s64", edge, 0);
                let edge = op!(self, 64, "min.s64", edge, size);
                let edge = self.resized(edge, 64, 32);
                let shift = op!(self, 32, "shl.b32", edge, 3);
                op!(self, 32, "shl.b32", -1, shift)
            });
            let before_end = op!(self, 32, "not.b32", from_end);
            let own = op!(self, 32, "and.b32", from_start, before_end);
            mask = op!(self, 32, "or.b32", mask, own);
        }
        mask
    }

    /// Makes the atomic as it is if its word is wholly inside. Otherwise a compare-and-swap loop does the same to just
    /// the bytes that are inside, and puts the others back as they were.
    fn atomic_on_part(&mut self, check: &Check, ty: Type, when: &str, statement: &str) {
        let (at, bits, mut here) = (check.instruction, ty.bits, Ahead::at(check.instruction));
        let (instruction, [partial, retry, done]) = (self.body.instruction(at), [(); 3].map(|()| self.new_label()));
        let address = self.measure(&mut here, check).address;
        let inside = self.bytes_inside(check, &address);
        let whole = u32::MAX >> (32 - bits);
        let is_partial = match instruction.predicate {
            Some(own) => op!(self, 1, "setp.ne.and.u32", inside, whole, self.operand(own)),
            None => op!(self, 1, "setp.ne.u32", inside, whole),
        };
        put!(self, "@{is_partial} bra {partial};");
        put!(self, "{when}{statement}");
        self.put_label(&done);

        self.in_cold(|writer| {
            writer.put_label(&partial);
            let space = if check.access.space == Space::Global { ".global" } else { "" };
            let inside = writer.resized(inside, 32, bits);
            let [first, second] = [0, 1].map(|position| {
                let operand = instruction.operands[position.min(instruction.operands.len().saturating_sub(1))];
                let value = writer.integer(&mut here, Reading { operand, at }, bits);
                op!(writer, bits, "and.b{bits}", value, inside)
            });
            put!(writer, "membar.sys;");
            writer.put_label(&retry);
            let old = op!(writer, bits, "ld.volatile{space}.b{bits}", format!("[{address}]"));
            let seen = op!(writer, bits, "and.b{bits}", old, inside);
            let sign = if ty.class == Class::Signed { 's' } else { 'u' };
            let new = match word_operation(writer.plan.kernel, instruction).unwrap_or("exch") {
                "cas" => {
                    let is_expected = op!(writer, 1, "setp.eq.b{bits}", seen, first);
                    op!(writer, bits, "selp.b{bits}", second, seen, is_expected)
                }
                name @ ("and" | "or" | "xor") => op!(writer, bits, "{name}.b{bits}", seen, first),
                name @ ("add" | "min" | "max") => op!(writer, bits, "{name}.{sign}{bits}", seen, first),
                _ => first,
            };
            let (new, others) =
                (op!(writer, bits, "and.b{bits}", new, inside), op!(writer, bits, "xor.b{bits}", old, seen));
            let new = op!(writer, bits, "or.b{bits}", new, others);
            let found = op!(writer, bits, "atom{space}.cas.b{bits}", format!("[{address}]"), old, new);
            let has_changed = op!(writer, 1, "setp.ne.b{bits}", found, old);
            put!(writer, "@{has_changed} bra {retry};");
            put!(writer, "membar.sys;");
            instruction
                .results
                .iter()
                .flatten()
                .for_each(|&result| put!(writer, "mov.b{bits} {}, {seen};", Value::register(result)));
            put!(writer, "bra {done};");
        });
    }
}
