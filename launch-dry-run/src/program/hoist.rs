//! Takes out of each thread's way the steps that give every thread of a launch the same.
//!
//! A register that one unguarded step writes holds that step's result wherever it holds anything.

use launch_ptx::code::{Arithmetic, Special, Storage, Variable};

use super::step::{Action, Initial, Slot, Steps, TRUE};

/// No more are taken out, since each launch pays for them whether or not a thread comes to them.
const MOST_HOISTED: usize = 4096;

/// Reads each special register in place of its copies.
pub(super) fn bypass_copies(all: &mut Steps) {
    let (writers, mut sources) = (all.writers(), Vec::from_iter(0..all.slots.len() as Slot));
    for step in &all.steps {
        if let Action::Compute { op: Arithmetic::Mov, result, operands: [from, ..], .. } = step.action
            && let Initial::Special(_) = all.slots[sources[from as usize] as usize]
            && let Initial::Register { width: 32.., .. } = all.slots[result as usize]
            && (step.guard, step.is_negated, writers[result as usize]) == (TRUE, false, 1)
        {
            sources[result as usize] = sources[from as usize];
        }
    }
    all.steps.iter_mut().for_each(|step| step.each_operand_mut(|slot| *slot = sources[*slot as usize]));
}

/// Removes those steps from the kernel, and gives them in order.
pub(super) fn hoist(all: &mut Steps, variables: &[Variable]) -> Vec<Action> {
    let is_same_for_all = |initial: &Initial| match initial {
        Initial::Special(own) => {
            use Special::{Blocks, BlocksInCluster, Clusters, DynamicShared, Threads};
            matches!(own, Threads(_) | Blocks(_) | BlocksInCluster(_) | Clusters(_) | DynamicShared)
        }
        _ => !matches!(initial, Initial::Register { .. }),
    };
    let (writers, mut is_uniform) = (all.writers(), Vec::from_iter(all.slots.iter().map(is_same_for_all)));
    let (mut prelude, mut is_kept) = (Vec::new(), vec![true; all.steps.len()]);
    for at in all.functions.first().cloned().unwrap_or_default() {
        let step = &all.steps[at];
        let (result, qualifies) = match step.action {
            Action::Compute { result, operands, .. } => {
                (result, operands.iter().all(|&slot| is_uniform[slot as usize]))
            }
            Action::Load { place, result, .. } => match all.slots[place.base as usize] {
                Initial::Variable(variable) => (result, matches!(variables[variable].storage, Storage::Argument(_))),
                _ => continue,
            },
            _ => continue,
        };
        if qualifies
            && matches!(all.slots[result as usize], Initial::Register { function: 0, .. })
            && (step.guard, step.is_negated, writers[result as usize]) == (TRUE, false, 1)
            && prelude.len() < MOST_HOISTED
        {
            (is_uniform[result as usize], is_kept[at]) = (true, false);
            prelude.push(step.action.clone());
        }
    }
    all.retain(is_kept);
    prelude
}
