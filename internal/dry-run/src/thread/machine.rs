//! The state of a thread that is being followed, and of the launch around it.

use launch_core::__private::{Allowed, BadAccess, Memory, Origin};
use launch_core::{Dim3, Rule};
use launch_ptx::ir::{Line, Special, Storage};

use super::stack::Stack;
use super::warp::Warp;
use crate::launch::{Launch, Passed};
use crate::program::Program;
use crate::program::step::{Action, Initial, Slot};
use crate::report::Gap;
use crate::value::Evaluator;
use crate::value::induction::IterationBound;
use crate::value::known::Value;
use crate::value::pointer::{Base, Window};

/// A thread of the launch: its `threadIdx`, then its `blockIdx`.
pub(crate) type Position = [u32; 6];

/// Memory that a pointer can point into. Regions are numbered: the kernel's variables, then one for each argument.
#[derive(Clone, Copy)]
pub(crate) enum Region {
    /// A buffer, a null pointer or a shared array, whose accesses are checked.
    Checked(Memory),
    /// The parameter for the argument at this position.
    Parameter(usize),
    /// A local variable or a call's parameter, of the function with this number.
    Stack(usize),
    Unchecked,
}

/// An access with a known address, whether or not it is certain to be made.
#[derive(Clone, Copy)]
pub(crate) struct Touch {
    pub(crate) step: usize,
    pub(crate) region: usize,
    pub(crate) start: i64,
    pub(crate) end: i64,
    /// How many unknown branches decide whether it is made.
    pub(crate) forks: u32,
}

/// A bad access that a thread certainly makes.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub(crate) access: BadAccess,
    pub(crate) region: usize,
    pub(crate) line: Option<Line>,
}

/// What the thread knows of one loop: its iterations since the last skip, and its values one iteration ago.
#[derive(Clone, Default)]
pub(super) struct LoopState {
    pub(super) count: u32,
    /// The value of `count` at which to try the next skip.
    pub(super) skip_at: u32,
    pub(super) carried: Vec<Value>,
    pub(super) stack: Stack,
}

pub(crate) struct Machine<'a> {
    pub(super) program: &'a Program,
    pub(super) launch: &'a Launch<'a>,
    pub(super) regions: Vec<Region>,
    pub(super) evaluator: Evaluator,
    /// What the slots hold when a thread starts. The special registers in `varying` are then set for each thread.
    initial: Vec<Value>,
    varying: Vec<(Slot, Special)>,
    pub(super) values: Vec<Value>,
    pub(super) stack: Stack,
    pub(super) loops: Vec<LoopState>,
    pub(super) warp: Warp<'a>,
    pub(super) position: Position,
    /// The source line of the call that the thread is in.
    pub(super) call_line: Option<Line>,
    /// The instructions that the thread may still take.
    pub(super) fuel: i64,
    /// Whether one symbolic iteration is being followed, which stands for many.
    pub(super) is_summarizing: bool,
    /// While summarizing, inner loops are followed until the fuel falls to this, and skipped from then on.
    pub(super) inner_floor: i64,
    /// Whether lossy skips are forbidden. A skip is lossy if it makes a known value unknown.
    pub(crate) skips_only_exactly: bool,
    /// Whether a lossy skip may come at a loop's third iteration, rather than after some dozens.
    pub(crate) skips_early: bool,
    /// Whether any thread has made a lossy skip.
    pub(crate) has_lossy_skip: bool,
    /// For each branch, then for each loop, whether its code region is counted in `region_steps`.
    pub(super) is_charged: Vec<bool>,
    pub(super) region_steps: usize,
    /// The depth of the unknown branches of which both arms are being followed.
    pub(super) forks: u32,
    /// The accesses of the latest thread.
    pub(crate) touches: Vec<Touch>,
    /// The rules that are left out.
    pub(crate) allowed: Allowed,
    /// If this is `Some`, it lists each access and call that the latest thread may have made, and `touches` lacks.
    pub(crate) unseen: Option<Vec<usize>>,
    /// The worst certain fault of the latest thread.
    pub(crate) found: Option<Found>,
    /// What could not be followed, in any thread so far.
    pub(crate) gaps: Vec<Gap>,
}

/// Whether `access` makes a better witness than `other`: it reaches farther outside the same memory, or it is
/// outside and `other` is only misaligned.
pub(crate) fn reaches_past(access: &BadAccess, other: &BadAccess) -> bool {
    let reach = |&BadAccess { rule, offset, size, .. }: &BadAccess| {
        let is_past_end = offset >= 0;
        let distance = (i128::from(offset) + i128::from(size) * i128::from(is_past_end)).abs();
        (rule != Rule::Misaligned).then_some((is_past_end, distance))
    };
    let is_comparable = access.memory == other.memory && !matches!(access.memory.origin, Origin::Null(_));
    is_comparable && !other.has_wrapped && reach(access) > reach(other)
}

