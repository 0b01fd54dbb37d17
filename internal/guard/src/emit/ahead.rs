//! Computes values before the instructions that give them have run, by copying those instructions.
//!
//! The assembler merges each copy with its original, so this costs nothing on the GPU.

use foldhash::HashMap;
use launch_ptx::ir::{Op, Operand, Register};

use super::writer::{Value, Writer};
use crate::plan::body::Reading;

/// The copies that stand at one position of a block.
pub(super) struct Ahead {
    /// That position. The registers hold what they do just before it.
    pub(super) start: usize,
    /// Values that take the place of some of those registers.
    pub(super) replaced: HashMap<Register, Value>,
    /// The result of the copy of the instruction at each position.
    copies: HashMap<usize, Value>,
}

impl Ahead {
    pub(super) fn at(start: usize) -> Self {
        Self { start, replaced: HashMap::default(), copies: HashMap::default() }
    }
}

impl Writer<'_> {
    /// The value that `reading` will have. The plan has made sure that it is [ready](crate::plan::body::Body::ready).
    pub(super) fn value(&mut self, ahead: &mut Ahead, reading: Reading) -> Value {
        let mut pending = Vec::from_iter(self.writer_ahead(ahead, reading));
        while let Some(&at) = pending.last() {
            let operands = self.body.instruction(at).operands.iter().map(|&operand| Reading { operand, at });
            let missing = operands
                .clone()
                .filter_map(|operand| self.writer_ahead(ahead, operand))
                .find(|writer| !ahead.copies.contains_key(writer));
            if let Some(writer) = missing {
                pending.push(writer);
                continue;
            }
            pending.pop();
            if let (false, Some(register)) = (ahead.copies.contains_key(&at), self.body.instruction(at).results[0]) {
                let (operands, result) =
                    (operands.map(|operand| self.known(ahead, operand)).collect(), self.temporary(self.bits(register)));
                self.pure_instruction(at, &result, operands);
                ahead.copies.insert(at, result);
            }
        }
        self.known(ahead, reading)
    }

    /// The value of `reading` in a register of `bits`. An integer is extended with zeros.
    pub(super) fn integer(&mut self, ahead: &mut Ahead, reading: Reading, bits: u8) -> Value {
        let value = self.value(ahead, reading);
        match reading.operand.register() {
            Some(register) => self.resized(value, self.bits(register), bits),
            None => op!(self, bits, "mov.u{bits}", value),
        }
    }

    /// The predicate that holds where `reading`, which is `p` or `!p`, does not.
    pub(super) fn negation(&mut self, ahead: &mut Ahead, reading: Reading) -> Value {
        let plain = reading.operand.register().map_or(reading.operand, Operand::Register);
        let value = self.value(ahead, Reading { operand: plain, ..reading });
        if plain == reading.operand { op!(self, 1, "not.pred", value) } else { value }
    }

    /// The instruction from `ahead.start` on whose result `reading` reads.
    fn writer_ahead(&self, ahead: &Ahead, reading: Reading) -> Option<usize> {
        let is_ahead = (ahead.start..self.body.block_around(ahead.start).end).contains(&reading.at);
        self.body.assignments.last_within(reading.operand.register().filter(|_| is_ahead)?, ahead.start..reading.at)
    }

    /// The value of `reading`, whose writer has been copied if it needs to be.
    fn known(&self, ahead: &Ahead, reading: Reading) -> Value {
        let stand_in = match self.writer_ahead(ahead, reading) {
            Some(writer) => ahead.copies.get(&writer),
            None => reading.operand.register().and_then(|register| ahead.replaced.get(&register)),
        };
        match (stand_in, reading.operand) {
            (Some(value), Operand::Not(_)) => Value(format!("!{value}")),
            (Some(value), _) => value.clone(),
            (None, operand) => self.operand(operand),
        }
    }

    /// Writes the [pure](crate::plan::body::is_pure) instruction at this position, with this result and these operands.
    pub(super) fn pure_instruction(&mut self, at: usize, result: &Value, mut operands: Vec<Value>) {
        let instruction = self.body.instruction(at);
        if let (Op::Load { .. }, [access]) = (&instruction.op, &instruction.accesses[..]) {
            operands = vec![Value(format!("[{}+{}]", self.operand(access.address.base), access.address.offset))];
        }
        let operands: Vec<_> = operands.into_iter().map(|operand| operand.0).collect();
        put!(self, "{} {result}, {};", self.mnemonic(instruction), operands.join(", "));
    }
}
