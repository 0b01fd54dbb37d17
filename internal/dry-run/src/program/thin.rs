//! Drops most checks of a loop that the compiler has unrolled, for searches that have little budget.
//!
//! ```text
//! ld.global.f32 %f1, [%rd1];
//! ld.global.f32 %f2, [%rd1+128];
//! ...
//! ld.global.f32 %f1024, [%rd1+130944];
//! ```
//!
//! As in a loop that is skipped, the first and the last few of such accesses reach farthest.

use foldhash::HashMap;
use launch_ptx::ir::Arithmetic;

use super::step::{Action, Initial, Slot, Steps};

/// Of the accesses through one pointer with no branch between them, this many are kept at each end.
const KEPT: usize = 16;

/// `all` without the checks in the middle of each long run, or `None` if it has no such run.
pub(super) fn thin(all: &Steps) -> Option<Steps> {
    // For each slot, the variable or loaded pointer that it is an offset from, or 0. A wrong guess only makes
    // two runs count as one.
    let is_variable = |slot: &Slot| matches!(all.slots[*slot as usize], Initial::Variable(_));
    let mut roots: Vec<Slot> =
        (0..all.slots.len() as Slot).map(|slot| if is_variable(&slot) { slot } else { 0 }).collect();
    let (mut runs, mut block) = (HashMap::<(usize, Slot), Vec<usize>>::default(), 0);
    for (at, step) in all.steps.iter().enumerate() {
        match step.action {
            Action::Load { ty, result, .. } if ty.bits == 64 => roots[result as usize] = result,
            Action::Compute { op, result, operands: [a, b, c, _], .. } => {
                roots[result as usize] = match op {
                    Arithmetic::Mad | Arithmetic::MadWide => roots[c as usize],
                    Arithmetic::Shl => 0,
                    _ if roots[a as usize] == 0 => roots[b as usize],
                    _ => roots[a as usize],
                }
            }
            Action::Check(access) => runs.entry((block, roots[access.place.base as usize])).or_default().push(at),
            Action::Branch(_) | Action::Switch { .. } | Action::Return => block += 1,
            _ => {}
        }
    }
    let mut is_kept = vec![true; all.steps.len()];
    for run in runs.values().filter(|run| run.len() > 2 * KEPT) {
        run[KEPT..run.len() - KEPT].iter().for_each(|&at| is_kept[at] = false);
    }
    is_kept.contains(&false).then(|| {
        let mut thinned = all.clone();
        thinned.retain(is_kept);
        thinned
    })
}
