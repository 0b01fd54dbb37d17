//! What a region of code may change, for when a thread skips it: a loop, or the arms of an unknown branch.

use foldhash::HashSet;

use super::flow::Flow;
use super::step::{Action, Initial, Slot, Steps};

/// A set of steps, and all that they may change.
#[derive(Debug, Default)]
pub(crate) struct RegionEffects {
    /// Sorted.
    steps: Vec<usize>,
    pub(crate) written: Vec<Slot>,
    /// The variables that it stores to by name.
    pub(crate) stored: Vec<u32>,
    /// Whether it may store anywhere on the stack.
    pub(crate) stores_anywhere: bool,
    pub(crate) may_end: bool,
    /// Whether it has a vote or a shuffle, or a call, which may hold one.
    pub(crate) may_sync_warp: bool,
}

impl RegionEffects {
    /// The steps that a path from `start` may take before it comes to `end`.
    pub(super) fn after(all: &Steps, flow: &Flow, start: usize, end: usize) -> Self {
        Self::reached(all, &flow.graph.successors, flow, flow.graph.successors[start].clone(), end)
    }

    /// The steps of the loop whose head is `head`.
    pub(super) fn of_loop(all: &Steps, flow: &Flow, head: usize) -> Self {
        let mut body = Self::reached(all, &flow.graph.predecessors, flow, flow.latches[head].clone(), head);
        body.add(all, flow, head);
        body.tidy()
    }

    fn reached(all: &Steps, edges: &[Vec<usize>], flow: &Flow, mut pending: Vec<usize>, end: usize) -> Self {
        let (mut effects, mut seen) = (Self::default(), HashSet::from_iter([end, flow.exit]));
        while let Some(at) = pending.pop() {
            if seen.insert(at) {
                effects.add(all, flow, at);
                pending.extend(&edges[at]);
            }
        }
        effects.tidy()
    }

    fn add(&mut self, all: &Steps, flow: &Flow, at: usize) {
        let action = &all.steps[at].action;
        self.steps.push(at);
        self.written.extend(action.result());
        self.may_end |= flow.may_end[at];
        self.may_sync_warp |= matches!(action, Action::SyncWarp { .. } | Action::Call(..));
        match *action {
            Action::Store { place, .. } => match all.slots[place.base as usize] {
                Initial::Variable(variable) => self.stored.push(variable as u32),
                _ => self.stores_anywhere = true,
            },
            Action::Pass { to, .. } => self.stored.push(to as u32),
            Action::Call(function, _) => self.stores_anywhere |= all.stores_anywhere[function],
            _ => {}
        }
    }

    fn tidy(mut self) -> Self {
        self.steps.sort_unstable();
        for list in [&mut self.written, &mut self.stored] {
            list.sort_unstable();
            list.dedup();
        }
        self
    }

    pub(crate) fn has(&self, step: usize) -> bool {
        self.steps.binary_search(&step).is_ok()
    }

    pub(crate) fn steps(&self) -> &[usize] {
        &self.steps
    }

    pub(crate) fn len(&self) -> usize {
        self.steps.len()
    }
}

/// For each function, whether it or one that it calls stores through a pointer that may be to the stack.
pub(super) fn store_anywhere(all: &Steps) -> Vec<bool> {
    let (mut found, mut callers, mut pending) =
        (vec![false; all.functions.len()], vec![Vec::new(); all.functions.len()], Vec::new());
    for (function, own) in all.functions.iter().enumerate() {
        for step in &all.steps[own.clone()] {
            match step.action {
                Action::Store { place, .. } if !matches!(all.slots[place.base as usize], Initial::Variable(_)) => {
                    pending.push(function)
                }
                Action::Call(callee, _) => callers[callee].push(function),
                _ => {}
            }
        }
    }
    while let Some(function) = pending.pop() {
        found[function] = true;
        pending.append(&mut callers[function]);
    }
    found
}
