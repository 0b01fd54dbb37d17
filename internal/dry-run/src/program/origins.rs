//! Which memory each register may point into, in any thread of any launch. It tells what skipped code may write.

use launch_ptx::ir::{Space, Storage};

use super::Program;
use super::step::{Action, Initial, Place, UNKNOWN};

/// A set of regions of memory. It may hold more than were put in, since regions share its bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Regions(u64);

impl Regions {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALL: Self = Self(u64::MAX);
    /// Any variable on the thread's stack.
    pub(crate) const STACK: Self = Self(1 << 63);
    /// The dynamic shared memory, which may have several names.
    pub(crate) const DYNAMIC_SHARED: Self = Self(1 << 62);

    /// The region with this number.
    pub(crate) fn of(program: &Program, region: usize) -> Self {
        match program.variables.get(region).map(|variable| variable.storage) {
            Some(Storage::Stack(_)) => Self::STACK,
            Some(Storage::DynamicShared) => Self::DYNAMIC_SHARED,
            _ => Self(1 << (region % 62)),
        }
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub(crate) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// The regions of each slot.
pub(crate) struct Origins(Vec<Regions>);

impl Origins {
    pub(crate) fn of(program: &Program) -> Self {
        let slots = &program.all.slots;
        let initial = |slot: &Initial| match *slot {
            Initial::Variable(variable) => Regions::of(program, variable),
            _ => Regions::NONE,
        };
        let (mut regions, mut results) = (Vec::from_iter(slots.iter().map(initial)), vec![Vec::new(); slots.len()]);
        for action in program.prelude.iter().chain(program.all.steps.iter().map(|step| &step.action)) {
            let Some(result) = action.result().map(|slot| slot as usize) else { continue };
            let is_wide = program.widths[result] == 64;
            match *action {
                Action::Compute { operands: [UNKNOWN, ..], .. } if is_wide => regions[result] = Regions::ALL,
                Action::Load { place, .. } if is_wide => regions[result].add(loaded(program, place)),
                Action::Load { .. } => {}
                _ => action.each_operand(|slot| results[slot as usize].push(result)),
            }
        }
        let mut pending: Vec<usize> = (0..slots.len()).filter(|&slot| regions[slot] != Regions::NONE).collect();
        while let Some(slot) = pending.pop() {
            for &result in &results[slot] {
                let (before, from) = (regions[result], regions[slot]);
                regions[result].add(from);
                pending.extend((regions[result] != before).then_some(result));
            }
        }
        Self(regions)
    }

    /// The regions that `place` may lie in. An address with no origin was loaded from memory, and may lie anywhere.
    pub(crate) fn of_place(&self, place: &Place) -> Regions {
        match self.0[place.base as usize] {
            _ if place.space == Space::Local => Regions::STACK,
            Regions::NONE => Regions::ALL,
            regions => regions,
        }
    }
}

/// The regions of a pointer that is loaded from `place`.
fn loaded(program: &Program, place: Place) -> Regions {
    match program.all.slots[place.base as usize] {
        Initial::Variable(variable) => match program.variables[variable].storage {
            Storage::Argument(position) => Regions::of(program, program.variables.len() + position),
            _ => Regions::ALL,
        },
        _ => Regions::ALL,
    }
}
