//! Follows every thread of a block from barrier to barrier, and compares their accesses.

mod buffers;
mod follow;
pub(super) mod kernel;
mod memory;
mod shared;
mod skip;
mod stack;
mod traced;

use foldhash::HashSet;
use launch_core::__private::{Hazard, Location, Origin, ThreadIndex};
use launch_core::Dim3;

use self::buffers::{Buffers, Race, Stored};
use self::follow::{Iterations, Join, Pause, Thread};
use self::kernel::Kernel;
use self::shared::{Actor, Doubt, Hindsight, Shared, Span, Suspect};
use self::traced::{Taint, Traced};
use super::survey::Rival;
use super::{Evidence, Work};
use crate::launch::Launch;
use crate::program::step::{Action, Exchange, Initial};
use crate::report::Gap;
use crate::thread::machine::{Position, Region, axes, regions, special_value};
use crate::thread::warp::{LANES, source_lane};
use crate::value::Evaluator;
use crate::value::induction::IterationBound;

/// Once a block has taken this many steps, its loops are cut short so that it gets to its end.
const UNHURRIED_STEPS: i64 = 250_000;

/// Further blocks are followed only while all together are expected to stay below this many steps.
const NEIGHBOUR_STEPS: i64 = 1_000_000;

/// The block that is being followed, and what the blocks before it have left.
struct Block<'a> {
    kernel: &'a Kernel,
    launch: &'a Launch<'a>,
    regions: Vec<Region>,
    evaluator: Evaluator,
    /// What the slots hold when a thread starts, but for its special registers.
    initial: Vec<Traced>,
    /// The slots of those.
    specials: Vec<usize>,
    /// Its threads.
    size: u32,
    /// Its `blockIdx`.
    index: [u32; 3],
    shared: Shared,
    buffers: Buffers,
    /// The suspects whose values have been used in this block.
    used: HashSet<Taint>,
    is_hurried: bool,
    /// The code regions that have been charged for.
    charged: HashSet<usize>,
    /// Threads that have ended, whose memory new ones use again.
    spare: Vec<Thread>,
    fuel: i64,
    gaps: Vec<Gap>,
}

/// What following blocks has shown.
pub(super) struct Compared {
    /// At most one for each rule.
    pub(super) evidence: Vec<Evidence>,
    pub(super) stores_to_buffer: bool,
}

/// Follows the first block of `launch`, each of the `rivals` that writes where an earlier block has, and the last block,
/// as far as `work` allows.
pub(super) fn compare(kernel: &Kernel, launch: &Launch<'_>, rivals: &[Rival], work: &mut Work) -> Compared {
    let (mut block, mut evidence) = (Block::new(kernel, launch, work.fuel), Vec::<Evidence>::new());
    let (mut pending, mut followed) = (rivals.iter(), Vec::new());
    loop {
        let is_rival = |rival: &&Rival| rival.writes.iter().any(|write| block.buffers.has(write.region, write.start));
        let index = match followed[..] {
            [] => [0; 3],
            _ => pending.find(is_rival).map_or(axes(launch.grid).map(|blocks| blocks - 1), |rival| rival.block),
        };
        if followed.contains(&index) {
            break;
        }
        followed.push(index);
        // Half of the fuel is kept for following the block again, which shows whether its conflicts matter.
        let (before, kept) = (block.fuel, block.fuel / 2);
        block.fuel -= kept;
        block.follow(index, Hindsight::default());
        block.fuel += kept;
        let cost = before - block.fuel;
        let mut found = block.evidence();
        if let Some(hindsight) = block.shared.hindsight() {
            block.follow(index, hindsight);
            found.extend(block.evidence());
        }
        for new in found {
            evidence.extend(evidence.iter().all(|old| old.hazard.rule() != new.hazard.rule()).then_some(new));
        }
        work.blocks += 1;
        if work.is_settled_by(&evidence) || work.fuel - block.fuel + cost > NEIGHBOUR_STEPS.min(work.fuel / 2) {
            break;
        }
    }
    work.fuel = block.fuel;
    block.gaps.iter().for_each(|gap| work.note_gap(gap));
    Compared { evidence, stores_to_buffer: !block.buffers.is_empty() }
}

