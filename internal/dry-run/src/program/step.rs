//! Steps: the simple instructions that the dry run interprets. One PTX instruction becomes one or more.

use std::ops::Range;

use launch_ptx::ir::{Arithmetic, Line, Shuffle, Space, Special, Sync, Type, Vote};

use crate::report::Gap;

/// A position among a thread's values: a register, a constant or a special register.
pub(crate) type Slot = u32;

pub(crate) const UNKNOWN: Slot = 0;
pub(crate) const ZERO: Slot = 1;
pub(crate) const TRUE: Slot = 2;

/// What a slot holds when a thread starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Initial {
    /// A register of this width, of this function.
    Register {
        width: u8,
        function: usize,
    },
    Unknown,
    Number(u64),
    /// The address of a variable.
    Variable(usize),
    Special(Special),
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// The step acts if this predicate is true, or with `is_negated` if it is false.
    pub(crate) guard: Slot,
    pub(crate) is_negated: bool,
    pub(crate) action: Action,
    /// The position in the kernel's code of the instruction that it comes from.
    pub(crate) instruction: u32,
}

/// `[base + offset]`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) space: Space,
    pub(crate) base: Slot,
    pub(crate) offset: i64,
}

/// A memory access that is checked for overruns and alignment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub(crate) place: Place,
    /// The slot that holds its size in bytes.
    pub(crate) size: Slot,
    pub(crate) aligned: u32,
    pub(crate) is_write: bool,
    /// Whether it may be part of a small atomic, which touches the whole word around its bytes.
    pub(crate) may_touch_word: bool,
    pub(crate) line: Option<Line>,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Compute {
        op: Arithmetic,
        ty: Type,
        result: Slot,
        operands: [Slot; 4],
    },
    Check(Access),
    /// Reads a parameter or the stack. What any other address holds is unknown.
    Load {
        place: Place,
        ty: Type,
        result: Slot,
    },
    /// If the place is on the stack, writes `size` bytes there. With no `size`, makes the whole variable unknown.
    Store {
        place: Place,
        size: Option<u8>,
        value: Slot,
    },
    /// Copies one variable to another, for a call.
    Pass {
        from: usize,
        to: usize,
    },
    /// Makes the registers and variables of this function unknown, before a call of it.
    Enter(usize),
    Call(usize, Option<Line>),
    Branch(usize),
    Switch {
        index: Slot,
        targets: Box<[usize]>,
    },
    Return,
    End,
    /// Fails the launch if its guard holds. Otherwise, and if the guard is unknown, the thread goes to `next`.
    Assert {
        next: usize,
    },
    /// Arrives at a vote or a shuffle of the lanes in `mask`.
    SyncWarp {
        mask: Slot,
    },
    /// Takes a result of the vote or shuffle that the thread has just arrived at.
    Exchange {
        op: Exchange,
        result: Slot,
        /// The lane's own value, then the operands `b` and `c` of a shuffle.
        operands: [Slot; 3],
    },
    /// Computes a result whose value is not modelled, from these operands alone. Only a whole program has it.
    Combine {
        result: Slot,
        operands: [Slot; 4],
    },
    /// Changes memory other than as a plain store does. Only a whole program has it.
    Update {
        place: Place,
        /// `None` if it may reach anywhere in its array.
        size: Option<u32>,
        value: Slot,
        kind: UpdateKind,
    },
    /// A barrier, a fence, or another way to order threads. Only a whole program has it.
    Order(Sync),
    /// Notes a gap, and goes on.
    Skip(Gap),
    /// Notes a gap, and ends the thread.
    Stop(Gap),
}

/// How an [`Action::Update`] changes memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UpdateKind {
    /// An atomic that combines a value with what is there: a sum, a maximum and the like.
    Add,
    /// An exchange, a copy, or the store of a matrix.
    Other,
}

/// A result of `vote.sync` or `shfl.sync`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Exchange {
    Vote(Vote),
    Shuffle(Shuffle),
    /// The predicate that a shuffle gives beside its value.
    IsInRange(Shuffle),
}

/// The steps of a kernel and of the functions that it calls.
#[derive(Clone, Debug, Default)]
pub(crate) struct Steps {
    pub(crate) steps: Vec<Step>,
    /// The positions of each function's steps; the kernel's first.
    pub(crate) functions: Vec<Range<usize>>,
    /// The functions that a thread can get into, each after those that it calls.
    pub(crate) callees_first: Vec<usize>,
    pub(crate) slots: Vec<Initial>,
    /// For each function, whether it may store to the stack of its callers.
    pub(crate) stores_anywhere: Vec<bool>,
}

