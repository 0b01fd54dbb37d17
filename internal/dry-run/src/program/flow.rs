//! The control-flow graph of the steps, with its post-dominators and loops.

use launch_analysis::{dominators, loops};
use launch_ptx::ir::FlowGraph;

use super::step::{Action, Steps};

pub(crate) struct Flow {
    /// Its nodes are the steps of all functions. A step leads to the exit if its function may be left there.
    pub(crate) graph: FlowGraph,
    /// The immediate post-dominator of each step: the nearest that every path from it reaches, or else `exit`.
    pub(crate) joins: Vec<usize>,
    /// For each step, the sources of its back edges. A step that has any is the head of a loop.
    pub(crate) latches: Vec<Vec<usize>>,
    /// For each step, whether the thread may end there, or never get past it.
    pub(crate) may_end: Vec<bool>,
    /// The one exit node, whose number follows that of the last step.
    pub(crate) exit: usize,
}

impl Flow {
    pub(super) fn of(all: &Steps) -> Self {
        let exit = all.steps.len();
        let (mut graph, mut may_end) = (FlowGraph::new(exit), vec![false; exit]);
        for (at, step) in all.steps.iter().enumerate() {
            step.each_successor(at, |next| graph.link(at, next));
            may_end[at] = matches!(step.action, Action::End | Action::Stop(_));
            if may_end[at] || matches!(step.action, Action::Return) {
                graph.link(at, exit);
            }
        }
        let latches = loops::latches(&graph, all.functions.iter().map(|function| function.start));

        // A thread may also end in a loop with no way out, or in a call of a function where it may end.
        let (can_leave, mut may_end_in) = (graph.leading_to(exit), vec![false; all.functions.len()]);
        for &function in &all.callees_first {
            for at in all.functions[function].clone() {
                let may_end_in_callee = match all.steps[at].action {
                    Action::Enter(callee) | Action::Call(callee, _) => may_end_in[callee],
                    _ => false,
                };
                if may_end_in_callee || !can_leave[at] {
                    may_end[at] = true;
                    graph.link(at, exit);
                }
                may_end_in[function] |= may_end[at];
            }
        }
        Self { joins: dominators::post_dominators(&graph), graph, latches, may_end, exit }
    }
}