impl<'a> Block<'a> {
    fn new(kernel: &'a Kernel, launch: &'a Launch<'a>, fuel: i64) -> Self {
        let program = &kernel.program;
        let ((regions, bases), slots): ((Vec<_>, _), _) = (regions(program, launch).unzip(), &program.all.slots);
        let start = |initial: &Initial| match *initial {
            Initial::Number(bits) => Traced::number(bits),
            Initial::Variable(variable) => Traced::start_of(variable),
            _ => Traced::UNTRACED,
        };
        let mut block = Self {
            kernel,
            launch,
            evaluator: Evaluator { bases, bound: IterationBound::UNBOUNDED, path: 0 },
            initial: slots.iter().map(start).collect(),
            specials: (0..slots.len()).filter(|&slot| matches!(slots[slot], Initial::Special(_))).collect(),
            size: launch.block.volume() as u32,
            index: [0; 3],
            shared: Shared::new(program, &[], kernel.granule, Hindsight::default()),
            regions,
            buffers: Buffers::default(),
            used: HashSet::default(),
            is_hurried: false,
            charged: HashSet::default(),
            spare: Vec::new(),
            fuel,
            gaps: Vec::new(),
        };
        let mut thread = block.start(0);
        for action in &program.prelude {
            let (value, result) = match *action {
                Action::Compute { op, ty, result, ref operands } => {
                    (block.compute(&mut thread, op, ty, operands), result)
                }
                Action::Load { ref place, ty, result } => (block.load(&thread, 0, place, ty, true), result),
                _ => continue,
            };
            thread.set(result, value, program.widths[result as usize], None);
        }
        block.initial = thread.values;
        block
    }

    fn position(&self, rank: u16, block: [u32; 3]) -> Position {
        let (rank, [width, height, _]) = (u32::from(rank), axes(self.launch.block));
        [rank % width, rank / width % height, rank / width / height, block[0], block[1], block[2]]
    }

    fn start(&mut self, rank: u16) -> Thread {
        let (program, position) = (&self.kernel.program, self.position(rank, self.index));
        // New memory costs far more than a copy does.
        self.fuel -= (4 + self.initial.len() / if self.spare.is_empty() { 2 } else { 16 }) as i64;
        let Thread { mut values, mut stack, mut loops, stores, .. } = self.spare.pop().unwrap_or_default();
        values.clone_from(&self.initial);
        stack.clear();
        loops.resize(program.loop_count(), Iterations::default());
        for &slot in &self.specials {
            if let Initial::Special(special) = program.all.slots[slot]
                && let Some(value) = special_value(special, self.launch, &position)
            {
                values[slot] = Traced::number(value.into());
            }
        }
        Thread { rank, from: program.flow.exit, values, stack, loops, stores, ..Thread::default() }
    }