impl Found {
    /// Replaces `best` with this fault, if this one makes a better witness.
    pub(crate) fn offer(self, best: &mut Option<Self>) {
        if best.as_ref().is_none_or(|best| reaches_past(&self.access, &best.access)) {
            *best = Some(self);
        }
    }
}

pub(crate) fn axes(size: Dim3) -> [u32; 3] {
    [size.x, size.y, size.z]
}

impl<'a> Machine<'a> {
    pub(crate) fn new(program: &'a Program, launch: &'a Launch<'a>) -> Self {
        let (regions, bases) = regions(program, launch).unzip();
        let (mut initial, mut varying) = (Vec::with_capacity(program.all.slots.len()), Vec::new());
        for (slot, &start) in program.all.slots.iter().enumerate() {
            initial.push(match start {
                Initial::Number(bits) => Value::number(bits),
                Initial::Variable(variable) => Value::start_of(variable as u32),
                _ => Value::UNKNOWN,
            });
            if let Initial::Special(special) = start {
                varying.push((slot as Slot, special));
            }
        }
        let mut machine = Self {
            program,
            launch,
            regions,
            evaluator: Evaluator { bases, bound: IterationBound::UNBOUNDED, path: 0 },
            values: initial.clone(),
            initial,
            varying,
            allowed: Allowed::NONE,
            stack: Stack::default(),
            loops: vec![LoopState::default(); program.loop_count()],
            warp: Warp::default(),
            position: [0; 6],
            call_line: None,
            fuel: 0,
            is_summarizing: false,
            inner_floor: i64::MAX,
            skips_only_exactly: false,
            skips_early: false,
            has_lossy_skip: false,
            is_charged: vec![false; program.flow.exit + program.loop_count()],
            region_steps: 0,
            forks: 0,
            touches: Vec::new(),
            unseen: None,
            found: None,
            gaps: Vec::new(),
        };
        machine.start([0; 6], 0);
        program.prelude.iter().for_each(|action| machine.assign(action, true));
        machine.initial.copy_from_slice(&machine.values);
        machine
    }

    pub(crate) fn region_count(&self) -> usize {
        self.regions.len()
    }

    /// The size of a region that the rules apply to.
    pub(crate) fn region_bytes(&self, region: usize) -> i64 {
        match self.regions[region] {
            Region::Checked(memory) => memory.bytes.try_into().unwrap_or(i64::MAX),
            _ => 0,
        }
    }

    pub(crate) fn is_buffer(&self, region: usize) -> bool {
        matches!(self.regions[region], Region::Checked(Memory { origin: Origin::Buffer(_), .. }))
    }

    /// Whether any step reads this register.
    pub(crate) fn reads(&self, register: Special) -> bool {
        self.varying.iter().any(|&(_, special)| special == register)
    }

    /// Whether the latest thread was cut short.
    pub(crate) fn is_out_of_fuel(&self) -> bool {
        self.fuel <= 0
    }

    /// How many values each coordinate of a thread has, or 1 if the kernel cannot tell them apart.
    pub(crate) fn extents(&self) -> Position {
        let (mut extents, block, grid) = ([1; 6], axes(self.launch.block), axes(self.launch.grid));
        for &(_, special) in &self.varying {
            match special {
                Special::Thread(axis) => extents[axis] = block[axis],
                Special::Block(axis) | Special::Cluster(axis) | Special::BlockInCluster(axis) => {
                    extents[3 + axis] = grid[axis]
                }
                Special::Lane => extents[..3].copy_from_slice(&block),
                Special::RankInCluster => extents[3..].copy_from_slice(&grid),
                _ => {}
            }
        }
        extents
    }

    pub(super) fn start(&mut self, position: Position, fuel: i64) {
        self.values.copy_from_slice(&self.initial);
        for &(slot, special) in &self.varying {
            if let Some(value) = special_value(special, self.launch, &position) {
                self.values[slot as usize] = Value::number(value as u64);
            }
        }
        self.stack.0.clear();
        self.touches.clear();
        self.unseen.iter_mut().for_each(Vec::clear);
        self.warp.start_thread();
        (self.position, self.found, self.evaluator.path) = (position, None, 0);
        self.fuel = fuel;
        self.spend(8 + self.values.len() / 8);
    }

    /// Runs a `Compute` or a `Load`.
    pub(super) fn assign(&mut self, action: &Action, is_certain: bool) {
        let (value, result) = match *action {
            Action::Compute { op, ty, result, operands: [a, b, c, d] } => {
                let values = self.values.as_slice();
                let operands = [&values[a as usize], &values[b as usize], &values[c as usize], &values[d as usize]];
                (self.evaluator.compute(op, ty, operands), result as usize)
            }
            Action::Load { ref place, ty, result } => (self.load(place, ty), result as usize),
            _ => return,
        };
        self.set(result, value, is_certain);
    }

