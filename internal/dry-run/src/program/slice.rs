//! Program slicing: drops the steps that no checked access depends on, which is most of a kernel.
//!
//! A step is live if it checks an access or may end the thread. It is also live if a live step reads the
//! register or the stack bytes that it writes, or if it is a branch or a call that decides whether a live step is
//! taken. The branch below only picks a value to be stored, so it goes, and `%f1` is then not needed:
//!
//! ```text
//! setp.eq.f32 %p1, %f1, 0f00000000;
//! @%p1 bra DONE;
//! ex2.approx.f32 %f2, %f1;
//! DONE: st.global.f32 [%rd1], %f2;
//! ```
//!
//! A loop with no live step goes too. If it would never have ended, the launch would not have worked either.

use std::ops::Range;

use launch_ptx::ir::Variable;

use super::addresses::own_variable;
use super::flow::Flow;
use super::step::{Action, Initial, Place, Slot, Step, Steps, TRUE};

/// For each step of a kernel, the control dependences and stores that may be looked at. Real code needs a few.
/// Past this the slicer keeps more than it must, so that its time stays near linear.
const WORK_PER_STEP: usize = 64;

pub(super) fn slice(all: &mut Steps, variables: &[Variable]) {
    // Slicing may drop the step that takes an address, and leave a store through an unknown copy of it.
    let mut is_escaping = vec![false; variables.len()];
    escaping(all, variables).into_iter().for_each(|variable| is_escaping[variable] = true);

    // The first pass needs no control-flow graph, and leaves far fewer steps to build one of.
    let is_live = Liveness::of(all, variables, &is_escaping, None);
    all.retain(is_live);

    let flow = Flow::of(all);
    if let Some(controllers) = control_dependences(&flow) {
        let mut is_kept = Liveness::of(all, variables, &is_escaping, Some(controllers));
        for (at, step) in all.steps.iter_mut().enumerate() {
            if !is_kept[at] && matches!(step.action, Action::Branch(_) | Action::Switch { .. } | Action::Return) {
                let action = if flow.joins[at] == flow.exit { Action::Return } else { Action::Branch(flow.joins[at]) };
                (*step, is_kept[at]) = (Step { guard: TRUE, is_negated: false, action, ..*step }, true);
            }
        }
        all.retain(is_kept);
    }
    all.remove_unreachable();
    let jumps_to_next = |at: usize, step: &Step| matches!(step.action, Action::Branch(target) if target == at + 1);
    all.retain(all.steps.iter().enumerate().map(|(at, step)| !jumps_to_next(at, step)).collect());
    renumber(all);
}

/// The variables whose address a step puts in a register or on the stack.
fn escaping(all: &Steps, variables: &[Variable]) -> Vec<usize> {
    let taken = all.steps.iter().flat_map(|step| match &step.action {
        Action::Compute { operands, .. } => &operands[..],
        Action::Store { value, .. } => std::slice::from_ref(value),
        _ => &[],
    });
    taken.filter_map(|&slot| own_variable(&all.slots, variables, slot)).collect()
}

/// For each step, the branches that decide whether it is taken. `None` if there are too many.
fn control_dependences(flow: &Flow) -> Option<Vec<Vec<usize>>> {
    let (mut controllers, mut work_left) = (vec![Vec::new(); flow.exit], WORK_PER_STEP * flow.exit);
    for branch in 0..flow.exit {
        for &first in &flow.graph.successors[branch] {
            let mut at = first;
            while at != flow.joins[branch] && at != flow.exit {
                controllers[at].push(branch);
                (at, work_left) = (flow.joins[at], work_left.checked_sub(1)?);
            }
        }
    }
    Some(controllers)
}

/// A step that writes some bytes of a variable.
#[derive(Clone)]
struct Write {
    step: usize,
    bytes: Range<i64>,
}

const WHOLE: Range<i64> = i64::MIN..i64::MAX;

fn bytes(place: Place, size: u8) -> Range<i64> {
    place.offset..place.offset.saturating_add(size.into())
}

