//! Finds out, before any launch, which accesses go to a thread's own variables: its stack and its parameters.
//!
//! The slicer needs that to tell which stores a load depends on.

use launch_ptx::ir::{Arithmetic, Storage, Variable};

use super::step::{Access, Action, Initial, Place, Slot, Steps, TRUE, UNKNOWN};

/// The stack variable or kernel parameter that `slot` is the address of.
pub(super) fn own_variable(slots: &[Initial], variables: &[Variable], slot: Slot) -> Option<usize> {
    match slots[slot as usize] {
        Initial::Variable(at) if matches!(variables[at].storage, Storage::Stack(_) | Storage::Argument(_)) => Some(at),
        _ => None,
    }
}

/// Names the variable in each access whose address is a constant offset into a thread's own variable, and
/// drops its check, since no rule applies there. The store below becomes one to `[__local_depot0+8]`.
///
/// ```text
/// mov.u64 %SPL, __local_depot0;
/// cvta.local.u64 %SP, %SPL;
/// st.f32 [%SP+8], %f1;
/// ```
pub(super) fn resolve(all: &mut Steps, variables: &[Variable]) {
    let writers = all.writers();
    let named = |slot| own_variable(&all.slots, variables, slot).map(|_| Alias { variable: slot, offset: 0 });
    let mut aliases: Vec<Option<Alias>> = (0..all.slots.len() as Slot).map(named).collect();
    for step in &all.steps {
        if let Action::Compute { op, ty, result, operands: [from, other, ..] } = step.action
            && let Some(alias) = aliases[from as usize]
            && (step.guard, ty.bits, writers[result as usize]) == (TRUE, 64, 1)
        {
            aliases[result as usize] = match (op, all.slots[other as usize]) {
                (Arithmetic::Mov | Arithmetic::Cvta { .. }, _) => Some(alias),
                (Arithmetic::Add, Initial::Number(distance)) => {
                    Some(Alias { offset: alias.offset.wrapping_add(distance as i64), ..alias })
                }
                _ => None,
            };
        }
    }
    let mut is_kept = vec![true; all.steps.len()];
    for (step, is_kept) in all.steps.iter_mut().zip(&mut is_kept) {
        match &mut step.action {
            Action::Check(Access { place, .. }) => *is_kept = aliases[place.base as usize].is_none(),
            Action::Load { place, .. } | Action::Store { place, .. } => {
                if let Some(Alias { variable, offset }) = aliases[place.base as usize] {
                    *place = Place { base: variable, offset: place.offset.wrapping_add(offset), ..*place };
                }
            }
            _ => {}
        }
    }
    all.retain(is_kept);
    drop_foreign(all, variables);
}

/// A register that always holds the address in the slot `variable`, plus `offset`.
#[derive(Clone, Copy)]
struct Alias {
    variable: Slot,
    offset: i64,
}

/// Drops each store that cannot go to the stack, and makes each load that cannot come from there unknown.
///
/// `-G` code reaches buffers through generic addresses, as it does its stack. But an address that is computed
/// from nothing but arguments and thread indices is none of the stack.
fn drop_foreign(all: &mut Steps, variables: &[Variable]) {
    let variable = |slot| own_variable(&all.slots, variables, slot);
    let mut pending: Vec<Slot> =
        (0..all.slots.len() as Slot).filter(|&slot| slot == UNKNOWN || variable(slot).is_some()).collect();
    let mut results = vec![Vec::new(); all.slots.len()];
    for step in &all.steps {
        match step.action {
            Action::Compute { result, operands, .. } => {
                operands.iter().for_each(|&operand| results[operand as usize].push(result))
            }
            Action::Load { place, result, .. }
                if !variable(place.base).is_some_and(|at| matches!(variables[at].storage, Storage::Argument(_))) =>
            {
                pending.push(result)
            }
            Action::Exchange { result, .. } => pending.push(result),
            _ => {}
        }
    }
    let mut may_be_own = vec![false; all.slots.len()];
    while let Some(slot) = pending.pop() {
        may_be_own[slot as usize] = true;
        pending.append(&mut results[slot as usize]);
    }
    let mut is_kept = vec![true; all.steps.len()];
    for (step, is_kept) in all.steps.iter_mut().zip(&mut is_kept) {
        match step.action {
            Action::Store { place, .. } => *is_kept = may_be_own[place.base as usize],
            Action::Load { place, ty, result } if !may_be_own[place.base as usize] => {
                step.action = Action::Compute { op: Arithmetic::Mov, ty, result, operands: [UNKNOWN; 4] }
            }
            _ => {}
        }
    }
    all.retain(is_kept);
}
