//! The check `threads`: finds work that a launch leaves undone, and threads that get in each other's way.
//!
//! `block` follows whole blocks and compares their threads. `survey` follows single threads, also past the grid or
//! the block. `fix` tries other shapes.
//!
//! As in the dry run, nothing unknown refuses a launch, and the work is bounded by a count of instructions.

mod block;
mod survey;

mod fix;

use launch_core::__private::{Allowed, Hazard, HazardContext, Shape, SourceName, hazard_violation};
use launch_core::{Axis, Checks, Dim3, Rule, Violation};
use launch_ptx::Code;
use launch_ptx::ir::{Direction, Line, Op, Operand, Special, source_name};

use self::block::kernel::Kernel;
use self::survey::Accesses;
use crate::key::{self, ArgumentFilter};
use crate::launch::Launch;
use crate::program::Program;
use crate::report::Gap;
use crate::thread::machine::axes;

/// The instructions for following blocks, and for each survey of single threads.
const BLOCKS_BUDGET: i64 = 2_400_000;
const SURVEY_BUDGET: i64 = 600_000;
/// The instructions for one verdict.
const BUDGET: i64 = BLOCKS_BUDGET + SURVEY_BUDGET;

/// No further shape is tried once the search for a fix has taken this many.
const FIX_BUDGET: i64 = 1_500_000;

/// No GPU runs a larger block.
const MOST_THREADS: u128 = 1024;

/// A kernel, prepared for the check.
pub struct Threads {
    dry_run: Program,
    kernel: Kernel,
    writes: Accesses,
    reads: Accesses,
    has_atomic: bool,
    /// For each axis, whether the kernel can neither tell its blocks apart on it nor share out work with an atomic.
    has_equal_blocks: [bool; 3],
    reads_thread_y: bool,
}

/// Gives the shape that the launch would have with another block and another grid, or `None` if the GPU or the kernel
/// does not allow those. With no grid, it is the one that the launch's own keys give. Shared memory may follow the block.
pub type Reshape<'a> = &'a dyn Fn(Dim3, Option<Dim3>) -> Option<Shape>;

/// The outcome of the check.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// At most one for each rule, with the likeliest cause first. An empty list does not prove a launch right.
    pub findings: Vec<Finding>,
    /// What could not be followed.
    pub gaps: Vec<Gap>,
    /// The blocks that were followed whole.
    pub blocks: u32,
    /// The work that this took, counted in instructions.
    pub instructions: u64,
}

/// A broken rule, before a fix has been looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finding {
    evidence: Evidence,
    /// Only the first of a verdict gets a fix, since that mends the others too.
    is_first: bool,
}

