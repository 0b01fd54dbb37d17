//! Where each register of a function is written, and which registers are in static single assignment (SSA) form.

use std::ops::Range;

use launch_ptx::ir::{BasicBlocks, Code, Function, Register};

use crate::dominators::DominatorTree;

/// The writes of the registers of one function.
pub struct Assignments {
    first_register: u32,
    /// For each register, the positions of the instructions that write it, in order.
    writes: Vec<Vec<usize>>,
    is_single: Vec<bool>,
}

impl Assignments {
    /// Finds them in `function`, which has these `blocks`.
    pub fn of(code: &Code, function: &Function, blocks: &BasicBlocks) -> Self {
        let first_register = function.registers.start;
        let index = |register: Register| (register.0 - first_register) as usize;
        let (mut writes, mut block_of_write) =
            (vec![Vec::new(); function.registers.len()], vec![0; function.registers.len()]);
        for (block, own) in blocks.instructions.iter().enumerate() {
            for at in own.clone() {
                for &register in code.instructions[at].results.iter().flatten() {
                    writes[index(register)].push(at);
                    block_of_write[index(register)] = block;
                }
            }
        }

        let is_once = |own: &Vec<usize>| matches!(own[..], [only] if code.instructions[only].predicate.is_none());
        let mut is_single: Vec<bool> = writes.iter().map(is_once).collect();
        let passed = function.parameters.iter().chain(&function.results);
        passed.filter_map(|operand| operand.register()).for_each(|register| is_single[index(register)] = false);
        let (tree, is_reached) = (DominatorTree::of(&blocks.graph), blocks.graph.reached_from(0));
        for (block, own) in blocks.instructions.iter().enumerate().filter(|&(block, _)| is_reached[block]) {
            for at in own.clone() {
                for read in code.instructions[at].inputs().filter_map(|input| input.register()).map(index) {
                    let writer = block_of_write[read];
                    is_single[read] = is_single[read]
                        && if writer == block { writes[read][0] < at } else { tree.dominates(writer, block) };
                }
            }
        }
        Self { first_register, writes, is_single }
    }

    /// The one instruction that writes `register`, if every path to a read of it passes that write first.
    pub fn single(&self, register: Register) -> Option<usize> {
        let at = (register.0 - self.first_register) as usize;
        self.is_single[at].then(|| self.writes[at][0])
    }

    /// The last of the instructions at these `positions` that writes `register`.
    pub fn last_within(&self, register: Register, positions: Range<usize>) -> Option<usize> {
        let all = &self.writes[(register.0 - self.first_register) as usize];
        all[..all.partition_point(|&at| at < positions.end)].last().copied().filter(|&at| at >= positions.start)
    }
}
