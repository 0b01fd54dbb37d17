//! Dominators and post-dominators: the nodes that every path to a node, or from it, must pass.
//!
//! The method is that of Cooper, Harvey and Kennedy, in "A Simple, Fast Dominance Algorithm".

use std::ops::RangeInclusive;

use launch_ptx::ir::FlowGraph;

use crate::loops::DepthFirst;

/// The work that is allowed for each node. Compiled code takes a few passes.
const WORK_PER_NODE: usize = 256;

/// For each node, its immediate post-dominator: the nearest other node that every path from it to the exit passes.
///
/// It is the exit for a node with no such path, and for every node of a graph that takes too much work.
pub fn post_dominators(graph: &FlowGraph) -> Vec<usize> {
    immediate_dominators(&graph.predecessors, &graph.successors, graph.exit())
}

/// Tells whether every path from node 0 to one node passes another.
pub struct DominatorTree {
    /// For each node, the positions of its subtree in a postorder of the tree. Its own is the last.
    subtrees: Vec<RangeInclusive<usize>>,
}

impl DominatorTree {
    /// The tree of `graph`. If that takes too much work, it knows only that node 0 dominates the others.
    pub fn of(graph: &FlowGraph) -> Self {
        let parents = immediate_dominators(&graph.successors, &graph.predecessors, 0);
        let mut children = vec![Vec::new(); parents.len()];
        (1..parents.len()).for_each(|node| children[parents[node]].push(node));
        let (mut search, mut subtrees) = (DepthFirst::new(&children), vec![0..=0; parents.len()]);
        search.run(0, |_, _| {});
        for (position, &node) in search.postorder.iter().enumerate() {
            subtrees[node] = children[node].first().map_or(position, |&first| *subtrees[first].start())..=position;
        }
        Self { subtrees }
    }

    /// Whether every path from node 0 to `node` passes `dominator`. A node dominates itself.
    pub fn dominates(&self, dominator: usize, node: usize) -> bool {
        self.subtrees[dominator].contains(self.subtrees[node].end())
    }
}

/// For each node, the nearest other that every path from `root` along `forward` passes, or else `root`.
fn immediate_dominators(forward: &[Vec<usize>], backward: &[Vec<usize>], root: usize) -> Vec<usize> {
    let (mut search, mut ranks) = (DepthFirst::new(forward), vec![0; forward.len()]);
    search.run(root, |_, _| {});
    search.postorder.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);

    let mut parents = vec![None; forward.len()];
    parents[root] = Some(root);
    let (mut work_left, mut has_changed) = (WORK_PER_NODE * (forward.len() + 64), true);
    while std::mem::take(&mut has_changed) {
        for &node in search.postorder.iter().rev().skip(1) {
            let mut common = None;
            for mut other in backward[node].iter().copied().filter(|&before| parents[before].is_some()) {
                let mut own = common.unwrap_or(other);
                while own != other && work_left > 0 {
                    let lower = if ranks[own] < ranks[other] { &mut own } else { &mut other };
                    (*lower, work_left) = (parents[*lower].unwrap_or(root), work_left - 1);
                }
                common = Some(own);
            }
            let Some(left) = work_left.checked_sub(1) else { return vec![root; forward.len()] };
            (work_left, has_changed) = (left, has_changed || parents[node] != common);
            parents[node] = common;
        }
    }
    parents.into_iter().map(|parent| parent.unwrap_or(root)).collect()
}
