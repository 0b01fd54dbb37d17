//! Which writes of a register may reach an instruction. Compilers write most registers once, so only the
//! others are tracked.

use std::ops::Range;

use crate::code::{Code, Function, Instruction, Op, Operand, Register};

/// The most words for the sets of all blocks of a function.
const MOST_WORDS: usize = 1 << 22;
/// Compiled code settles in a few.
const MOST_PASSES: usize = 64;

/// The registers that `instruction` writes.
pub(super) fn for_each_result(instruction: &Instruction, mut each: impl FnMut(Register)) {
    let mut results = &instruction.results[..];
    while let [first, rest @ ..] = results {
        results = rest;
        if let Some(register) = first {
            each(*register);
        }
    }
    if let Op::Call(_, given) | Op::SystemCall(given) = &instruction.op {
        given.iter().for_each(|operand| {
            if let Operand::Register(register) = operand {
                each(*register)
            }
        });
    }
}

/// A write of a register that has several.
#[derive(Clone)]
pub(super) struct Write {
    pub(super) number: usize,
    /// Those that it ends: all of its register's, unless it is guarded.
    ends: Range<usize>,
}

/// Writes, by their numbers.
#[derive(Clone, PartialEq)]
pub(super) struct Set(Vec<u64>);

impl Set {
    #[inline(always)]
    pub(super) fn has(&self, number: usize) -> bool {
        self.0[number / 64] & 1 << (number % 64) != 0
    }

    pub(super) fn apply(&mut self, write: &Write) {
        let (words, mut at) = (&mut self.0[..], write.ends.start);
        while at < write.ends.end {
            let count = (64 - at % 64).min(write.ends.end - at);
            words[at / 64] &= !(u64::MAX >> (64 - count) << (at % 64));
            at += count;
        }
        words[write.number / 64] |= 1 << (write.number % 64);
    }

    /// Tells whether that added any.
    fn add_all(&mut self, other: &Self) -> bool {
        let (ours, theirs, mut at, mut added) = (&mut self.0[..], &other.0[..], 0, 0);
        while at < ours.len() {
            added |= theirs[at] & !ours[at];
            ours[at] |= theirs[at];
            at += 1;
        }
        added != 0
    }
}

/// Instructions that run in a row.
pub(super) struct Block {
    pub(super) instructions: Range<usize>,
    /// The writes that reach its start.
    pub(super) reaching: Set,
    /// Its own, in order.
    pub(super) writes: Vec<Write>,
}

/// What reaches where in one function.
pub(super) struct Reaching {
    /// For each of its registers, the numbers of its writes, or none if it has one. The first stands for
    /// its value on entry.
    pub(super) numbers: Vec<Range<usize>>,
    pub(super) count: usize,
    pub(super) blocks: Vec<Block>,
}

impl Reaching {
    /// `None` for a function that is too large.
    pub(super) fn of(code: &Code, function: &Function) -> Option<Self> {
        let (first, base) = (function.instructions.start, function.registers.start);
        let instructions = &code.instructions[function.instructions.clone()];
        let (mut writes, mut is_start) = (vec![0; function.registers.len()], vec![false; instructions.len() + 1]);
        for parameter in &function.parameters {
            if let Operand::Register(register) = parameter {
                writes[(register.0 - base) as usize] += 1;
            }
        }
        is_start[instructions.len()] = true;
        for (at, instruction) in instructions.iter().enumerate() {
            for_each_result(instruction, |register| writes[(register.0 - base) as usize] += 1);
            if let Op::Branch(_) | Op::Switch(_) | Op::Return | Op::End = instruction.op {
                targets(instruction).iter().for_each(|target| is_start[target - first] = true);
                is_start[at + 1] = true;
            }
        }
        let mut count = 0;
        let number = |writes: usize| {
            let start = count;
            count += if writes > 1 { writes + 1 } else { 0 };
            start..count
        };
        let numbers: Vec<_> = writes.into_iter().map(number).collect();
        let ends: Vec<_> = (1..=instructions.len()).filter(|&at| is_start[at]).collect();
        if ends.len() * count.div_ceil(64) > MOST_WORDS {
            return None;
        }

        let (mut blocks, mut start, mut taken) = (Vec::new(), 0, vec![0; numbers.len()]);
        for end in ends {
            let mut writes = Vec::new();
            for instruction in &instructions[start..end] {
                for_each_result(instruction, |register| {
                    let at = (register.0 - base) as usize;
                    let all = &numbers[at];
                    if all.start < all.end {
                        taken[at] += 1;
                        let ends = if instruction.guard.is_some() { 0..0 } else { all.clone() };
                        writes.push(Write { number: all.start + taken[at], ends });
                    }
                });
            }
            let reaching = Set(vec![0; count.div_ceil(64)]);
            blocks.push(Block { instructions: first + start..first + end, reaching, writes });
            start = end;
        }
        for all in numbers.iter().filter(|all| all.start < all.end) {
            blocks[0].reaching.apply(&Write { number: all.start, ends: 0..0 });
        }
        settle(code, &mut blocks).then_some(Self { numbers, count, blocks })
    }
}

fn targets(instruction: &Instruction) -> &[usize] {
    match &instruction.op {
        Op::Branch(target) => std::slice::from_ref(target),
        Op::Switch(targets) => targets,
        _ => &[],
    }
}

/// Carries the writes along every branch, and tells whether that came to an end.
fn settle(code: &Code, blocks: &mut [Block]) -> bool {
    let position = |target: &usize| blocks.partition_point(|block| block.instructions.start < *target);
    let successors = |(at, block): (usize, &Block)| {
        let last = &code.instructions[block.instructions.end - 1];
        let leaves = last.guard.is_none() && matches!(last.op, Op::Branch(_) | Op::Switch(_) | Op::Return | Op::End);
        targets(last).iter().map(position).chain((!leaves && at + 1 < blocks.len()).then_some(at + 1)).collect()
    };
    let successors: Vec<Vec<usize>> = blocks.iter().enumerate().map(successors).collect();
    let (mut is_due, mut pending) = (vec![true; blocks.len()], Vec::from_iter((0..blocks.len()).rev()));
    let mut later = Vec::new();
    for _ in 0..MOST_PASSES * blocks.len() {
        let Some(at) = pending.pop() else { return true };
        is_due[at] = false;
        let mut after = blocks[at].reaching.clone();
        blocks[at].writes.iter().for_each(|write| after.apply(write));
        for &next in &successors[at] {
            if blocks[next].reaching.add_all(&after) && !std::mem::replace(&mut is_due[next], true) {
                // One that lies ahead is taken in this pass, in order.
                let list = if next > at { &mut pending } else { &mut later };
                list.insert(list.partition_point(|&other| other > next), next);
            }
        }
        if pending.is_empty() {
            std::mem::swap(&mut pending, &mut later);
        }
    }
    false
}