    /// Follows the block at `index` phase by phase, for as long as its threads certainly keep in step.
    fn follow(&mut self, index: [u32; 3], known: Hindsight) {
        self.shared = Shared::new(&self.kernel.program, &self.regions, self.kernel.granule, known);
        (self.index, self.is_hurried) = (index, false);
        self.used.clear();
        self.fuel -= self.shared.len() as i64;
        let (first_fuel, mut warps) = (self.fuel, Vec::<Vec<Thread>>::new());
        loop {
            let (mut waits_at, mut is_complete, mut is_in_step) = (None, true, true);
            for at in 0..self.size.div_ceil(LANES) {
                if self.fuel <= 0 {
                    is_complete = false;
                    self.note_gap(&Gap::Budget);
                    break;
                } else if self.shared.phase == 0 {
                    let ranks = at * LANES..self.size.min((at + 1) * LANES);
                    warps.push(ranks.map(|rank| self.start(rank as u16)).collect());
                }
                let lanes = &mut warps[at as usize];
                self.run_warp(lanes);
                for lane in lanes.iter_mut() {
                    self.note_copies_of_unwritten(&lane.stores);
                    self.buffers.add(&mut lane.stores);
                    is_complete &= lane.pause != Pause::Lost;
                    is_in_step &= lane.pause == Pause::Done || *waits_at.get_or_insert(lane.pause) == lane.pause;
                }
                self.spare.extend(lanes.extract_if(.., |lane| lane.pause == Pause::Done));
            }
            // A thread that skipped a barrier may have passed none, and so be in this phase still.
            let is_certain =
                is_complete && is_in_step && !matches!(waits_at, Some(Pause::Skipped(at)) if !self.has_cut_loop(at));
            self.shared.end_phase(is_certain);
            self.is_hurried = first_fuel - self.fuel > UNHURRIED_STEPS;
            if waits_at.is_none() || !is_complete || !is_in_step {
                return self.spare.extend(warps.into_iter().flatten());
            }
            warps.iter_mut().flatten().for_each(|thread| thread.pause = Pause::Ready);
        }
    }

    /// Whether the code region with this `number` is a loop.
    fn has_cut_loop(&self, number: usize) -> bool {
        number >= self.kernel.program.flow.exit
    }

    /// Runs the `lanes` of one warp until each waits for the whole block, or has ended.
    fn run_warp(&mut self, lanes: &mut [Thread]) {
        let mut is_waiting = true;
        while std::mem::take(&mut is_waiting) {
            for lane in lanes.iter_mut().filter(|lane| matches!(lane.pause, Pause::Ready | Pause::Warp)) {
                lane.pause = self.run(lane, Join::NEVER);
                is_waiting |= matches!(lane.pause, Pause::Warp | Pause::Shuffle);
            }
            self.fuel -= lanes.len() as i64;
            if lanes.iter().any(|lane| lane.pause == Pause::Shuffle) {
                self.shuffle(lanes);
            }
        }
    }

    /// Gives its result to each of the `lanes` that waits at a shuffle.
    fn shuffle(&self, lanes: &mut [Thread]) {
        let program = &self.kernel.program;
        let mut results = [Traced::UNTRACED; LANES as usize];
        for (lane, result) in lanes.iter().zip(&mut results).filter(|(lane, _)| lane.pause == Pause::Shuffle) {
            let Action::Exchange { op: Exchange::Shuffle(mode), operands: [a, b, c], .. } =
                program.all.steps[lane.from].action
            else {
                continue;
            };
            let [b, c] = [b, c].map(|slot| lane.values[slot as usize].known());
            if let Some(source) = source_lane(mode, u32::from(lane.rank) % LANES, b, c)
                && let Ok(at) = lanes.binary_search_by_key(&source.lane, |other| u32::from(other.rank) % LANES)
                && (lanes[at].pause, lanes[at].from, lanes[at].meetings) == (lane.pause, lane.from, lane.meetings)
            {
                *result = lanes[at].values[a as usize].passed_on();
            }
        }
        for (lane, value) in lanes.iter_mut().zip(results).filter(|(lane, _)| lane.pause == Pause::Shuffle) {
            if let Some(result) = program.all.steps[lane.from].action.result() {
                lane.set(result, value, program.widths[result as usize], None);
            }
            lane.pause = Pause::Ready;
        }
    }

    /// Notes that a value with this `taint` is used. An unwritten or an early one counts only if it `reaches_buffer` for
    /// certain. One from another race also counts if it decides a branch or an address.
    #[inline(always)]
    fn note_use(&mut self, taint: Taint, reaches_buffer: bool) {
        if taint != 0
            && (reaches_buffer
                || !matches!(self.shared.suspects[usize::from(taint) - 1].doubt, Doubt::Unwritten | Doubt::Early(_)))
        {
            self.used.insert(taint);
        }
    }