    /// Writes `value` to the slot `result`. Unless the write `is_certain`, the slot may also keep what it had.
    #[inline(always)]
    pub(super) fn set(&mut self, result: usize, value: Value, is_certain: bool) {
        let (value, own) =
            (value.within(self.program.widths.as_slice()[result]), &mut self.values.as_mut_slice()[result]);
        *own = if is_certain { value } else { value.or(own) };
    }

    #[inline(always)]
    pub(super) fn spend(&mut self, instructions: usize) {
        self.fuel -= instructions as i64;
    }

    /// The line to report: `line`, unless it lies in a header of the toolkit and the line of the call is known.
    pub(super) fn user_line(&self, line: Option<Line>) -> Option<Line> {
        line.filter(|line| !line.is_in_toolkit).or(self.call_line).or(line)
    }

    /// Notes a gap that hides where, or whether, the step at `at` makes its access.
    pub(super) fn note_unseen(&mut self, at: usize, gap: &Gap) {
        self.unseen.iter_mut().for_each(|unseen| unseen.push(at));
        self.note_gap(gap);
    }

    pub(crate) fn note_gap(&mut self, gap: &Gap) {
        /// The most gaps that a report lists.
        const MOST_GAPS: usize = 8;
        if !self.is_summarizing && self.gaps.len() < MOST_GAPS && !self.gaps.contains(gap) {
            self.gaps.push(gap.clone());
        }
    }
}

pub(crate) fn regions(program: &Program, launch: &Launch<'_>) -> impl Iterator<Item = (Region, Base)> {
    let of_variables = program.variables.iter().map(|variable| {
        let (alignment, element_size) = (variable.alignment, variable.element_size);
        let shared = |origin, bytes| Region::Checked(Memory { origin, bytes, element_size, alignment, phase: 0 });
        let region = match (variable.storage, variable.bytes) {
            (Storage::Argument(position), _) => Region::Parameter(position),
            (Storage::Stack(function), _) => Region::Stack(function),
            (Storage::Shared, Some(bytes)) => shared(Origin::StaticShared, bytes),
            (Storage::DynamicShared, _) => shared(Origin::DynamicShared, launch.shared.into()),
            _ => Region::Unchecked,
        };
        let window = if matches!(region, Region::Stack(_)) { Window::Stack } else { Window::Small };
        (region, Base { alignment, phase: 0, window })
    });
    let of_arguments = launch.arguments.iter().enumerate().map(|(position, argument)| {
        let index = launch.index_of(position);
        let null = Memory { origin: Origin::Null(index), bytes: 0, element_size: 1, alignment: 256, phase: 0 };
        let (memory, window) = match *argument {
            Passed::Buffer { bytes, element_size, phase } => (
                Memory { origin: Origin::Buffer(index), bytes, element_size, phase: phase.into(), ..null },
                if bytes == 0 { Window::Small } else { Window::Global },
            ),
            _ => (null, Window::Null),
        };
        (Region::Checked(memory), Base { alignment: memory.alignment, phase: memory.phase, window })
    });
    of_variables.chain(of_arguments)
}

/// What the thread at `position` reads from a special register, if the launch decides that.
#[inline(always)]
pub(crate) fn special_value(special: Special, launch: &Launch<'_>, position: &Position) -> Option<u32> {
    let (block, grid) = (axes(launch.block), axes(launch.grid));
    let cluster = match launch.cluster {
        Some(cluster) => [cluster.x.max(1), cluster.y.max(1), cluster.z.max(1)],
        None => [1; 3],
    };
    Some(match special {
        Special::Thread(axis) => position[axis],
        Special::Threads(axis) => block[axis],
        Special::Block(axis) => position[3 + axis],
        Special::Blocks(axis) => grid[axis],
        Special::BlockInCluster(axis) => position[3 + axis] % cluster[axis],
        Special::BlocksInCluster(axis) => cluster[axis],
        Special::Cluster(axis) => position[3 + axis] / cluster[axis],
        Special::Clusters(axis) => grid[axis] / cluster[axis],
        Special::RankInCluster => (0..3).rev().fold(0, |rank: u32, axis| {
            rank.wrapping_mul(cluster[axis]).wrapping_add(position[3 + axis] % cluster[axis])
        }),
        Special::RanksInCluster => cluster.into_iter().fold(1, u32::wrapping_mul),
        Special::Lane => {
            position[2]
                .wrapping_mul(block[1])
                .wrapping_add(position[1])
                .wrapping_mul(block[0])
                .wrapping_add(position[0])
                % 32
        }
        Special::DynamicShared => launch.shared,
        // Kernels only compare this address with null, so any other number will do.
        Special::Workspace if launch.cooperative => 1,
        Special::Workspace
        | Special::LaneMask
        | Special::AllShared
        | Special::Placement
        | Special::ReservedShared
        | Special::Other => {
            return None;
        }
    })
}
