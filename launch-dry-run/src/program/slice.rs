//! Drops the steps that no address and no branch depends on, which is most of a kernel's arithmetic.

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

    all.retain(is_kept);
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
