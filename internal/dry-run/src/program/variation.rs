//! How a kernel's addresses and branches vary from thread to thread, which tells the search where to look.

use launch_core::__private::BadAccess;
use launch_core::Dim3;
use launch_ptx::ir::{Arithmetic, Class, Special, Type};

use super::step::{Action, Initial, Steps};

/// A thread's index on one axis and its block's on one, taken as `blockIdx * blockDim + threadIdx`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Pair {
    pub(crate) thread: usize,
    pub(crate) block: usize,
}

pub(crate) struct Variation {
    /// Whether some address or branch may rise and fall with the thread's index, as after `rem.u32 %r2, %r1, 7` or
    /// `and.b32 %r2, %r1, 31`. If none does, each access reaches farthest at the edge of a run of threads that take one
    /// path.
    pub(crate) is_irregular: bool,
    /// The pair of each axis, then any mixed pair that the kernel computes with, such as this one:
    ///
    /// ```text
    /// mad.lo.s32 %r1, %ctaid.x, %ntid.y, %tid.y;
    /// ```
    pub(crate) pairs: Vec<Pair>,
    /// A bit for each of the six coordinates of a thread that reaches a comparison or a clamp.
    compared: u8,
}

impl Pair {
    pub(crate) const fn of_axis(axis: usize) -> Self {
        Self { thread: axis, block: axis }
    }
}

impl Variation {
    pub(super) fn of(all: &Steps) -> Self {
        // The last slot stands for the stack.
        let (stack, mut readers) = (all.slots.len(), vec![Vec::new(); all.slots.len() + 1]);
        for (at, step) in all.steps.iter().enumerate() {
            step.each_operand(|slot| readers[slot as usize].push(at));
            if let Action::Load { place, .. } = step.action
                && (all.functions.len() > 1 || !matches!(all.slots[place.base as usize], Initial::Variable(_)))
            {
                readers[stack].push(at);
            }
        }

        // For each slot, a bit for each of the six coordinates that it depends on.
        let (mut sources, mut pending, mut is_irregular) = (vec![0u8; stack + 1], Vec::new(), false);
        for (slot, initial) in all.slots.iter().enumerate() {
            match *initial {
                Initial::Special(Special::Thread(axis)) => pending.push((slot, 1 << axis)),
                Initial::Special(Special::Block(axis) | Special::Cluster(axis)) => pending.push((slot, 8 << axis)),
                Initial::Special(Special::Lane | Special::BlockInCluster(_) | Special::RankInCluster) => {
                    is_irregular = true
                }
                _ => {}
            }
        }
        let mut compared = 0;
        while let Some((slot, bit)) = pending.pop() {
            if sources[slot] & bit != 0 {
                continue;
            }
            sources[slot] |= bit;
            for action in readers[slot].iter().map(|&at| &all.steps[at].action) {
                is_irregular |= matches!(*action, Action::Compute { op, ty, .. } if !is_monotonic(op, ty));
                is_irregular |= matches!(action, Action::Exchange { .. });
                if let Action::Compute { op: Arithmetic::Test(_) | Arithmetic::Min, .. } = action {
                    compared |= bit;
                }
                let stored = matches!(action, Action::Store { .. }).then_some(stack);
                pending.extend(action.result().map(|result| result as usize).or(stored).map(|next| (next, bit)));
            }
        }

        let across = (0..3).flat_map(|thread| (0..3).map(move |block| Pair { thread, block }));
        let is_used =
            |pair: &Pair| pair.thread != pair.block && sources.contains(&(1 << pair.thread | 8 << pair.block));
        Self { is_irregular, compared, pairs: (0..3).map(Pair::of_axis).chain(across.filter(is_used)).collect() }
    }

    /// Whether the thread of `access` lies along an axis whose index the kernel never compares, as here:
    ///
    /// ```text
    /// mad.lo.s32 %r1, %ctaid.x, %ntid.x, %tid.x;
    /// mad.wide.s32 %rd2, %r1, 4, %rd1;
    /// st.global.f32 [%rd2], %f1;
    /// ```
    ///
    /// Outside the first block only the block's index counts, since `threadIdx` is compared for many other reasons.
    pub(crate) fn is_unguarded(&self, &BadAccess { thread, block, .. }: &BadAccess) -> bool {
        let bits = |at: Dim3| u8::from(at.x > 0) | u8::from(at.y > 0) << 1 | u8::from(at.z > 0) << 2;
        let moved = if bits(block) == 0 { bits(thread) } else { bits(block) << 3 };
        moved != 0 && moved & self.compared == 0
    }
}

fn is_monotonic(op: Arithmetic, ty: Type) -> bool {
    use Arithmetic::{Add, Convert, Cvta, Mad, MadWide, Max, Min, Mov, Neg, Not, Selp, Shl, Sub, Test};
    ty == Type::PREDICATE
        || (matches!(op, Mov | Cvta { .. } | Selp | Test(_)))
        || (ty.class != Class::Float
            && matches!(op, Add | Sub | Mad | MadWide | Neg | Not | Shl | Min | Max | Convert { .. }))
}