/// Each list holds steps that are not yet known to be live, and is emptied into `pending` when they are.
struct Liveness<'a> {
    pending: Vec<usize>,
    /// By variable.
    writes: Vec<Vec<Write>>,
    /// The stores whose variable is not known before the launch.
    indirect_stores: Vec<usize>,
    /// The variables whose address is taken, which an indirect load may read.
    escaping: Vec<usize>,
    is_escaping: &'a [bool],
    work_left: usize,
}

impl<'a> Liveness<'a> {
    /// Whether each step is live. With no `controllers`, each branch and call is.
    fn of(
        all: &Steps,
        variables: &[Variable],
        is_escaping: &'a [bool],
        controllers: Option<Vec<Vec<usize>>>,
    ) -> Vec<bool> {
        let variable = |slot| own_variable(&all.slots, variables, slot);
        let mut own = Self {
            pending: Vec::new(),
            writes: vec![Vec::new(); variables.len()],
            indirect_stores: Vec::new(),
            escaping: escaping(all, variables),
            is_escaping,
            work_left: WORK_PER_STEP * all.steps.len(),
        };
        let (mut writers, mut calls) = (vec![Vec::new(); all.slots.len()], vec![Vec::new(); all.functions.len()]);
        let mut syncs = Vec::new();
        for (at, step) in all.steps.iter().enumerate() {
            match step.action {
                Action::Compute { result, .. } | Action::Load { result, .. } | Action::Exchange { result, .. } => {
                    writers[result as usize].push(at)
                }
                Action::Store { place, size, .. } => match variable(place.base) {
                    Some(to) => {
                        own.writes[to].push(Write { step: at, bytes: size.map_or(WHOLE, |size| bytes(place, size)) })
                    }
                    None => own.indirect_stores.push(at),
                },
                Action::Pass { to, .. } => own.writes[to].push(Write { step: at, bytes: WHOLE }),
                Action::SyncWarp { .. } => syncs.push(at),
                Action::Enter(callee) | Action::Call(callee, _) if controllers.is_some() => calls[callee].push(at),
                Action::Branch(_) | Action::Switch { .. } | Action::Return if controllers.is_some() => {}
                _ => own.pending.push(at),
            }
        }

        let mut is_live = vec![false; all.steps.len()];
        while let Some(at) = own.pending.pop() {
            if std::mem::replace(&mut is_live[at], true) {
                continue;
            }
            all.steps[at].each_operand(|slot| own.pending.append(&mut writers[slot as usize]));
            if let Some(controllers) = &controllers {
                own.pending.extend(&controllers[at]);
                own.pending.append(&mut calls[all.functions.partition_point(|steps| steps.end <= at)]);
            }
            match all.steps[at].action {
                Action::Load { place, ty, .. } => match variable(place.base) {
                    Some(from) => own.read(from, bytes(place, ty.bits / 8)),
                    None => std::mem::take(&mut own.escaping).into_iter().for_each(|from| own.read(from, WHOLE)),
                },
                Action::Pass { from, .. } => own.read(from, WHOLE),
                // Lanes are matched by counting their votes and shuffles, so each one counts.
                Action::Exchange { .. } => own.pending.append(&mut syncs),
                _ => {}
            }
        }
        is_live
    }

    /// Makes each step live that may have written these bytes of `variable`.
    fn read(&mut self, variable: usize, bytes: Range<i64>) {
        self.work_left = self.work_left.saturating_sub(self.writes[variable].len());
        let bytes = if self.work_left == 0 { WHOLE } else { bytes };
        let overlaps = |write: &mut Write| write.bytes.start < bytes.end && bytes.start < write.bytes.end;
        self.pending.extend(self.writes[variable].extract_if(.., overlaps).map(|write| write.step));
        if self.is_escaping[variable] {
            self.pending.append(&mut self.indirect_stores);
        }
    }
}

/// Keeps only the slots that are still used, since each thread starts by resetting them all.
pub(super) fn renumber(all: &mut Steps) {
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
        step.each_operand_mut(&mut keep);
        if let Action::Compute { result, .. }
        | Action::Load { result, .. }
        | Action::Exchange { result, .. }
        | Action::Combine { result, .. } = &mut step.action
        {
            keep(result);
        }
    }
    all.slots = kept;
}
