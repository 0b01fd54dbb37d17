//! Finds the loops of a control-flow graph.

use launch_ptx::ir::FlowGraph;

/// For each node, the nodes that branch back to it. A node that has any is the header of a loop.
///
/// These are the back edges of a depth-first search from each of `entries`, so every cycle has one.
pub fn latches(graph: &FlowGraph, entries: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
    let (mut latches, mut search) = (vec![Vec::new(); graph.exit()], DepthFirst::new(&graph.successors));
    for entry in entries {
        search.run(entry, |from, to| latches[to].push(from));
    }
    latches
}

/// For each node, a number that it shares with just the nodes that it can both reach and be reached from.
///
/// These are the strongly connected components, so a nest of loops has one number. The method is Kosaraju's.
pub fn components(graph: &FlowGraph) -> Vec<usize> {
    let (mut forward, mut backward) = (DepthFirst::new(&graph.successors), DepthFirst::new(&graph.predecessors));
    (0..=graph.exit()).for_each(|node| forward.run(node, |_, _| {}));
    let mut components = vec![0; graph.exit() + 1];
    for &root in forward.postorder.iter().rev() {
        backward.run(root, |_, _| {});
        backward.postorder.drain(..).for_each(|node| components[node] = root);
    }
    components
}

/// A depth-first search that takes no recursion.
pub(crate) struct DepthFirst<'g> {
    edges: &'g [Vec<usize>],
    states: Vec<State>,
    /// The nodes that are done, each after all that it leads to, back edges aside.
    pub(crate) postorder: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    New,
    Open,
    Done,
}

impl<'g> DepthFirst<'g> {
    pub(crate) fn new(edges: &'g [Vec<usize>]) -> Self {
        Self { edges, states: vec![State::New; edges.len()], postorder: Vec::new() }
    }

    /// Visits the new nodes that `start` leads to. `on_back_edge` gets the start and the end of each such edge.
    pub(crate) fn run(&mut self, start: usize, mut on_back_edge: impl FnMut(usize, usize)) {
        if self.states[start] != State::New {
            return;
        }
        self.states[start] = State::Open;
        let mut open = vec![(start, self.edges[start].iter())];
        while let Some((from, rest)) = open.last_mut() {
            match rest.next().map(|&to| (to, self.states[to])) {
                Some((to, State::New)) => {
                    self.states[to] = State::Open;
                    open.push((to, self.edges[to].iter()));
                }
                Some((to, State::Open)) => on_back_edge(*from, to),
                Some((_, State::Done)) => {}
                None => {
                    self.states[*from] = State::Done;
                    self.postorder.push(*from);
                    open.pop();
                }
            }
        }
    }
}
