//! Gives everything a value before a safe kernel can read it.
//!
//! The assembler may take what was never written for two different values: one in a check, and another in the access.

use std::ops::Range;

use launch_ptx::ir::{Operand, Register, Space};

use super::declare::{alignment, variable_name};
use super::writer::{Value, Writer};

/// A larger variable is zeroed in a loop.
const MOST_UNROLLED_BYTES: u64 = 256;

impl Writer<'_> {
    /// Zeroes each register that may be read before it is written, the carry flag, the local variables, and the
    /// function's results.
    pub(super) fn zero_on_entry(&mut self) {
        let code = &self.plan.kernel.code;
        let own = &code.functions[self.function];
        for register in own.registers.clone().map(Register) {
            if self.body.assignments.single(register).is_none()
                && !own.parameters.contains(&Operand::Register(register))
            {
                self.zero_register(register, "");
            }
        }
        if code.instructions[own.instructions.clone()].iter().any(|instruction| code.reads_carry(instruction)) {
            op!(self, 32, "add.cc.u32", 0, 0);
        }
        for &at in &self.plan.regions.on_stack[self.function] {
            if code.variables[at].space == Space::Local || own.results.contains(&Operand::Variable(at)) {
                self.zero_bytes(at, 0..code.variables[at].bytes.unwrap_or(0));
            }
        }
    }

    /// Zeroes the results of the instruction at this position again, if nothing needs their old values. The zero from the
    /// function's entry would otherwise take up a register all the way here.
    pub(super) fn zero_before(&mut self, at: usize) {
        if self.plan.kernel.private_writes.binary_search(&at).is_ok() {
            self.body.instruction(at).results.iter().flatten().for_each(|&result| self.zero_register(result, ""));
        }
    }

    /// `when` is empty, or a predicate such as `@%p1 `.
    pub(super) fn zero_register(&mut self, register: Register, when: &str) {
        let name = Value::register(register);
        match self.bits(register) {
            1 => put!(self, "{when}mov.pred {name}, 0;"),
            8 => put!(self, "{when}cvt.u8.u16 {name}, 0;"),
            128 => {
                let half = op!(self, 64, "mov.u64", 0);
                put!(self, "{when}mov.b128 {name}, {{{half}, {half}}};");
            }
            bits => put!(self, "{when}mov.b{bits} {name}, 0;"),
        }
    }

    /// Zeroes these `bytes` of the local variable or parameter at this position.
    pub(super) fn zero_bytes(&mut self, at: usize, mut bytes: Range<u64>) {
        let (variable, name) = (&self.plan.kernel.code.variables[at], variable_name(self.plan, at));
        let (space, widest) =
            (if variable.space == Space::Local { "local" } else { "param" }, u64::from(alignment(variable).min(8)));
        if variable.space == Space::Local && bytes.end > MOST_UNROLLED_BYTES {
            bytes.start = bytes.end / widest * widest;
            let (cursor, top) = (op!(self, 64, "mov.u64", name), self.new_label());
            let end = op!(self, 64, "add.s64", cursor, bytes.start);
            self.put_label(&top);
            put!(self, "st.local.b{} [{cursor}], 0;", 8 * widest);
            put!(self, "add.s64 {cursor}, {cursor}, {widest};");
            let goes_on = op!(self, 1, "setp.ne.u64", cursor, end);
            put!(self, "@{goes_on} bra {top};");
        }
        while bytes.start < bytes.end {
            let fits =
                |size: &u64| *size <= widest && bytes.start.is_multiple_of(*size) && bytes.start + size <= bytes.end;
            let size = [8, 4, 2].into_iter().find(fits).unwrap_or(1);
            put!(self, "st.{space}.b{} [{name}+{}], 0;", 8 * size, bytes.start);
            bytes.start += size;
        }
    }
}
