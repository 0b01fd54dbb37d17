//! A kernel, prepared once for any number of dry runs. [`Program::new`] lists the passes in order.

mod addresses;
mod assertions;
pub(crate) mod flow;
mod hoist;
mod lower;
pub(crate) mod origins;
pub(crate) mod region_effects;
mod slice;
pub(crate) mod step;
mod thin;
pub(crate) mod variation;

use std::sync::OnceLock;

use launch_ptx::Code;
use launch_ptx::ir::{Space, Variable};

use self::flow::Flow;
use self::lower::Detail;
use self::region_effects::RegionEffects;
use self::step::{Action, Initial, Slot, Step, Steps};
use self::variation::Variation;

/// A kernel, prepared for dry runs.
pub struct Program {
    pub(crate) all: Steps,
    pub(crate) flow: Flow,
    pub(crate) variables: Vec<Variable>,
    pub(crate) files: Vec<String>,
    pub(crate) variation: Variation,
    /// The hoisted steps, which are taken once for all threads of a launch.
    pub(crate) prelude: Vec<Action>,
    /// The width of each slot, in bits.
    pub(crate) widths: Vec<u8>,
    /// The registers of each function.
    pub(crate) registers: Vec<Vec<Slot>>,
    /// For each step that is the head of a loop, its position in `loops`.
    pub(crate) heads: Vec<Option<u32>>,
    /// The same kernel with fewer checks, if it has unrolled loops.
    thinned: Option<Box<Program>>,
    /// How many steps write each slot.
    writers: Vec<u32>,
    /// Computed on first use, like `arms`, since all of them together may be far larger than the code.
    loops: Vec<OnceLock<Loop>>,
    arms: Vec<OnceLock<Box<RegionEffects>>>,
}

pub(crate) struct Loop {
    pub(crate) body: RegionEffects,
    /// The loop-carried registers: those that are written both inside the loop and outside it.
    pub(crate) carried: Vec<Slot>,
    pub(crate) has_inner: bool,
    /// The nearest post-dominator of the head that lies outside the loop.
    pub(crate) after: usize,
    /// The code region from the head to `after`: the body, and the paths that lead out of it.
    pub(crate) whole: RegionEffects,
}

impl Program {
    /// Prepares `code`, in time near linear in its size.
    pub fn new(code: Code) -> Self {
        let mut all = steps(&code, Detail::Addresses);
        addresses::resolve(&mut all, &code.variables);
        slice::slice(&mut all, &code.variables);
        let thinned = thin::thin(&all).map(|mut thinned| {
            slice::slice(&mut thinned, &code.variables);
            Box::new(Self::of_steps(thinned, &code))
        });
        Self { thinned, ..Self::of_steps(all, &code) }
    }

    /// The part of `code` that decides its writes to buffers, or else its reads of them.
    pub(crate) fn of_buffers(code: &Code, is_write: bool) -> Self {
        let mut all = steps(code, Detail::Addresses);
        let is_kept = |step: &Step| match step.action {
            Action::Check(access) => access.is_write == is_write && access.place.space != Space::Shared,
            _ => true,
        };
        all.retain(all.steps.iter().map(is_kept).collect());
        addresses::resolve(&mut all, &code.variables);
        slice::slice(&mut all, &code.variables);
        Self::of_steps(all, code)
    }

    /// All of `code`, with the values that it moves through memory.
    pub(crate) fn whole(code: &Code) -> Self {
        let mut all = steps(code, Detail::Whole);
        let mut is_read = vec![false; all.slots.len()];
        all.steps.iter().for_each(|step| step.each_operand(|slot| is_read[slot as usize] = true));
        let is_kept = |step: &Step| !matches!(step.action, Action::Compute { result, .. } if !is_read[result as usize]);
        all.retain(all.steps.iter().map(is_kept).collect());
        slice::renumber(&mut all);
        Self::of_steps(all, code)
    }

    fn of_steps(mut all: Steps, code: &Code) -> Self {
        let prelude = hoist::hoist(&mut all, &code.variables);
        let (flow, variation) = (Flow::of(&all), Variation::of(&all));
        all.stores_anywhere = region_effects::store_anywhere(&all);

        let (mut widths, mut registers) = (vec![64; all.slots.len()], vec![Vec::new(); all.functions.len()]);
        for (slot, initial) in all.slots.iter().enumerate() {
            if let Initial::Register { width, function } = *initial {
                widths[slot] = width;
                registers[function].push(slot as Slot);
            }
        }
        let (writers, mut loops) = (all.writers(), Vec::new());
        let mut add_loop = || {
            loops.push(OnceLock::new());
            loops.len() as u32 - 1
        };
        let heads = flow.latches.iter().map(|latches| (!latches.is_empty()).then(&mut add_loop)).collect();
        let arms = all.steps.iter().map(|_| OnceLock::new()).collect();
        Self {
            all,
            flow,
            variables: code.variables.clone(),
            files: code.files.clone(),
            thinned: None,
            variation,
            prelude,
            widths,
            registers,
            heads,
            writers,
            loops,
            arms,
        }
    }

    /// The kernel as a quick search follows it.
    pub(crate) fn thinned(&self) -> &Self {
        self.thinned.as_deref().unwrap_or(self)
    }

    pub(crate) fn loop_count(&self) -> usize {
        self.loops.len()
    }

    /// The loop at this `position`, whose head is `head`.
    pub(crate) fn loop_at(&self, position: usize, head: usize) -> &Loop {
        self.loops[position].get_or_init(|| {
            let body = RegionEffects::of_loop(&self.all, &self.flow, head);
            let mut inside: Vec<Slot> =
                body.steps().iter().filter_map(|&at| self.all.steps[at].action.result()).collect();
            inside.sort_unstable();
            let is_set_outside = |writes: &&[Slot]| writes.len() < self.writers[writes[0] as usize] as usize;
            let carried = inside.chunk_by(Slot::eq).filter(is_set_outside).map(|writes| writes[0]).collect();
            let mut after = head;
            while body.has(after) {
                after = self.flow.joins[after];
            }
            let has_inner = body.steps().iter().any(|&at| at != head && self.heads[at].is_some());
            Loop { has_inner, whole: RegionEffects::after(&self.all, &self.flow, head, after), body, carried, after }
        })
    }

    /// The code region between the step at `branch` and the step where its arms meet.
    pub(crate) fn arms(&self, branch: usize) -> &RegionEffects {
        self.arms[branch]
            .get_or_init(|| Box::new(RegionEffects::after(&self.all, &self.flow, branch, self.flow.joins[branch])))
    }
}

/// The passes that every program starts with.
fn steps(code: &Code, detail: Detail) -> Steps {
    let mut all = lower::lower(code, detail);
    hoist::bypass_copies(&mut all);
    assertions::mark(&mut all);
    all
}
