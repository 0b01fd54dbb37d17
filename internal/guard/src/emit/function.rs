//! Writes one function: its blocks with their checks, and then the header and the declarations that those need.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use foldhash::HashSet;
use launch_ptx::ir::{Operand, Register, Space, without_comments};

use super::ahead::Ahead;
use super::declare::{declarator, function_name};
use super::report::{GATHERED, Tested};
use super::writer::{Value, Writer, temporary_stem};
use crate::error::NotGuardable;
use crate::options::Mode;
use crate::plan::CheckId;
use crate::plan::counted::Counted;
use crate::plan::placement::Group;
use crate::plan::ranges::Predicates;

/// The label of the original instruction at this position.
pub(super) fn label(at: usize) -> Value {
    Value(format!("$L{at}"))
}

impl Writer<'_> {
    pub(super) fn function(mut self) -> Result<String, NotGuardable> {
        let (plan, own) = (self.plan, &self.plan.kernel.code.functions[self.function]);
        if plan.options.mode == Mode::Safe {
            self.zero_on_entry();
        }
        let has_polls = own.instructions.clone().any(|at| plan.polls.contains(&at));
        if has_polls {
            put!(self, "mov.u32 %polls, 0;");
        }
        let jumps = own.instructions.clone().filter_map(|at| self.body.instruction(at).jump_targets());
        let mut targets: HashSet<usize> = jumps.flatten().copied().collect();
        for block in &self.body.blocks.instructions {
            if targets.contains(&block.start) {
                self.put_label(&label(block.start));
            }
            match plan.counted_loop(self.body, block.clone()) {
                Some(counted) => {
                    targets.insert(counted.after);
                    self.loop_twice(&counted)?;
                }
                None => self.block(block.clone(), block.end, &[])?,
            }
        }
        self.text += &std::mem::take(&mut self.cold);
        self.finish_reports();
        Ok(format!("\n{}\n{{\n{}\n{}}}\n", self.header()?, self.declarations(has_polls), self.text))
    }

    /// Writes a counted loop without the checks that a test before it covers, and again with them.
    fn loop_twice(&mut self, counted: &Counted) -> Result<(), NotGuardable> {
        let (test, unchecked, checked) = (self.test_loop(counted), self.new_label(), self.new_label());
        put!(self, "@!{test} bra {checked};");
        let Some(decider) = self.body.instruction(counted.test).results[0].map(Value::register) else { return Ok(()) };
        for (top, covered) in [(unchecked, &counted.covered[..]), (checked, &[])] {
            self.put_label(&top);
            if covered.is_empty() {
                put!(self, ".pragma \"nounroll\";");
            }
            self.block(counted.body.start..counted.body.end + 1, counted.body.end, covered)?;
            put!(self, "@{}{decider} bra {top};", if counted.goes_on_if { "" } else { "!" });
            put!(self, "bra {};", label(counted.after));
        }
        Ok(())
    }

    /// Writes the instructions of `block` that lie before `end`, with all of its checks that are not `covered`.
    fn block(&mut self, block: Range<usize>, end: usize, covered: &[CheckId]) -> Result<(), NotGuardable> {
        let (plan, groups) = (self.plan, self.plan.groups(self.body, block.clone(), covered));
        let deferred: HashSet<CheckId> = groups.iter().flat_map(|group| &group.behind).copied().collect();
        let (mut groups, mut behind) = (groups.iter().peekable(), Vec::new());
        for at in block.start..=end {
            if at < end && plan.kernel.code.not_unrolled.binary_search(&at).is_ok() {
                put!(self, ".pragma \"nounroll\";");
            }
            if at < end && plan.polls.contains(&at) {
                self.poll();
            }
            if let Some(group) = groups.next_if(|group| group.at == at) {
                self.group(group, &std::mem::take(&mut behind));
            }
            match plan.checks_of(at).find(|check| deferred.contains(check)) {
                _ if at == end => {}
                Some(check) => behind.extend(self.tested_load(check)?),
                None => self.instruction(at, None)?,
            }
        }
        Ok(())
    }

    fn group(&mut self, group: &Group, behind: &[Tested]) {
        let predicates = self.plan.first_test(self.body, &group.ahead, group.at);
        let ahead = if group.ahead.is_empty() {
            None
        } else {
            self.test_all(&mut Ahead::at(group.at), &group.ahead, predicates)
        };
        if let Some(test) = self.all_of(behind.iter().map(|load| load.test.clone()).chain(ahead)) {
            self.branch_unless(&test, group, behind, predicates);
        }
    }

    /// Writes a load that is made only if it is good. Its results are 0 otherwise, until its group ends the thread.
    fn tested_load(&mut self, id: CheckId) -> Result<Option<Tested>, NotGuardable> {
        let check = &self.plan.checks[id];
        let (load, mut here) = (self.body.instruction(check.instruction), Ahead::at(check.instruction));
        let (test, measured) = (self.test_all(&mut here, &[id], Predicates::Heeded), self.measure(&mut here, check));
        let Some(test) = test else { return Ok(None) };
        let is_also_read = |register: &Register| load.inputs().any(|input| input.register() == Some(*register));
        let (late, early): (Vec<Register>, Vec<Register>) =
            load.results.iter().flatten().partition(|register| is_also_read(register));
        early.into_iter().for_each(|register| self.zero_register(register, ""));
        self.instruction(check.instruction, Some(&test))?;
        late.into_iter().for_each(|register| self.zero_register(register, &format!("@!{test} ")));
        Ok(Some(Tested { check: id, measured, test }))
    }

    fn header(&self) -> Result<String, NotGuardable> {
        let (plan, own) = (self.plan, &self.plan.kernel.code.functions[self.function]);
        let declare = |operand: &Operand| match operand.register() {
            Some(register) => format!(".reg {} {}", register_type(self.bits(register)), Value::register(register)),
            None => format!(".param {}", declarator(plan, operand.variable().unwrap_or(0))),
        };
        let (mut parameters, name) =
            (Vec::from_iter(own.parameters.iter().map(declare)), function_name(plan, self.function));
        if self.function == 0 {
            parameters.push(format!(".param .align 8 .b8 guard_table[{}]", 8 * self.module.table.words.len()));
            return Ok(format!(".visible .entry {name}(\n\t{}\n){}", parameters.join(",\n\t"), self.directives()?));
        }
        parameters.extend(self.module.needs[self.function].iter().map(|carried| format!(".reg .b64 {carried}")));
        let results = Vec::from_iter(own.results.iter().map(declare)).join(", ");
        let results = if results.is_empty() { results } else { format!("({results}) ") };
        Ok(format!(".func {results}{name}(\n\t{}\n)", parameters.join(",\n\t")))
    }

    /// The kernel's own directives, and the lower of its own limit of registers and the one that was asked for.
    fn directives(&self) -> Result<String, NotGuardable> {
        let kernel = self.plan.kernel;
        // No brace may open a body here, and nothing may open a comment.
        let own = without_comments(kernel.code.functions[0].directives.of(kernel.text))
            .filter(|own| own.chars().all(|letter| letter.is_ascii_alphanumeric() || " ._,;+-\"".contains(letter)));
        let own = own.ok_or_else(|| NotGuardable::Operand(".entry".to_owned()))?;
        let (mut words, mut most, mut text) =
            (own.split(' ').filter(|word| !word.is_empty()).peekable(), self.plan.options.max_registers, String::new());
        while let Some(word) = words.next() {
            match words.peek().and_then(|next| next.parse::<u32>().ok()) {
                Some(limit) if word == ".maxnreg" => {
                    (most, _) = (Some(most.map_or(limit, |most| most.min(limit))), words.next())
                }
                _ => _ = write!(text, "{}{word}", if word.starts_with('.') { '\n' } else { ' ' }),
            }
        }
        Ok(text + &most.map(|most| format!("\n.maxnreg {most}")).unwrap_or_default())
    }

    fn declarations(&self, has_polls: bool) -> String {
        let (code, mut text) = (&self.plan.kernel.code, String::new());
        let own = &code.functions[self.function];
        let is_in_header = |operand: Operand| own.parameters.contains(&operand) || own.results.contains(&operand);
        let mut by_width = BTreeMap::<u8, Vec<String>>::new();
        for register in
            own.registers.clone().map(Register).filter(|&register| !is_in_header(Operand::Register(register)))
        {
            by_width.entry(self.bits(register)).or_default().push(Value::register(register).0);
        }
        for (&bits, count) in &self.temporaries {
            by_width.entry(bits).or_default().push(format!("{}<{count}>", temporary_stem(bits)));
        }
        if has_polls {
            by_width.entry(32).or_default().push("%polls".to_owned());
        }
        if !self.locators.is_empty() {
            GATHERED.iter().for_each(|&(_, name, bits)| by_width.entry(bits).or_default().push(name.to_owned()));
        }
        for (bits, names) in by_width {
            names
                .chunks(12)
                .for_each(|names| _ = writeln!(text, "\t.reg {} {};", register_type(bits), names.join(", ")));
        }
        for at in
            self.plan.regions.on_stack[self.function].iter().copied().filter(|&at| !is_in_header(Operand::Variable(at)))
        {
            let space = if code.variables[at].space == Space::Param { "param" } else { "local" };
            _ = writeln!(text, "\t.{space} {};", declarator(self.plan, at));
        }
        text
    }
}

/// Any instruction takes a register that is declared as bits.
fn register_type(bits: u8) -> String {
    if bits == 1 { ".pred".to_owned() } else { format!(".b{bits}") }
}
