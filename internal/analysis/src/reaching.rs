//! Reaching definitions: which writes of a register may reach an instruction.
//!
//! Compilers write most registers once, so only the others are tracked. Each write of such a register has a number.

use std::ops::Range;

use launch_ptx::ir::{BasicBlocks, Code, Function, Operand};

/// The most words for the sets of all blocks of a function.
const MOST_WORDS: usize = 1 << 22;
/// Compiled code settles in a few passes.
const MOST_PASSES: usize = 64;

/// For each register of `function`, how many writes it has. Being a parameter counts as one.
pub fn write_counts(code: &Code, function: &Function) -> Vec<usize> {
    let (mut counts, first) = (vec![0; function.registers.len()], function.registers.start);
    for parameter in &function.parameters {
        if let Operand::Register(register) = parameter {
            counts[(register.0 - first) as usize] += 1;
        }
    }
    for instruction in &code.instructions[function.instructions.clone()] {
        let mut results = &instruction.results[..];
        while let [result, rest @ ..] = results {
            results = rest;
            if let Some(register) = result {
                counts[(register.0 - first) as usize] += 1;
            }
        }
    }
    counts
}

/// A write of a register that has several.
#[derive(Clone)]
pub struct Definition {
    /// Its number.
    pub number: usize,
    /// The definitions that it replaces: all of its register's, or none if it has a predicate.
    kills: Range<usize>,
}

/// A set of definitions, by their numbers.
#[derive(Clone, PartialEq)]
pub struct Definitions(Vec<u64>);

impl Definitions {
    /// Whether it holds the definition with this `number`.
    #[inline(always)]
    pub fn has(&self, number: usize) -> bool {
        self.0[number / 64] & 1 << (number % 64) != 0
    }

    /// Turns the set that reaches `definition` into the set that leaves it.
    pub fn apply(&mut self, definition: &Definition) {
        let (words, mut at) = (&mut self.0[..], definition.kills.start);
        while at < definition.kills.end {
            let count = (64 - at % 64).min(definition.kills.end - at);
            words[at / 64] &= !(u64::MAX >> (64 - count) << (at % 64));
            at += count;
        }
        words[definition.number / 64] |= 1 << (definition.number % 64);
    }

    /// Adds all of `other`, and tells whether any was new.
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

/// The definitions around one basic block.
pub struct Block {
    /// Its positions in the instructions.
    pub instructions: Range<usize>,
    /// Whether a path from the function's start leads to it. The definitions of a dead block reach nothing.
    pub is_live: bool,
    /// The definitions that reach its start.
    pub reaching: Definitions,
    /// Its own definitions, in order.
    pub definitions: Vec<Definition>,
}

/// The reaching definitions of one function.
pub struct Reaching {
    /// For each register, the numbers of its definitions in the order of the text, after one that stands for its value
    /// on entry. It is empty for a register that is written at most once.
    pub numbers: Vec<Range<usize>>,
    /// How many numbers there are.
    pub count: usize,
    /// One for each basic block.
    pub blocks: Vec<Block>,
}

impl Reaching {
    /// Works them out for `function`, which has these `blocks`. `None` if the function is too large.
    pub fn of(code: &Code, function: &Function, blocks: &BasicBlocks) -> Option<Self> {
        let mut count = 0;
        let number = |writes: usize| {
            let start = count;
            count += if writes > 1 { writes + 1 } else { 0 };
            start..count
        };
        let numbers: Vec<_> = write_counts(code, function).into_iter().map(number).collect();
        if blocks.instructions.len() * count.div_ceil(64) > MOST_WORDS {
            return None;
        }

        let mut reaching = Self { count, blocks: Vec::new(), numbers };
        let mut taken = vec![0; reaching.numbers.len()];
        for (own, is_live) in blocks.instructions.iter().zip(blocks.graph.reached_from(0)) {
            let mut definitions = Vec::new();
            for instruction in &code.instructions[own.clone()] {
                for result in &instruction.results {
                    let Some(register) = result else { continue };
                    let at = (register.0 - function.registers.start) as usize;
                    let all = &reaching.numbers[at];
                    if all.start < all.end {
                        taken[at] += 1;
                        let kills = if instruction.predicate.is_some() { 0..0 } else { all.clone() };
                        definitions.push(Definition { number: all.start + taken[at], kills });
                    }
                }
            }
            let none = Definitions(vec![0; count.div_ceil(64)]);
            reaching.blocks.push(Block { instructions: own.clone(), is_live, reaching: none, definitions });
        }
        for all in reaching.numbers.iter().filter(|all| all.start < all.end) {
            reaching.blocks[0].reaching.apply(&Definition { number: all.start, kills: 0..0 });
        }
        settle(&mut reaching.blocks, &blocks.graph.successors).then_some(reaching)
    }
}

/// Carries the definitions along every edge until nothing changes. Tells whether that took few enough passes.
fn settle(blocks: &mut [Block], successors: &[Vec<usize>]) -> bool {
    // Both lists are sorted so that the block nearest to the top is popped first.
    let (mut this_pass, mut next_pass) =
        (Vec::from_iter((0..blocks.len()).rev().filter(|&at| blocks[at].is_live)), Vec::new());
    let mut is_due = vec![true; blocks.len()];
    for _ in 0..=MOST_PASSES * blocks.len() {
        let Some(at) = this_pass.pop() else { return true };
        is_due[at] = false;
        let mut after = blocks[at].reaching.clone();
        blocks[at].definitions.iter().for_each(|definition| after.apply(definition));
        for &next in &successors[at] {
            if next < blocks.len()
                && blocks[next].reaching.add_all(&after)
                && !std::mem::replace(&mut is_due[next], true)
            {
                let list = if next > at { &mut this_pass } else { &mut next_pass };
                list.insert(list.partition_point(|&other| other > next), next);
            }
        }
        if this_pass.is_empty() {
            std::mem::swap(&mut this_pass, &mut next_pass);
        }
    }
    false
}
