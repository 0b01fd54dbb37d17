//! Post-dominators: where the paths from a branch meet again.

use launch_ptx::ir::FlowGraph;

use crate::loops::DepthFirst;

/// The work that is allowed for each node. Compiled code takes a few passes.
const WORK_PER_NODE: usize = 256;

/// For each node, its immediate post-dominator: the nearest other node that every path from it to the exit passes.
///
/// It is the exit for a node with no such path, and for every node of a graph that takes too much work.
/// The method is that of Cooper, Harvey and Kennedy, in "A Simple, Fast Dominance Algorithm".
pub fn post_dominators(graph: &FlowGraph) -> Vec<usize> {
    let (exit, mut search) = (graph.exit(), DepthFirst::new(&graph.predecessors));
    search.run(exit, |_, _| {});
    let mut ranks = vec![0; exit + 1];
    search.postorder.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);

    let mut parents = vec![None; exit + 1];
    parents[exit] = Some(exit);
    let (mut work_left, mut has_changed) = (WORK_PER_NODE * (exit + 64), true);
    while std::mem::take(&mut has_changed) {
        for &node in search.postorder.iter().rev().skip(1) {
            let mut common = None;
            for mut other in graph.successors[node].iter().copied().filter(|&next| parents[next].is_some()) {
                let mut own = common.unwrap_or(other);
                while own != other && work_left > 0 {
                    let lower = if ranks[own] < ranks[other] { &mut own } else { &mut other };
                    (*lower, work_left) = (parents[*lower].unwrap_or(exit), work_left - 1);
                }
                common = Some(own);
            }
            let Some(left) = work_left.checked_sub(1) else { return vec![exit; exit + 1] };
            (work_left, has_changed) = (left, has_changed || parents[node] != common);
            parents[node] = common;
        }
    }
    parents.into_iter().map(|parent| parent.unwrap_or(exit)).collect()
}
