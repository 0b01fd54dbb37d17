//! Writes one of the kernel's own instructions, with the new names.

use launch_ptx::ir::{
    Access, Instruction, Named, Op, Operand, Register, Space, Span, Splice, System, without_comments,
};

use super::declare::{function_name, system_name};
use super::function::label;
use super::writer::{Value, Writer};
use crate::error::NotGuardable;
use crate::options::Mode;
use crate::plan::Removal;
use crate::plan::body::is_pure;
use crate::region::{Start, guarded_space};
use crate::support::Replacement;

impl Writer<'_> {
    /// Writes the instruction at this position. An instruction with no predicate of its own may be given one.
    pub(super) fn instruction(&mut self, at: usize, predicate: Option<&Value>) -> Result<(), NotGuardable> {
        let (plan, instruction) = (self.plan, self.body.instruction(at));
        let predicate = predicate.cloned().or_else(|| instruction.predicate.map(|own| self.operand(own)));
        let when = predicate.map(|predicate| format!("@{predicate} ")).unwrap_or_default();
        if plan.options.mode == Mode::Safe {
            self.zero_before(at);
        }
        if plan.products.fused.contains(&at) {
            self.keep_factors(at);
        }
        match (&instruction.op, plan.removed.get(&at)) {
            (_, Some(Removal::Unreached)) => put!(self, "{when}trap;"),
            (_, Some(Removal::Unused)) => {
                instruction.results.iter().flatten().for_each(|&result| self.zero_register(result, &when))
            }
            // `.uni` on a predicated jump is a promise that the guard cannot check.
            (&Op::Branch(target), _) => {
                put!(self, "{when}bra{} {};", if when.is_empty() { ".uni" } else { "" }, label(target))
            }
            (Op::Switch(targets), _) => self.switch(instruction, targets, &when),
            (Op::Call(..) | Op::SystemCall(..), _) => self.call(at, &when),
            (Op::Return, _) => put!(self, "{when}ret;"),
            _ if let Some(&term) = plan.products.sums.get(&at) => self.fused_sum(at, term, &when),
            _ if plan.products.rounded.contains(&at) => self.rounded_product(at, &when),
            (_, None)
                if let (true, Some(&Some(result))) =
                    (is_pure(plan.kernel, instruction), instruction.results.first()) =>
            {
                let operands = instruction.operands.iter().map(|&operand| self.operand(operand)).collect();
                self.pure_instruction(at, &Value::register(result), operands);
            }
            _ if let Some(&replacement @ (Replacement::String(_) | Replacement::One)) =
                plan.supported.calls.replacements.get(&at) =>
            {
                let value = match replacement {
                    Replacement::String(string) => op!(self, 64, "cvta.global.u64", format!("guard_string{string}")),
                    _ => op!(self, 64, "mov.u64", 1),
                };
                put!(self, "st.param.b64 [{}], {value};", self.operand(instruction.accesses[0].address.base));
            }
            _ => {
                let operands = self.operand_text(instruction)?;
                let statement = format!("{} {operands};", self.mnemonic_in_place(at));
                if plan.options.mode == Mode::Safe {
                    self.confined(at, &when, &statement);
                } else {
                    self.plain(instruction, &when, &statement);
                }
            }
        }
        Ok(())
    }

    /// Writes `statement`, which is `instruction`, with the pragma that belongs to it.
    pub(super) fn plain(&mut self, instruction: &Instruction, when: &str, statement: &str) {
        if let Op::Load { used_bytes: used, .. } = instruction.op
            && used != u32::MAX
        {
            put!(self, ".pragma \"used_bytes_mask {used:#x}\";");
        }
        put!(self, "{when}{statement}");
    }

    /// The guarded kernel reads the original module's constants through their global addresses.
    pub(super) fn mnemonic(&self, instruction: &Instruction) -> String {
        let global = if matches!(instruction.op, Op::Load { .. }) && !instruction.accesses[0].is_ordered {
            "global.nc"
        } else {
            "global"
        };
        let words = self.plan.kernel.mnemonic(instruction).split('.');
        words.map(|word| if word == "const" { global } else { word }).collect::<Vec<_>>().join(".")
    }

    /// The mnemonic of the instruction at this position, as the plan has changed it.
    fn mnemonic_in_place(&self, at: usize) -> String {
        let (plan, instruction) = (self.plan, self.body.instruction(at));
        let mnemonic = self.mnemonic(instruction);
        // `.nc` and `ldu` promise that nobody writes the memory, so the assembler may load once for a check and again for
        // the access. A safe kernel keeps them only where the guard makes that true.
        let checks = plan.checks_of(at);
        let is_read_only = match checks.is_empty() {
            true => instruction.accesses.iter().all(|access| access.space == Space::Const),
            false => {
                checks.flat_map(|check| &plan.checks[check].regions).all(|&own| !plan.regions.all[own].is_writable)
            }
        };
        if plan.options.mode == Mode::Checked || is_read_only {
            return mnemonic;
        }
        let words = mnemonic.split('.').filter(|&word| word != "nc" && word != "proxy::readonly");
        words.map(|word| if word == "ldu" { "ld" } else { word }).collect::<Vec<_>>().join(".")
    }

    /// The old text of the operands, with each address and each name written anew.
    fn operand_text(&mut self, instruction: &Instruction) -> Result<String, NotGuardable> {
        let kernel = self.plan.kernel;
        let is_whole = |access: &&Access| access.address.base != Operand::Unknown;
        let mut edits: Vec<(Span, String)> = Vec::new();
        for access in instruction.accesses.iter().filter(is_whole) {
            edits.push((access.address.span, self.address_text(access)));
        }
        let addresses = edits.len();
        for mention in &kernel.code.mentions[instruction.mentions.clone()] {
            let is_within = |span: Span| (span.start..span.end).contains(&mention.span.start);
            if is_within(instruction.operand_text) && !edits[..addresses].iter().any(|&(span, _)| is_within(span)) {
                edits.push((mention.span, self.name(mention.named)));
            }
        }
        edits.sort_by_key(|(span, _)| span.start);
        let mut splice = Splice::new(kernel.text, instruction.operand_text);
        edits.iter().for_each(|(span, new)| splice.replace(*span, new.as_bytes()));
        let text = without_comments(&splice.finish()).filter(|text| !text.contains([';', '"', '#', '@', '?']));
        text.ok_or_else(|| NotGuardable::Operand(kernel.mnemonic(instruction).to_owned()))
    }

    fn name(&self, named: Named) -> String {
        match named {
            Named::Register(register) => Value::register(register).0,
            Named::Vector { first, lanes } => {
                let lanes: Vec<_> =
                    (0..lanes).map(|lane| Value::register(Register(first.0 + u32::from(lane))).0).collect();
                format!("{{{}}}", lanes.join(", "))
            }
            Named::Variable(variable) => self.operand(Operand::Variable(variable)).0,
            Named::Other => self.operand(Operand::Unknown).0,
        }
    }

    fn address_text(&mut self, access: &Access) -> String {
        let (base, offset) = (access.address.base, access.address.offset);
        let is_placed = |variable: usize| {
            matches!(self.plan.regions.all[self.plan.regions.of_variable[variable]].start, Start::Placed(_))
        };
        // A number is an address only from a register.
        let is_number = matches!(base, Operand::Integer(_)) || base.variable().is_some_and(is_placed);
        let base = match self.operand(base) {
            number if is_number && guarded_space(access.space) == Space::Shared => op!(self, 32, "mov.u32", number),
            number if is_number => op!(self, 64, "mov.u64", number),
            name => name,
        };
        if offset == 0 { format!("[{base}]") } else { format!("[{base}+{offset}]") }
    }

    fn switch(&mut self, instruction: &Instruction, targets: &[usize], when: &str) {
        let (index, list) = (op!(self, 32, "mov.u32", self.operand(instruction.operands[0])), self.new_label());
        // The assembler does not bound the index.
        let own = match instruction.predicate {
            Some(own) => self.operand(own),
            None => op!(self, 1, "mov.pred", 1),
        };
        let is_past = op!(self, 1, "setp.ge.and.u32", index, targets.len(), own);
        put!(self, "@{is_past} trap;");
        let labels: Vec<_> = targets.iter().map(|&target| label(target).0).collect();
        put!(self, "{list}: .branchtargets {};", labels.join(", "));
        put!(self, "{when}brx.idx {index}, {list};");
    }

    fn call(&mut self, at: usize, when: &str) {
        let instruction = self.body.instruction(at);
        let (name, results, needs) = match instruction.op {
            Op::Call(callee, ref results) => {
                (function_name(self.plan, callee), results, self.module.needs[callee].clone())
            }
            Op::SystemCall(system, ref results) => (system_name(system).to_owned(), results, Default::default()),
            _ => return,
        };
        for padding in self.plan.supported.calls.padding.get(&at).into_iter().flatten() {
            self.zero_bytes(padding.variable, padding.bytes.clone());
        }
        let mut arguments: Vec<_> = instruction.operands.iter().map(|&operand| self.operand(operand).0).collect();
        arguments.extend(needs.into_iter().map(|carried| self.carried(carried).0));
        let results = Vec::from_iter(results.iter().map(|&operand| self.operand(operand).0)).join(", ");
        let results = if results.is_empty() { results } else { format!("({results}), ") };
        put!(
            self,
            "{when}call{} {results}{name}, ({});",
            if when.is_empty() { ".uni" } else { "" },
            arguments.join(", ")
        );
        if let Op::SystemCall(System::FailAssertion, _) = instruction.op {
            // The plan takes it that the call does not return.
            put!(self, "{when}trap;");
        }
    }
}
