//! The control-flow graph of a function.

use std::ops::Range;

use super::{Code, Function, Instruction, Op, System};

/// A control-flow graph. Its nodes are numbered from 0, and one more node after the last stands for the exit.
///
/// The nodes are basic blocks in [`BasicBlocks`]. The dry run builds the same graph over its own steps.
#[derive(Clone, Debug)]
pub struct FlowGraph {
    /// For each node, the nodes that may come next.
    pub successors: Vec<Vec<usize>>,
    /// For each node, the nodes that may come before it.
    pub predecessors: Vec<Vec<usize>>,
}

impl FlowGraph {
    /// A graph of this many nodes and the exit, with no edges.
    pub fn new(nodes: usize) -> Self {
        Self { successors: vec![Vec::new(); nodes + 1], predecessors: vec![Vec::new(); nodes + 1] }
    }

    /// The number of the exit node, which is also the count of the others.
    #[inline(always)]
    pub fn exit(&self) -> usize {
        self.successors.len() - 1
    }

    /// Adds an edge.
    pub fn link(&mut self, from: usize, to: usize) {
        self.successors[from].push(to);
        self.predecessors[to].push(from);
    }

    /// For each node, whether a path from `start` leads to it.
    pub fn reached_from(&self, start: usize) -> Vec<bool> {
        reached(&self.successors, start)
    }

    /// For each node, whether a path from it leads to `end`.
    pub fn leading_to(&self, end: usize) -> Vec<bool> {
        reached(&self.predecessors, end)
    }
}

fn reached(edges: &[Vec<usize>], start: usize) -> Vec<bool> {
    let (mut is_reached, mut pending) = (vec![false; edges.len()], vec![start]);
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut is_reached[node], true) {
            pending.extend(&edges[node]);
        }
    }
    is_reached
}

/// A function as basic blocks: runs of instructions that are entered at the top and left at the bottom.
#[derive(Clone, Debug)]
pub struct BasicBlocks {
    /// Each block's positions in [`Code::instructions`], in the order of the text. The first is the entry.
    pub instructions: Vec<Range<usize>>,
    /// The edges between them. A call counts as returning.
    pub graph: FlowGraph,
}

impl BasicBlocks {
    /// The blocks of `function`.
    ///
    /// `holds` is asked about each predicate on a jump. Where it knows the value, the edge that is never taken is left out.
    pub fn of(code: &Code, function: &Function, holds: impl Fn(&Instruction) -> Option<bool>) -> Self {
        let Range { start: first, end } = function.instructions;
        let mut starts = vec![first];
        for (at, instruction) in (first..end).zip(&code.instructions[first..end]) {
            if let Some(targets) = instruction.jump_targets() {
                starts.extend(targets);
                starts.push(at + 1);
            }
        }
        starts.sort_unstable();
        starts.dedup();

        // A function ends with a return, so `end` is the last of the starts, and has the number of the exit.
        let instructions: Vec<_> = starts.windows(2).map(|pair| pair[0]..pair[1]).collect();
        let mut graph = FlowGraph::new(instructions.len());
        for (block, own) in instructions.iter().enumerate() {
            let last = &code.instructions[own.end - 1];
            let jumps = if last.predicate.is_some() { holds(last) } else { Some(true) };
            match last.jump_targets().filter(|_| jumps != Some(false)) {
                Some([]) => graph.link(block, graph.exit()),
                Some(targets) => {
                    targets.iter().for_each(|target| graph.link(block, starts.partition_point(|start| start < target)))
                }
                None => {}
            }
            if last.jump_targets().is_none() || jumps != Some(true) {
                graph.link(block, block + 1);
            }
        }
        Self { instructions, graph }
    }
}

impl Instruction {
    /// Where a branch may go. It is empty for an instruction that leaves its function, and `None` for all others.
    #[inline(always)]
    pub fn jump_targets(&self) -> Option<&[usize]> {
        match &self.op {
            Op::Branch(target) => Some(std::slice::from_ref(target)),
            Op::Switch(targets) => Some(targets),
            Op::Return | Op::Exit | Op::Trap | Op::SystemCall(System::FailAssertion, _) => Some(&[]),
            _ => None,
        }
    }
}
