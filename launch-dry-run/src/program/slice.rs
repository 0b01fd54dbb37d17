//! Drops the steps that no address and no branch depends on, which is most of a kernel's arithmetic.

use launch_ptx::code::{Arithmetic, Class, Special, Type};

use super::step::{Action, Initial, Slot, Steps, TRUE};

pub(super) fn slice(all: &mut Steps) {
    let mut writers = vec![Vec::new(); all.slots.len()];
    let (mut is_kept, mut pending) = (vec![false; all.steps.len()], Vec::new());
    for (at, step) in all.steps.iter().enumerate() {
        match step.action.result() {
            Some(result) => writers[result as usize].push(at),
            None => pending.push(at),
        }
    }
    while let Some(at) = pending.pop() {
        is_kept[at] = true;
        all.steps[at].each_operand(|slot| pending.append(&mut writers[*slot as usize]));
    }

    let mut positions = vec![0];
    positions.extend(is_kept.iter().scan(0, |count, &is_kept| {
        *count += usize::from(is_kept);
        Some(*count)
    }));
    let mut is_kept = is_kept.into_iter();
    all.steps.retain(|_| is_kept.next() == Some(true));
    all.steps.iter_mut().flat_map(|step| step.action.targets()).for_each(|target| *target = positions[*target]);
    all.functions.iter_mut().for_each(|range| *range = positions[range.start]..positions[range.end]);
    renumber(all);
}

/// Keeps only the slots that are left, since each thread starts by forgetting them all.
fn renumber(all: &mut Steps) {
    let mut numbers: Vec<Option<Slot>> =
        (0..all.slots.len() as Slot).map(|slot| (slot <= TRUE).then_some(slot)).collect();
    let mut kept: Vec<Initial> = all.slots.iter().copied().take(TRUE as usize + 1).collect();
    let mut keep = |slot: &mut Slot| {
        let old = *slot as usize;
        *slot = *numbers[old].get_or_insert_with(|| {
            kept.push(all.slots[old]);
            kept.len() as Slot - 1
        });
    };
    for step in &mut all.steps {
        step.each_operand(&mut keep);
        if let Action::Compute { result, .. } | Action::Load { result, .. } = &mut step.action {
            keep(result);
        }
    }
    all.slots = kept;
}

/// Whether some address or branch may rise and fall from thread to thread, as a remainder does. Otherwise
/// each is farthest at the edge of a run of threads that take one path.
pub(super) fn is_irregular(all: &mut Steps) -> bool {
    // The last slot stands for the stack.
    let (stack, mut readers) = (all.slots.len(), vec![Vec::new(); all.slots.len() + 1]);
    for (at, step) in all.steps.iter_mut().enumerate() {
        step.each_operand(|slot| readers[*slot as usize].push(at));
        if matches!(step.action, Action::Load { place, .. } if !matches!(all.slots[place.base as usize], Initial::Variable(_)))
            || (all.functions.len() > 1 && matches!(step.action, Action::Load { .. }))
        {
            readers[stack].push(at);
        }
    }
    let mut varying = Vec::new();
    for (slot, initial) in all.slots.iter().enumerate() {
        match initial {
            Initial::Special(Special::Thread(_) | Special::Block(_) | Special::Cluster(_)) => varying.push(slot),
            Initial::Special(Special::Lane | Special::BlockInCluster(_)) => return true,
            _ => {}
        }
    }
    while let Some(slot) = varying.pop() {
        for at in std::mem::take(&mut readers[slot]) {
            match all.steps[at].action {
                Action::Compute { op, ty, .. } if !is_monotonic(op, ty) => return true,
                Action::Compute { result, .. } | Action::Load { result, .. } => varying.push(result as usize),
                Action::Store { .. } => varying.push(stack),
                _ => {}
            }
        }
    }
    false
}

fn is_monotonic(op: Arithmetic, ty: Type) -> bool {
    use Arithmetic::{Add, Convert, Mad, MadWide, Max, Min, Mov, Neg, Not, Selp, Shl, Sub, Test};
    ty == Type::PREDICATE
        || (matches!(op, Mov | Selp | Test(_)))
        || (ty.class != Class::Float
            && matches!(op, Add | Sub | Mad | MadWide | Neg | Not | Shl | Min | Max | Convert { .. }))
}
