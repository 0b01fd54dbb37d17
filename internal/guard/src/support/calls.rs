//! What a safe kernel must do around its calls.
//!
//! The assembler may give a parameter that was never written two different values, so all of its bytes are written.
//! The driver's `vprintf` and `__assertfail` follow their pointers unchecked, so they get the guard's own strings.

use std::ops::Range;

use foldhash::HashMap;
use launch_analysis::assignments::Assignments;
use launch_ptx::ir::{Arithmetic, BasicBlocks, Function, Instruction, Op, Operand, Space, Storage, System};

use super::format::argument_bytes;
use crate::error::NotGuardable;
use crate::kernel::Kernel;

/// Compilers take a string's address in two or three steps.
const MOST_STEPS: usize = 16;

#[derive(Default)]
pub(crate) struct Calls {
    /// For the position of each call, the bytes of its arguments that nothing has written.
    pub(crate) padding: HashMap<usize, Vec<Padding>>,
    /// By the position of a `st.param`.
    pub(crate) replacements: HashMap<usize, Replacement>,
    /// The guard's own strings, each with its final NUL.
    pub(crate) strings: Vec<Vec<u8>>,
}

pub(crate) struct Padding {
    pub(crate) variable: usize,
    pub(crate) bytes: Range<u64>,
}

/// What becomes of an argument of a function of the driver.
#[derive(Clone, Copy)]
pub(crate) enum Replacement {
    /// The address of the string at this position takes its place.
    String(usize),
    /// The size of a character is 1, whatever the kernel says.
    One,
    /// It stays, but this many bytes must be readable there.
    Readable(u32),
}

struct Reader<'a> {
    kernel: &'a Kernel<'a>,
    function: &'a Function,
    blocks: BasicBlocks,
    assignments: Option<Assignments>,
    calls: &'a mut Calls,
}

impl Calls {
    pub(super) fn of(kernel: &Kernel<'_>) -> Result<Self, NotGuardable> {
        let (code, mut calls) = (&kernel.code, Self::default());
        let is_for_call = |variable: &launch_ptx::ir::Variable| {
            variable.space == Space::Param && matches!(variable.storage, Storage::Stack(_))
        };
        let is_system_call = |instruction: &Instruction| matches!(instruction.op, Op::SystemCall(..));
        if code.variables.iter().any(is_for_call) || code.instructions.iter().any(is_system_call) {
            for function in &code.functions {
                let blocks = BasicBlocks::of(code, function, |_| None);
                let mut reader = Reader { kernel, function, blocks, assignments: None, calls: &mut calls };
                reader.blocks.instructions.clone().into_iter().try_for_each(|block| reader.read_block(block))?;
            }
        }
        Ok(calls)
    }
}