impl Finding {
    /// The rule.
    pub fn rule(&self) -> Rule {
        self.evidence.hazard.rule()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Evidence {
    hazard: Hazard,
    line: Option<Line>,
    /// The variable that is accessed, if it is a static shared array.
    array: Option<usize>,
}

/// The work that is left and done.
#[derive(Default)]
struct Work {
    fuel: i64,
    allowed: Allowed,
    /// Whether any one finding is enough.
    stops_early: bool,
    blocks: u32,
    gaps: Vec<Gap>,
}

impl Work {
    fn of_fix(allowed: Allowed) -> Self {
        Self { fuel: FIX_BUDGET, allowed, ..Self::default() }
    }

    fn applies(&self, rule: Rule) -> bool {
        !self.allowed.lifts(Checks::THREADS, rule)
    }

    fn is_settled_by(&self, evidence: &[Evidence]) -> bool {
        self.stops_early && evidence.iter().any(|found| self.applies(found.hazard.rule()))
    }

    fn note_gap(&mut self, gap: &Gap) {
        if !self.gaps.contains(gap) {
            self.gaps.push(gap.clone());
        }
    }

    /// Runs `part` with at most `budget` of the fuel.
    fn within<T>(&mut self, budget: i64, part: impl FnOnce(&mut Self) -> T) -> T {
        let held_back = (self.fuel - budget).max(0);
        self.fuel -= held_back;
        let outcome = part(self);
        self.fuel += held_back;
        outcome
    }
}

impl Threads {
    /// Prepares `code`, in time near linear in its size.
    pub fn new(code: Code) -> Self {
        let specials = || code.instructions.iter().flat_map(|instruction| &instruction.operands);
        let tells_blocks_apart = |at: usize| {
            use Special::{Block, BlockInCluster, Cluster, Placement, RankInCluster};
            specials().any(|&operand| {
                operand == Operand::Special(Block(at))
                    || matches!(operand, Operand::Special(BlockInCluster(_) | Cluster(_) | RankInCluster | Placement))
            })
        };
        let mut accesses = code.instructions.iter().flat_map(|instruction| &instruction.accesses);
        let has_atomic = accesses.any(|access| access.direction == Direction::Update);
        let may_share_work =
            has_atomic || code.instructions.iter().any(|instruction| matches!(instruction.op, Op::Unknown(_)));
        let dry_run = Program::new(code.clone());
        Self {
            kernel: Kernel::new(&code, key::filters(&dry_run)),
            writes: Accesses::writes(&code),
            reads: Accesses::reads(&code),
            has_atomic,
            has_equal_blocks: [0, 1, 2].map(|at| !may_share_work && !tells_blocks_apart(at)),
            reads_thread_y: specials().any(|&operand| operand == Operand::Special(Special::Thread(1))),
            dry_run,
        }
    }

    /// One for each argument that can change a verdict. They are the dry run's.
    pub fn filters(&self) -> Vec<ArgumentFilter> {
        key::filters(&self.dry_run)
    }

    /// Checks `launch`, without the `allowed` rules.
    pub fn run(&self, launch: &Launch<'_>, allowed: Allowed) -> Verdict {
        let mut work = Work { fuel: BUDGET, allowed, ..Work::default() };
        let each = self.evidence(launch, &mut work).into_iter().enumerate();
        let findings = each.map(|(at, evidence)| Finding { evidence, is_first: at == 0 }).collect();
        let instructions = (BUDGET - work.fuel).unsigned_abs();
        Verdict { findings, gaps: work.gaps, blocks: work.blocks, instructions }
    }

    /// The violation for a `finding` of `launch`, with a fix if trying other shapes finds one.
    pub fn violation(
        &self,
        launch: &Launch<'_>,
        finding: &Finding,
        allowed: Allowed,
        reshape: Reshape<'_>,
    ) -> Violation {
        let (Evidence { hazard, line, array }, work) = (finding.evidence, &mut Work::of_fix(allowed));
        let context = HazardContext {
            shape: Shape { grid: launch.grid, block: launch.block, shared: launch.shared },
            fix: finding.is_first.then(|| fix::Search { threads: self, launch, reshape, work }.fix(&hazard)).flatten(),
            array: array.map(|variable| SourceName::new(source_name(&self.dry_run.variables[variable].name))),
            line: line.map(|line| launch_core::__private::Line::new(&self.dry_run.files[line.file], line.number)),
        };
        hazard_violation(&hazard, &context)
    }

    /// The nearest other block with which `launch` passes the dry run and this check.
    pub fn passing_block(&self, launch: &Launch<'_>, allowed: Allowed, reshape: Reshape<'_>) -> Option<Dim3> {
        fix::Search { threads: self, launch, reshape, work: &mut Work::of_fix(allowed) }.passing_block()
    }

    fn evidence(&self, launch: &Launch<'_>, work: &mut Work) -> Vec<Evidence> {
        let is_legal = launch.grid.volume() > 0 && (1..=MOST_THREADS).contains(&launch.block.volume());
        if !is_legal || self.kernel.program.all.steps.is_empty() {
            return Vec::new();
        }
        let rivals = work.within(SURVEY_BUDGET, |work| self.writes.survey(launch, work).rivals());
        let compared =
            work.within(BLOCKS_BUDGET, |work| block::compare(&self.kernel, launch, &rivals.unwrap_or_default(), work));
        let mut evidence = compared.evidence;
        let (launched, distinct) = (axes(launch.grid), axes(self.without_repeats(launch.grid)));
        let unused = Axis::ALL.into_iter().find(|&axis| launched[axis as usize] > distinct[axis as usize]);
        if let Some(axis) = unused.filter(|_| compared.stores_to_buffer) {
            // Blocks that repeat each other's work may race too, but this is the cause.
            if work.applies(Rule::UnusedAxis) {
                evidence.retain(|found| !self.is_race_of_equal_blocks(&found.hazard));
            }
            let hazard = Hazard::UnusedAxis { axis, reads_another: self.has_equal_blocks.contains(&false) };
            evidence.insert(0, Evidence { hazard, line: None, array: None });
        }
        // A block that is too small has most often shown itself by now.
        if evidence.is_empty() && work.applies(Rule::ShortBlock) {
            evidence.extend(work.within(SURVEY_BUDGET, |work| self.writes.survey(launch, work).short_block()));
        }
        if work.applies(Rule::ShortGrid) && !work.is_settled_by(&evidence) {
            evidence.extend(work.within(SURVEY_BUDGET, |work| self.short_grid(launch, work)));
        }
        evidence.retain(|found| work.applies(found.hazard.rule()));
        evidence
    }

    /// `grid` with one block on each axis along which the blocks are equal.
    fn without_repeats(&self, grid: Dim3) -> Dim3 {
        let [x, y, z] = [0, 1, 2].map(|at| if self.has_equal_blocks[at] { 1 } else { axes(grid)[at] });
        Dim3::new(x, y, z)
    }

    fn is_race_of_equal_blocks(&self, hazard: &Hazard) -> bool {
        let Hazard::WriteRace { writers: [one, other], .. } = hazard else { return false };
        one.block != other.block && self.without_repeats(one.block) == self.without_repeats(other.block)
    }

    fn short_grid(&self, launch: &Launch<'_>, work: &mut Work) -> Option<Evidence> {
        let mut writes = self.writes.survey(launch, work);
        let evidence = match writes.short_grid() {
            // The writes of a sum, a histogram or a scatter do not show what is left undone. Its reads do.
            None if self.has_atomic || writes.hides_end_of_work => self.reads.survey(launch, work).short_grid(),
            of_writes => of_writes,
        }?;
        let Hazard::ShortGrid { thread, is_write, axis, needed, .. } = evidence.hazard else { return None };
        // A chunk may be read from its own place, and written to the start of a buffer.
        if is_write && self.reads.survey(launch, work).starts_any_by_argument(thread, axis, needed) {
            return None;
        }
        // If the further blocks would overrun another buffer, the bounds test is not what ends the work.
        let mut wider = *launch;
        *[&mut wider.grid.x, &mut wider.grid.y, &mut wider.grid.z][axis as usize] = needed;
        self.dry_run.search_quickly(&wider, &[], work.allowed).report.fault.is_none().then_some(evidence)
    }
}
