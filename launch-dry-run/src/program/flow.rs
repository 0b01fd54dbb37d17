//! The control-flow graph of the steps, with its post-dominators and loops.

use super::step::{Action, Steps};
use crate::report::Gap;

/// The deepest nesting of calls that is followed. It bounds the host's stack, since the interpreter recurses.
const MOST_NESTED_CALLS: usize = 24;

pub(crate) struct Flow {
    /// The steps that may come after each step. `exit` is among them if the function may be left there.
    pub(crate) successors: Vec<Vec<usize>>,
    pub(crate) predecessors: Vec<Vec<usize>>,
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
    /// Builds the graph, and turns each call that is recursive or nested too deep into a `Stop`.
    pub(super) fn of(all: &mut Steps) -> Self {
        let exit = all.steps.len();
        let mut flow = Self {
            successors: vec![Vec::new(); exit + 1],
            predecessors: vec![Vec::new(); exit + 1],
            joins: vec![exit; exit + 1],
            latches: vec![Vec::new(); exit],
            may_end: vec![false; exit],
            exit,
        };
        if exit > 0 {
            flow.add_function(all, 0, &mut vec![Visit::Waiting; all.functions.len()], 0);
        }
        flow.find_joins();
        flow
    }

    fn link(&mut self, from: usize, to: usize) {
        self.successors[from].push(to);
        self.predecessors[to].push(from);
    }

    fn add_function(&mut self, all: &mut Steps, function: usize, visits: &mut [Visit], depth: usize) {
        let (own, mut height) = (all.functions[function].clone(), 0);
        visits[function] = Visit::Running;
        for at in own.clone() {
            if let Action::Enter(callee) | Action::Call(callee, _) = all.steps[at].action {
                if visits[callee] == Visit::Waiting && depth < MOST_NESTED_CALLS {
                    self.add_function(all, callee, visits, depth + 1);
                }
                match visits[callee] {
                    Visit::Done { may_end, height: below } if depth + below < MOST_NESTED_CALLS => {
                        (self.may_end[at], height) = (may_end, height.max(below + 1));
                    }
                    _ => {
                        all.steps[at].action =
                            Action::Stop(Gap::Stopped("a call that is recursive or nested too deep".to_owned()))
                    }
                }
            }
            let step = &mut all.steps[at];
            self.may_end[at] |= matches!(step.action, Action::End | Action::Stop(_));
            step.action.targets().iter().for_each(|&target| self.link(at, target));
            if self.may_end[at] || matches!(step.action, Action::Return) {
                self.link(at, self.exit);
            }
            if step.falls_through() {
                self.link(at, at + 1);
            }
        }

        // A loop with no way out ends the thread too.
        let mut can_leave = vec![false; own.len()];
        let mut pending: Vec<usize> = own.clone().filter(|&at| self.successors[at].contains(&self.exit)).collect();
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut can_leave[at - own.start], true) {
                pending.extend(&self.predecessors[at]);
            }
        }
        for at in own.clone().filter(|at| !can_leave[at - own.start]) {
            self.may_end[at] = true;
            self.link(at, self.exit);
        }

        let mut is_open = vec![None; own.len()];
        let latches = &mut self.latches;
        depth_first(&self.successors, own.start, |event| match event {
            Event::Edge { to, .. } if to == self.exit => false,
            Event::Edge { from, to } => {
                let state = &mut is_open[to - own.start];
                if *state == Some(true) {
                    latches[to].push(from);
                }
                state.is_none() && *state.insert(true)
            }
            Event::Done(at) => *is_open[at - own.start].insert(false),
        });
        visits[function] = Visit::Done { may_end: self.may_end[own].contains(&true), height };
    }

    /// The post-dominators, by the method of Cooper, Harvey and Kennedy.
    fn find_joins(&mut self) {
        let (mut order, mut ranks) = (Vec::new(), vec![None; self.exit + 1]);
        let mut is_seen = vec![false; self.exit + 1];
        depth_first(&self.predecessors, self.exit, |event| match event {
            Event::Edge { to, .. } => !std::mem::replace(&mut is_seen[to], true),
            Event::Done(at) => {
                ranks[at] = Some(order.len());
                order.push(at);
                false
            }
        });
        let mut joins = vec![None; self.exit + 1];
        joins[self.exit] = Some(self.exit);
        // Real code takes a few passes. Past the limit every join stays `exit`, so an unknown branch ends its thread.
        let (mut work_left, mut has_changed) = (256 * (self.exit + 64), true);
        while std::mem::take(&mut has_changed) {
            for &at in order.iter().rev().skip(1) {
                let mut join = None;
                for mut other in self.successors[at].iter().copied().filter(|&next| joins[next].is_some()) {
                    let mut own = join.unwrap_or(other);
                    while own != other && work_left > 0 {
                        let lower = if ranks[own] < ranks[other] { &mut own } else { &mut other };
                        (*lower, work_left) = (joins[*lower].unwrap_or(self.exit), work_left - 1);
                    }
                    join = Some(own);
                }
                let Some(left) = work_left.checked_sub(1) else { return };
                (work_left, has_changed) = (left, has_changed || joins[at] != join);
                joins[at] = join;
            }
        }
        self.joins = joins.into_iter().map(|join| join.unwrap_or(self.exit)).collect();
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    Waiting,
    Running,
    Done {
        may_end: bool,
        /// How deep its calls nest.
        height: usize,
    },
}

enum Event {
    /// The search follows this edge if the callback gives `true`. The first edge leads from the start to itself.
    Edge {
        from: usize,
        to: usize,
    },
    Done(usize),
}

fn depth_first(edges: &[Vec<usize>], start: usize, mut notify: impl FnMut(Event) -> bool) {
    notify(Event::Edge { from: start, to: start });
    let mut open = vec![(start, edges[start].iter())];
    while let Some((from, rest)) = open.last_mut() {
        match rest.next() {
            Some(&to) if notify(Event::Edge { from: *from, to }) => open.push((to, edges[to].iter())),
            Some(_) => {}
            None => {
                notify(Event::Done(*from));
                open.pop();
            }
        }
    }
}