impl Steps {
    /// Drops each step that is not kept. A branch to it goes to the next.
    pub(super) fn retain(&mut self, is_kept: Vec<bool>) {
        let mut positions = vec![0];
        positions.extend(is_kept.iter().scan(0, |count, &is_kept| {
            *count += usize::from(is_kept);
            Some(*count)
        }));
        let mut is_kept = is_kept.into_iter();
        self.steps.retain(|_| is_kept.next() == Some(true));
        self.steps.iter_mut().flat_map(|step| step.action.targets()).for_each(|target| *target = positions[*target]);
        self.functions.iter_mut().for_each(|range| *range = positions[range.start]..positions[range.end]);
    }

    /// Drops each step that no path from the start of its function reaches.
    pub(super) fn remove_unreachable(&mut self) {
        let mut is_reached = vec![false; self.steps.len()];
        let mut pending: Vec<usize> = self.functions.iter().map(|function| function.start).collect();
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut is_reached[at], true) {
                self.steps[at].each_successor(at, |next| pending.push(next));
            }
        }
        self.retain(is_reached);
    }

    /// How many steps write each slot.
    pub(super) fn writers(&self) -> Vec<u32> {
        let mut writers = vec![0; self.slots.len()];
        self.steps.iter().filter_map(|step| step.action.result()).for_each(|slot| writers[slot as usize] += 1);
        writers
    }
}

impl Action {
    pub(crate) fn result(&self) -> Option<Slot> {
        match *self {
            Self::Compute { result, .. }
            | Self::Load { result, .. }
            | Self::Exchange { result, .. }
            | Self::Combine { result, .. } => Some(result),
            _ => None,
        }
    }

    pub(crate) fn targets(&mut self) -> &mut [usize] {
        match self {
            Self::Branch(target) | Self::Assert { next: target } => std::slice::from_mut(target),
            Self::Switch { targets, .. } => targets,
            _ => &mut [],
        }
    }

    /// Visits each slot that it reads.
    pub(crate) fn each_operand(&self, mut visit: impl FnMut(Slot)) {
        self.clone().each_operand_mut(|slot| visit(*slot));
    }

    fn each_operand_mut(&mut self, mut visit: impl FnMut(&mut Slot)) {
        match self {
            Self::Compute { operands, .. } | Self::Combine { operands, .. } => operands.iter_mut().for_each(visit),
            Self::Exchange { operands, .. } => operands.iter_mut().for_each(visit),
            Self::Check(Access { place, size: other, .. })
            | Self::Store { place, value: other, .. }
            | Self::Update { place, value: other, .. } => {
                visit(&mut place.base);
                visit(other);
            }
            Self::Load { place: Place { base: only, .. }, .. }
            | Self::Switch { index: only, .. }
            | Self::SyncWarp { mask: only } => visit(only),
            _ => {}
        }
    }
}

impl Step {
    /// Visits each slot that it reads, its guard included.
    pub(crate) fn each_operand(&self, mut visit: impl FnMut(Slot)) {
        visit(self.guard);
        self.action.each_operand(visit);
    }

    pub(crate) fn each_operand_mut(&mut self, mut visit: impl FnMut(&mut Slot)) {
        visit(&mut self.guard);
        self.action.each_operand_mut(visit);
    }

    /// Whether a thread can go from it to the step below it, other than by a jump.
    pub(crate) fn falls_through(&self) -> bool {
        match self.action {
            Action::Assert { .. } => false,
            Action::Branch(_) | Action::Switch { .. } | Action::Return | Action::End | Action::Stop(_) => {
                self.guard != TRUE
            }
            _ => true,
        }
    }

    /// Visits each step of the same function that may come after it, given its own position `at`.
    pub(crate) fn each_successor(&self, at: usize, mut visit: impl FnMut(usize)) {
        match self.action {
            Action::Branch(target) | Action::Assert { next: target } => visit(target),
            Action::Switch { ref targets, .. } => targets.iter().for_each(|&target| visit(target)),
            _ => {}
        }
        if self.falls_through() {
            visit(at + 1);
        }
    }
}