impl Reader<'_> {
    /// The variable that `operand` names, if the function has declared it to pass to a callee or to get a result in.
    fn passed(&self, operand: Operand) -> Option<usize> {
        let is_own = self.function.parameters.contains(&operand) || self.function.results.contains(&operand);
        operand.variable().filter(|&at| self.kernel.code.variables[at].space == Space::Param && !is_own)
    }

    fn read_block(&mut self, block: Range<usize>) -> Result<(), NotGuardable> {
        // The stores to each variable since the last call, and the variables that the last call wrote.
        let (mut stores, mut results) = (HashMap::<usize, Vec<usize>>::default(), Vec::new());
        for at in block {
            let instruction = &self.kernel.code.instructions[at];
            let accessed = instruction.accesses.first().and_then(|access| self.passed(access.address.base));
            match (&instruction.op, accessed) {
                (Op::Call(_, given) | Op::SystemCall(_, given), _) => {
                    self.read_call(at, &std::mem::take(&mut stores))?;
                    results = given
                        .iter()
                        .filter(|_| instruction.predicate.is_none())
                        .filter_map(|&own| self.passed(own))
                        .collect();
                }
                _ if instruction.operands.iter().any(|&operand| self.passed(operand).is_some()) => {
                    return Err(NotGuardable::Call);
                }
                (Op::Store(_), Some(variable)) if instruction.predicate.is_none() => {
                    stores.entry(variable).or_default().push(at)
                }
                (Op::Load { .. }, Some(variable)) if results.contains(&variable) => {}
                (_, Some(_)) => return Err(NotGuardable::Call),
                (_, None) => {}
            }
        }
        Ok(())
    }

    fn read_call(&mut self, at: usize, stores: &HashMap<usize, Vec<usize>>) -> Result<(), NotGuardable> {
        let (code, call) = (&self.kernel.code, &self.kernel.code.instructions[at]);
        let stores_to = |variable: usize| stores.get(&variable).map_or(&[][..], Vec::as_slice);
        let mut padding = Vec::new();
        for variable in call.operands.iter().filter_map(|&operand| self.passed(operand)) {
            let mut written: Vec<_> =
                stores_to(variable).iter().map(|&store| bytes_of(&code.instructions[store])).collect();
            written.sort_by_key(|bytes| bytes.start);
            let (mut next, end) = (0, code.variables[variable].bytes.unwrap_or(0));
            for bytes in written.into_iter().chain(std::iter::once(end..end)) {
                padding.extend(
                    (next < bytes.start.min(end)).then_some(Padding { variable, bytes: next..bytes.start.min(end) }),
                );
                next = next.max(bytes.end);
            }
        }
        let has_padding = !padding.is_empty();
        self.calls.padding.insert(at, padding);

        let Op::SystemCall(system, _) = call.op else { return Ok(()) };
        // Each argument must be stored whole, once.
        let only_store = |&operand: &Operand| match *stores_to(self.passed(operand)?) {
            [store] if matches!(code.instructions[store].op, Op::Store(transfer) if transfer.lanes == 1) => Some(store),
            _ => None,
        };
        let stores: Vec<usize> = call
            .operands
            .iter()
            .map(only_store)
            .collect::<Option<_>>()
            .filter(|_| !has_padding)
            .ok_or(NotGuardable::Call)?;
        match (system, &stores[..]) {
            (System::Print, &[format, arguments]) => {
                let text = self.string(format).ok_or(NotGuardable::Format)?;
                self.calls
                    .replacements
                    .insert(arguments, Replacement::Readable(argument_bytes(&text).ok_or(NotGuardable::Format)?));
                self.replace_by_string(format, text);
            }
            (System::FailAssertion, &[message, file, _line, function, character_size]) => {
                for store in [message, file, function] {
                    let text = self.string(store).unwrap_or_default();
                    self.replace_by_string(store, text);
                }
                self.calls.replacements.insert(character_size, Replacement::One);
            }
            _ => return Err(NotGuardable::Call),
        }
        Ok(())
    }

    fn replace_by_string(&mut self, store: usize, mut text: Vec<u8>) {
        text.truncate(text.iter().take_while(|&&byte| byte != 0).count());
        text.push(0);
        self.calls.replacements.insert(store, Replacement::String(self.calls.strings.len()));
        self.calls.strings.push(text);
    }

    /// The initial bytes of the variable whose address the instruction at `store` stores.
    ///
    /// ```text
    /// mov.u64 %rd1, $str;
    /// cvta.global.u64 %rd2, %rd1;
    /// st.param.b64 [param0], %rd2;
    /// ```
    fn string(&mut self, store: usize) -> Option<Vec<u8>> {
        let code = &self.kernel.code;
        let assignments = self.assignments.get_or_insert_with(|| Assignments::of(code, self.function, &self.blocks));
        let mut operand = code.instructions[store].operands[0];
        for _ in 0..MOST_STEPS {
            if let Operand::Variable(at) = operand {
                return code.variables[at].initial_bytes(self.kernel.text).filter(|bytes| !bytes.is_empty());
            }
            let writer = &code.instructions[assignments.single(operand.register()?)?];
            let Op::Compute(Arithmetic::Mov | Arithmetic::Cvta { .. }, _) = writer.op else { return None };
            operand = writer.operands[0];
        }
        None
    }
}

/// The bytes of its variable that `store` writes. A store that starts before the variable is refused by the plan.
fn bytes_of(store: &Instruction) -> Range<u64> {
    let (start, size) = (store.accesses[0].address.offset.unsigned_abs(), store.accesses[0].alignment);
    start..start + u64::from(size)
}
