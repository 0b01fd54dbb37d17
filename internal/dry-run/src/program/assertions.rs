//! Turns each branch to a certain failure into an [`Action::Assert`], which has one successor.
//!
//! ```text
//! @%p1 bra OK;
//! call.uni __assertfail, (...);
//! OK: st.global.f32 [%rd4], %f1;
//! ```
//!
//! If `%p1` is false, the launch fails. If it is true, the store is made. So when the store is out of bounds,
//! no run of the launch works, and `%p1` need not be known. The same holds for a `trap`, and for a call of a
//! function that always traps or never ends, as Rust's panic handlers do.

use super::step::{Action, Steps, TRUE};

/// How a thread can get on from a step without failing.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Exits {
    /// It can return from the step's function.
    returns: bool,
    /// It can reach an `exit`, or code that the dry run cannot follow.
    ends: bool,
}

pub(super) fn mark(all: &mut Steps) {
    let exits = exits(all);
    let fails = |at: usize| exits[at] == Exits::default();
    for (at, step) in all.steps.iter_mut().enumerate() {
        match step.action {
            Action::Assert { .. } if step.guard == TRUE => step.action = Action::End,
            Action::Branch(target) if step.guard != TRUE && fails(target) != fails(at + 1) => {
                step.is_negated ^= !fails(target);
                step.action = Action::Assert { next: if fails(target) { at + 1 } else { target } };
            }
            // `@%p1 ret; trap;`
            Action::Return | Action::End if step.guard != TRUE && fails(at + 1) => step.guard = TRUE,
            _ => {}
        }
        step.is_negated &= step.guard != TRUE;
    }
    all.remove_unreachable();
}

/// The exits of each step, propagated backward from each `ret` and `exit`.
fn exits(all: &Steps) -> Vec<Exits> {
    let (mut dependents, mut pending) = (vec![Vec::new(); all.steps.len()], Vec::new());
    for (at, step) in all.steps.iter().enumerate() {
        step.each_successor(at, |next| dependents[next].push(at));
        match step.action {
            Action::Call(callee, _) => dependents[all.functions[callee].start].push(at),
            Action::Return | Action::End | Action::Stop(_) => pending.push(at),
            _ => {}
        }
    }
    let mut exits = vec![Exits::default(); all.steps.len()];
    while let Some(at) = pending.pop() {
        let (step, mut own) = (&all.steps[at], Exits::default());
        step.each_successor(at, |next| {
            own = Exits { returns: own.returns || exits[next].returns, ends: own.ends || exits[next].ends }
        });
        match step.action {
            Action::Return => own.returns = true,
            Action::End | Action::Stop(_) => own.ends = true,
            Action::Assert { .. } if step.guard == TRUE => own = Exits::default(),
            Action::Call(callee, _) => {
                let inner = exits[all.functions[callee].start];
                own = Exits { returns: inner.returns && own.returns, ends: inner.ends || (inner.returns && own.ends) };
            }
            _ => {}
        }
        if std::mem::replace(&mut exits[at], own) != own {
            pending.extend(&dependents[at]);
        }
    }
    exits
}
