//! A kernel, prepared for following whole blocks: all its steps, and what each stretch of them may do to memory.

use std::sync::OnceLock;

use launch_ptx::Code;
use launch_ptx::ir::{Line, Space, Storage, Sync};

use crate::key::ArgumentFilter;
use crate::program::Program;
use crate::program::origins::{Origins, Regions};
use crate::program::region_effects::RegionEffects;
use crate::program::step::{Action, Initial, Place, UpdateKind};

/// What the steps of one instruction have in common.
#[derive(Clone, Copy)]
pub(super) struct Note {
    pub(super) line: Option<Line>,
    /// Whether its access is volatile or atomic.
    pub(super) is_ordered: bool,
}

/// What some steps may do, beyond writing registers.
#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    /// The shared arrays that they may store to, and those that they may only add to with atomics.
    pub(super) stored: Regions,
    pub(super) added_to: Regions,
    /// Whether they may store to the stack through a pointer.
    pub(super) stores_to_stack: bool,
    pub(super) uses_shared: bool,
    pub(super) has_barrier: bool,
    /// Whether they have what a thread needs to wait for another: a fence, or a read that is volatile or atomic.
    pub(super) may_wait: bool,
    pub(super) may_stop: bool,
}

pub(in crate::threads) struct Kernel {
    pub(in crate::threads) program: Program,
    /// The parts of the arguments that a launch's key holds. The rest must not change the verdict, so it is unknown.
    pub(super) filters: Vec<ArgumentFilter>,
    /// By instruction.
    notes: Vec<Note>,
    origins: Origins,
    /// The regions of all shared arrays.
    shared: Regions,
    /// The bytes of the smallest plain access that may go to shared memory, or 4 if that is less.
    pub(super) granule: usize,
    /// The stack variables of each function.
    pub(super) variables: Vec<Vec<u32>>,
    /// By function, with all that it calls.
    functions: Vec<Summary>,
    /// For the arms of each branch, then for each loop.
    regions: Vec<OnceLock<Summary>>,
}

impl Kernel {
    pub(in crate::threads) fn new(code: &Code, filters: Vec<ArgumentFilter>) -> Self {
        let program = Program::whole(code);
        let notes = code.instructions.iter().map(|instruction| Note {
            line: instruction.line.filter(|line| !line.is_in_toolkit),
            is_ordered: instruction.accesses.iter().any(|access| access.is_ordered),
        });
        let (mut shared, mut variables) = (Regions::NONE, vec![Vec::new(); code.functions.len()]);
        for (at, variable) in code.variables.iter().enumerate() {
            match variable.storage {
                Storage::Shared | Storage::DynamicShared => shared.add(Regions::of(&program, at)),
                Storage::Stack(function) => variables[function].push(at as u32),
                _ => {}
            }
        }
        let mut kernel = Self {
            filters,
            notes: notes.collect(),
            origins: Origins::of(&program),
            shared,
            granule: 4,
            variables,
            functions: vec![Summary::default(); code.functions.len()],
            regions: (0..program.flow.exit + program.loop_count()).map(|_| OnceLock::new()).collect(),
            program,
        };
        for &function in &kernel.program.all.callees_first {
            kernel.functions[function] = kernel.summarize(kernel.program.all.functions[function].clone());
        }
        let shared_size = |action: &Action| match action {
            Action::Load { place, ty, .. } => (kernel.shared_at(place) != Regions::NONE).then_some(ty.bits / 8),
            Action::Store { place, size, .. } => size.filter(|_| kernel.shared_at(place) != Regions::NONE),
            _ => None,
        };
        let sizes = kernel.program.all.steps.iter().filter_map(|step| shared_size(&step.action));
        kernel.granule = sizes.fold(4, u8::min).max(1).into();
        kernel
    }

    pub(super) fn note(&self, step: usize) -> Note {
        self.notes[self.program.all.steps[step].instruction as usize]
    }

    /// The shared arrays that `place` may lie in.
    pub(super) fn shared_at(&self, place: &Place) -> Regions {
        match (place.space, self.origins.of_place(place)) {
            (Space::Shared | Space::Generic | Space::Cluster, regions) if regions.meets(self.shared) => regions,
            (Space::Shared | Space::Cluster, _) => Regions::ALL,
            _ => Regions::NONE,
        }
    }

    /// That of `region`, which has this `number`.
    pub(super) fn summary(&self, number: usize, region: &RegionEffects) -> &Summary {
        self.regions[number].get_or_init(|| self.summarize(region.steps().iter().copied()))
    }

    fn summarize(&self, steps: impl Iterator<Item = usize>) -> Summary {
        let (mut summary, all) = (Summary::default(), &self.program.all);
        for at in steps {
            match all.steps[at].action {
                Action::Load { ref place, .. } => {
                    summary.uses_shared |= self.shared_at(place) != Regions::NONE;
                    summary.may_wait |= self.note(at).is_ordered;
                }
                Action::Update { ref place, kind: UpdateKind::Add, .. } => summary.added_to.add(self.shared_at(place)),
                Action::Store { ref place, .. } | Action::Update { ref place, .. } => {
                    let is_named = matches!(all.slots[place.base as usize], Initial::Variable(_));
                    let may_be_own = matches!(place.space, Space::Generic | Space::Local | Space::Param);
                    summary.stored.add(self.shared_at(place));
                    summary.stores_to_stack |=
                        !is_named && may_be_own && self.origins.of_place(place).meets(Regions::STACK);
                }
                Action::Order(Sync::Barrier) => summary.has_barrier = true,
                Action::Order(_) => summary.may_wait = true,
                Action::Stop(_) => summary.may_stop = true,
                Action::Call(function, _) => summary.add(&self.functions[function]),
                _ => {}
            }
        }
        summary.uses_shared |= summary.stored != Regions::NONE;
        summary
    }
}

impl Summary {
    fn add(&mut self, other: &Self) {
        self.stored.add(other.stored);
        self.added_to.add(other.added_to);
        self.stores_to_stack |= other.stores_to_stack;
        self.uses_shared |= other.uses_shared;
        self.has_barrier |= other.has_barrier;
        self.may_wait |= other.may_wait;
        self.may_stop |= other.may_stop;
    }
}
