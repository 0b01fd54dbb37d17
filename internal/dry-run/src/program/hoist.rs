//! Hoists the steps whose result is the same for all threads of a launch, so that they are taken only once.
//!
//! ```text
//! ld.param.u32 %r1, [n];
//! mul.lo.s32 %r2, %r1, %ntid.x;
//! ```
//!
//! Only a register with a single, unguarded write qualifies: wherever it is defined, it holds that result.

use launch_ptx::ir::{Arithmetic, Special, Storage, Variable};

use super::step::{Action, Initial, Slot, Steps, TRUE};

/// The most steps that are hoisted. Each launch pays for them, whether or not a thread would have reached them.
const MOST_HOISTED: usize = 4096;

/// Copy propagation for special registers: after `mov.u32 %r1, %tid.x`, each read of `%r1` reads `%tid.x`.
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

/// Removes the uniform steps from the kernel, and gives them in order.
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