    /// Notes the unwritten values that one thread's `stores` copy to a buffer. One that shares its 16 bytes with a written
    /// value is taken for padding, as in `struct __align__(16) { float x, y, z; }`.
    fn note_copies_of_unwritten(&mut self, stores: &[Stored]) {
        let is_copy = |store: &&Stored| store.value.is_copy_of_unwritten();
        if stores.iter().any(|store| is_copy(&store)) {
            let place = |store: &Stored| (store.span.region, store.span.offset / 16);
            let written: HashSet<_> = stores.iter().filter(|store| !is_copy(store)).map(place).collect();
            let copies = stores.iter().filter(is_copy).filter(|store| !written.contains(&place(store)));
            copies.for_each(|store| self.note_use(store.value.taint, true));
        }
    }

    fn note_gap(&mut self, gap: &Gap) {
        if !self.gaps.contains(gap) {
            self.gaps.push(gap.clone());
        }
    }

    fn lose(&mut self, gap: &Gap) -> Pause {
        self.note_gap(gap);
        Pause::Lost
    }

    /// What the latest block has shown, from its earliest access on.
    fn evidence(&self) -> Vec<Evidence> {
        let mut used = Vec::from_iter(self.used.iter().copied());
        used.sort_unstable();
        let mut found: Vec<Evidence> = Vec::new();
        for taint in used {
            let Suspect { actor, span, doubt } = self.shared.suspects[usize::from(taint) - 1];
            let (own, location) = (self.thread(actor, self.index), self.location(span));
            let hazard = match doubt {
                Doubt::Unwritten => {
                    Hazard::UnwrittenShared { reader: own, location, is_written_later: self.shared.is_written(span) }
                }
                Doubt::Unordered(other) | Doubt::Early(other) => {
                    Hazard::MissingBarrier { reader: own, writer: self.thread(other, self.index), location }
                }
                Doubt::Overwrites(other) => {
                    Hazard::WriteRace { writers: [self.thread(other, self.index), own], location, is_update: false }
                }
                Doubt::Updates(other) => {
                    Hazard::WriteRace { writers: [self.thread(other, self.index), own], location, is_update: true }
                }
                Doubt::Cleared => continue,
            };
            if found.iter().all(|old| old.hazard.rule() != hazard.rule()) {
                found.push(self.evidence_at(hazard, actor, span));
            }
        }
        if let Some(Race(stores @ [first, second])) = self.buffers.race {
            let writers = stores.map(|store| self.thread(store.actor, store.block));
            let hazard = Hazard::WriteRace {
                writers,
                location: self.location(first.span),
                is_update: first.change.is_some() && second.change.is_some(),
            };
            found.push(self.evidence_at(hazard, first.actor, first.span));
        }
        found
    }

    fn evidence_at(&self, hazard: Hazard, actor: Actor, span: Span) -> Evidence {
        let array = (self.location(span).origin == Origin::StaticShared).then_some(span.region as usize);
        Evidence { hazard, line: self.kernel.note(actor.step as usize).line, array }
    }

    fn thread(&self, actor: Actor, block: [u32; 3]) -> ThreadIndex {
        let [x, y, z, ..] = self.position(actor.rank, block);
        ThreadIndex { thread: Dim3::new(x, y, z), block: Dim3::new(block[0], block[1], block[2]) }
    }

    fn location(&self, Span { region, offset, size }: Span) -> Location {
        match self.regions[region as usize] {
            Region::Checked(memory) if matches!(memory.origin, Origin::Buffer(_)) => {
                Location { origin: memory.origin, offset, size: memory.element_size }
            }
            Region::Checked(memory) => Location { origin: memory.origin, offset, size },
            _ => Location { origin: Origin::StaticShared, offset, size },
        }
    }
}
