//! Decides what each access is compared with, and where in the code.
//!
//! Every access ends in one of four ways, in [`Planner::plan_access`]:
//!
//! - It is proved to be inside a variable, from a constant offset.
//! - It gets a [`Check`] against some regions. Provenance chooses those. It may guess wrong, but the check then fails,
//!   so a wrong guess can refuse a good access and never pass a bad one.
//! - It is removed, since no thread reaches it or nothing uses its result.
//! - It is listed as a gap, or its rule is allowed, which never happens in [`Mode::Safe`].

pub(crate) mod arms;
pub(crate) mod body;
pub(crate) mod counted;
pub(crate) mod placement;
pub(crate) mod products;
pub(crate) mod ranges;
mod waits;

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use launch_analysis::provenance::{AccessId, Known, Provenance, Source};
use launch_analysis::small_atomics::SmallAtomics;
use launch_analysis::used_bits::UsedBits;
use launch_analysis::values::Graph;
use launch_core::__private::Line;
use launch_core::Rule;
use launch_ptx::Code;
use launch_ptx::ir::{
    self, Access, Address, Arithmetic, Direction, Extent, Instruction, Op, Operand, Space, Special, Sync,
};

use self::body::Body;
use self::products::Products;
use crate::error::{Gap, NotGuardable};
use crate::kernel::Kernel;
use crate::options::{Mode, Options};
use crate::record::{Site, Sites};
use crate::region::{Region, RegionId, Regions, Start, address_bits, guarded_space, reads_special};
use crate::support::{self, Replacement, Supported};

/// The comparisons that a kernel may have for each of its instructions, besides [`SPARE_COMPARISONS`]. This keeps the
/// rewriting linear where many accesses may each be meant for many regions.
const COMPARISONS_PER_INSTRUCTION: usize = 16;
const SPARE_COMPARISONS: usize = 1 << 16;

/// A position in [`Plan::checks`], which is also the check's site in a record.
pub(crate) type CheckId = usize;

pub(crate) struct Plan<'a> {
    pub(crate) kernel: &'a Kernel<'a>,
    pub(crate) options: &'a Options<'a>,
    pub(crate) supported: Supported,
    pub(crate) regions: Regions,
    /// For each function.
    pub(crate) bodies: Vec<Body<'a>>,
    /// In the order of their instructions.
    pub(crate) checks: Vec<Check>,
    /// By the position of the instruction.
    pub(crate) removed: HashMap<usize, Removal>,
    pub(crate) products: Products,
    /// The instructions before which a thread looks whether another has made a bad access.
    pub(crate) polls: HashSet<usize>,
    pub(crate) always_traps: bool,
    pub(crate) gaps: Vec<Gap>,
}

/// An access that is compared with regions. It is good if it lies in one of them, may write there if it writes, and is aligned.
pub(crate) struct Check {
    pub(crate) instruction: usize,
    /// With the state space that the guarded kernel makes it in.
    pub(crate) access: Access,
    pub(crate) regions: Vec<RegionId>,
    /// For an access of a fixed size, the bytes from the first in use to the last.
    pub(crate) used: Option<std::ops::Range<u32>>,
    /// Whether it is a word that may lie partly outside, as part of a small atomic.
    pub(crate) may_touch_word: bool,
    /// Whether its address came from no buffer and no variable.
    is_open: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Removal {
    /// A constant rules out every path to it. It becomes a trap, so that nothing rests on that.
    Unreached,
    /// It is a load whose results are not used. They become 0.
    Unused,
}

struct Planner<'a> {
    plan: Plan<'a>,
    provenance: Provenance,
    /// `None` for `-G` code, in which every byte of a load counts.
    used: Option<UsedBits>,
    small_atomics: SmallAtomics,
    /// For each function, the regions on its own stack or a caller's that a pointer can lead to.
    stacks: Vec<BTreeSet<RegionId>>,
    /// Whether the kernel makes a generic address of a parameter.
    has_generic_parameters: bool,
    has_reserved_shared: bool,
    comparisons_left: usize,
}

impl<'a> Plan<'a> {
    pub(crate) fn of(
        kernel: &'a Kernel<'a>,
        options: &'a Options<'a>,
        products: Products,
    ) -> Result<Self, NotGuardable> {
        let (code, supported) = (&kernel.code, support::check(kernel, options.mode)?);
        let (regions, graph) = (Regions::of(kernel, options)?, Graph::of(code).ok_or(NotGuardable::TooLarge)?);
        if graph.has_gaps {
            return Err(NotGuardable::Call);
        }
        let bodies: Vec<_> =
            (0..code.functions.len()).map(|function| Body::of(kernel, options, &regions, function)).collect();
        let always_traps = code.instructions.iter().any(may_strand_others);
        let is_cvta_param =
            |own: &Instruction| matches!(own.op, Op::Compute(Arithmetic::Cvta { space: Space::Param, .. }, _));
        let mut planner = Planner {
            provenance: Provenance::of(
                code,
                &graph,
                &Vec::from_iter(options.buffers.iter().map(|buffer| buffer.field)),
            ),
            used: (!kernel.is_debug()).then(|| UsedBits::of(code)),
            small_atomics: SmallAtomics::of(code),
            stacks: reachable_stacks(code, &regions, &supported.graph.callees_first)?,
            has_generic_parameters: code.instructions.iter().any(is_cvta_param),
            has_reserved_shared: reads_special(code, Special::ReservedShared),
            comparisons_left: COMPARISONS_PER_INSTRUCTION * code.instructions.len() + SPARE_COMPARISONS,
            plan: Self {
                polls: if always_traps { HashSet::default() } else { waits::polls(code, &bodies) },
                kernel,
                options,
                supported,
                regions,
                bodies,
                checks: Vec::new(),
                removed: HashMap::default(),
                products,
                always_traps,
                gaps: Vec::new(),
            },
        };
        for (function, own) in code.functions.iter().enumerate() {
            own.instructions.clone().try_for_each(|at| planner.plan_instruction(function, at))?;
        }
        Ok(planner.plan)
    }

    /// The checks of the instruction at this position.
    pub(crate) fn checks_of(&self, instruction: usize) -> std::ops::Range<CheckId> {
        let first = self.checks.partition_point(|check| check.instruction < instruction);
        first..first + self.checks[first..].iter().take_while(|check| check.instruction == instruction).count()
    }

    /// The regions in which the access of `check` is good.
    pub(crate) fn allowed(&self, check: &Check) -> Vec<RegionId> {
        let may_use = |&region: &RegionId| self.regions.all[region].is_writable || !check.access.direction.writes();
        check.regions.iter().copied().filter(may_use).collect()
    }

    pub(crate) fn sites(&self) -> Sites {
        let (code, lines) = (&self.kernel.code, lines_of_calls(&self.kernel.code, &self.supported.graph.callees_first));
        let site = |check: &Check| {
            let own = code.instructions[check.instruction].line;
            let function = code.functions.partition_point(|function| function.instructions.end <= check.instruction);
            let line = own.filter(|line| !line.is_in_toolkit).or(lines[function]).or(own);
            Site {
                is_write: check.access.direction.writes(),
                alignment: check.access.alignment,
                unused: check.used.as_ref().map_or(0, |used| used.start),
                address_bits: address_bits(check.access.space),
                is_open: check.is_open,
                may_touch_word: check.may_touch_word,
                line: line.map(|line| Line::new(&code.files[line.file], line.number)),
            }
        };
        Sites { sites: self.checks.iter().map(site).collect(), regions: self.regions.all.clone() }
    }
}

impl Planner<'_> {
    fn plan_instruction(&mut self, function: usize, at: usize) -> Result<(), NotGuardable> {
        let instruction = &self.plan.kernel.code.instructions[at];
        if let Some(&Replacement::Readable(count @ 1..)) = self.plan.supported.calls.replacements.get(&at) {
            let address = Address { base: instruction.operands[0], offset: 0, ..instruction.accesses[0].address };
            let extent = Extent::Bytes { count, skipped: 0 };
            let access = Access {
                address,
                space: Space::Generic,
                direction: Direction::Read,
                extent,
                alignment: 4,
                is_ordered: true,
            };
            self.plan_access(function, at, access, Known::Open)?;
        }
        // A copy reads before it writes.
        for (position, &access) in instruction.accesses.iter().enumerate().rev() {
            let known = self.provenance.of_access(AccessId { instruction: at, access: position });
            self.plan_access(function, at, access, known)?;
        }
        Ok(())
    }

    fn plan_access(&mut self, function: usize, at: usize, original: Access, known: Known) -> Result<(), NotGuardable> {
        let (kernel, is_safe) = (self.plan.kernel, self.plan.options.mode == Mode::Safe);
        let (instruction, access) =
            (&kernel.code.instructions[at], Access { space: guarded_space(original.space), ..original });
        if access.direction == Direction::Hint {
            return Ok(());
        } else if support::is_opaque(&access) {
            self.add_gap(Gap::Instruction(kernel.mnemonic(instruction).to_owned()));
            return Ok(());
        }

        let reach = if access.space == Space::Generic && is_for_shared(kernel, instruction) {
            Space::Shared
        } else {
            access.space
        };
        let fixed = self.plan.bodies[function].fixed_address(&self.plan.regions, access.address, access.space);
        let fixed = fixed.filter(|fixed| reach == access.space || self.plan.regions.all[fixed.region].is_in(reach));
        if fixed.is_some_and(|fixed| self.is_proved(&access, fixed.region, fixed.offset)) {
            return Ok(());
        } else if access.space == Space::Param && access.address.base.variable().is_some() {
            return Err(NotGuardable::Operand(kernel.mnemonic(instruction).to_owned()));
        }

        let used = self.used_bytes(instruction, &access);
        let (regions, is_open) = match (fixed, known) {
            _ if used == Some(0..0) => return self.remove(at, Removal::Unused),
            (_, Known::Unreached) => return self.remove(at, Removal::Unreached),
            (Some(fixed), _) => (vec![fixed.region], false),
            (_, Known::Sources(sources)) if let own @ [_, ..] = &self.regions_of(function, &sources, reach)[..] => {
                (own.to_vec(), false)
            }
            // In these spaces there is nowhere else that a good address could lead.
            _ if matches!(original.space, Space::Local | Space::Param)
                || (original.space == Space::Shared && !self.has_reserved_shared) =>
            {
                let regions = self.all_regions(function, access.space);
                let is_open = regions.is_empty();
                (regions, is_open)
            }
            _ if is_safe => (self.all_regions(function, reach), true),
            _ => {
                self.add_gap(Gap::Address);
                return Ok(());
            }
        };
        let is_allowed = |rule: Rule| !is_safe && self.plan.options.allowed.contains(&rule);
        if regions.iter().any(|&region| is_allowed(self.plan.regions.all[region].origin.overrun())) {
            return Ok(());
        }
        let may_misalign = is_allowed(Rule::Misaligned);
        self.refuse_write_to_copy(&access, &regions, is_open)?;
        self.comparisons_left = self.comparisons_left.checked_sub(regions.len()).ok_or(NotGuardable::TooLarge)?;
        let may_touch_word = self.small_atomics.may_touch_word(instruction)
            && used == Some(0..access.alignment)
            && regions.iter().any(|&region| self.plan.regions.all[region].is_ragged(access.alignment))
            && (!is_safe || word_operation(kernel, instruction).is_some());
        let access = Access { alignment: if may_misalign && !may_touch_word { 1 } else { access.alignment }, ..access };
        self.plan.checks.push(Check { instruction: at, access, regions, used, may_touch_word, is_open });
        Ok(())
    }

    /// Whether `access` is certainly good at this `offset` of `region`.
    fn is_proved(&self, access: &Access, region: RegionId, offset: i64) -> bool {
        let own = &self.plan.regions.all[region];
        let (Extent::Bytes { count, .. }, Some(mut bytes), Ok(offset)) =
            (access.extent, own.bytes, u64::try_from(offset))
        else {
            return false;
        };
        let alignment = match own.start {
            Start::Declared(variable) => self.plan.kernel.code.variables[variable].alignment.max(own.element_size),
            Start::Placed(address) => 1 << address.trailing_zeros().min(8),
            _ => return false,
        };
        // A parameter that is accessed by its name is copied by the assembler, which aligns it and pads it to a word.
        let is_by_name = access.space == Space::Param && access.address.base.variable().is_some();
        if is_by_name && !access.direction.writes() {
            bytes = bytes.next_multiple_of(alignment.max(4).into());
        }
        let is_aligned =
            is_by_name || (alignment >= access.alignment && offset.is_multiple_of(access.alignment.into()));
        offset + u64::from(count) <= bytes && is_aligned && (own.is_writable || !access.direction.writes())
    }

    fn used_bytes(&self, instruction: &Instruction, access: &Access) -> Option<std::ops::Range<u32>> {
        let Extent::Bytes { count, skipped } = access.extent else { return None };
        let is_narrowed = matches!(instruction.op, Op::Load { transfer, .. } if transfer.ty.bits <= 64);
        let used =
            self.used.as_ref().filter(|_| is_narrowed).map_or(u32::MAX, |used| used.bytes_of(instruction)) & !skipped;
        Some(match used {
            _ if count > u32::BITS => 0..count,
            0 => 0..0,
            _ => used.trailing_zeros()..(u32::BITS - used.leading_zeros()).min(count),
        })
    }

    fn regions_of(&self, function: usize, sources: &[Source], space: Space) -> Vec<RegionId> {
        let mut regions = BTreeSet::new();
        for source in sources {
            match *source {
                Source::Pointer(buffer) => _ = regions.insert(buffer),
                Source::Variable(variable) => _ = regions.insert(self.plan.regions.of_variable[variable]),
                Source::Stack => regions.extend(&self.stacks[function]),
            }
        }
        regions.into_iter().filter(|&region| self.can_reach(function, region, space)).collect()
    }

    fn all_regions(&self, function: usize, space: Space) -> Vec<RegionId> {
        (0..self.plan.regions.all.len()).filter(|&region| self.can_reach(function, region, space)).collect()
    }

    fn can_reach(&self, function: usize, region: RegionId, space: Space) -> bool {
        let own = &self.plan.regions.all[region];
        own.is_in(space)
            && (own.owner.is_none() || self.stacks[function].contains(&region))
            && (own.space != Space::Param || space == Space::Param || self.has_generic_parameters)
    }

    /// A variable that the driver does not place is copied, which is right only while the kernel leaves it as it is.
    fn refuse_write_to_copy(&self, access: &Access, regions: &[RegionId], is_open: bool) -> Result<(), NotGuardable> {
        for &region in regions.iter().filter(|_| access.direction.writes() && !is_open) {
            if let Region { start: Start::Declared(at), space: Space::Global, is_writable: false, .. } =
                self.plan.regions.all[region]
                && let variable = &self.plan.kernel.code.variables[at]
                && variable.space == Space::Global
            {
                return Err(NotGuardable::Variable(variable.name.clone()));
            }
        }
        Ok(())
    }

    fn remove(&mut self, at: usize, removal: Removal) -> Result<(), NotGuardable> {
        self.plan.removed.insert(at, removal);
        Ok(())
    }

    fn add_gap(&mut self, gap: Gap) {
        if !self.plan.gaps.contains(&gap) {
            self.plan.gaps.push(gap);
        }
    }
}

/// What a load or an atomic does to a word, as the modifier that names it, if the guard can do the same to a part of a word.
pub(crate) fn word_operation(kernel: &Kernel<'_>, instruction: &Instruction) -> Option<&'static str> {
    let Op::Atomic(transfer) = instruction.op else { return Some("ld") };
    let is_integer = !matches!(transfer.ty.class, ir::Class::Float | ir::Class::Narrow);
    ["cas", "exch", "and", "or", "xor", "add", "min", "max"]
        .into_iter()
        .find(|name| is_integer && kernel.has_word(instruction, name))
}

/// Whether `instruction` works on shared memory alone. The GPU takes any generic address for one that leads there.
fn is_for_shared(kernel: &Kernel<'_>, instruction: &Instruction) -> bool {
    instruction.sync == Sync::Mbarrier
        || ["ldmatrix", "stmatrix", "st.bulk"].iter().any(|name| kernel.mnemonic(instruction).starts_with(name))
}

/// Whether a thread that leaves before `instruction` can make others wait for ever, or leave work pending on its block.
fn may_strand_others(instruction: &Instruction) -> bool {
    matches!(instruction.sync, Sync::CountedBarrier | Sync::Cluster | Sync::Background)
        || instruction.accesses.iter().any(|access| access.space == Space::Cluster)
}

/// For each function, the variables of it and of its callers whose address an instruction takes or indexes.
fn reachable_stacks(
    code: &Code,
    regions: &Regions,
    callees_first: &[usize],
) -> Result<Vec<BTreeSet<RegionId>>, NotGuardable> {
    let mut stacks = vec![BTreeSet::new(); code.functions.len()];
    let mut work_left = COMPARISONS_PER_INSTRUCTION * 4 * code.instructions.len() + SPARE_COMPARISONS;
    for &function in callees_first.iter().rev() {
        let (instructions, mut callees) =
            (&code.instructions[code.functions[function].instructions.clone()], BTreeSet::new());
        for instruction in instructions {
            match instruction.op {
                Op::Call(callee, _) => _ = callees.insert(callee),
                Op::SystemCall(..) => {}
                _ => {
                    let taken = instruction.operands.iter().filter_map(|operand: &Operand| operand.variable());
                    let taken = taken.map(|variable| regions.of_variable[variable]);
                    stacks[function].extend(taken.filter(|&region| regions.all[region].owner.is_some()));
                }
            }
        }
        let own = stacks[function].clone();
        work_left = work_left.checked_sub(own.len() * callees.len()).ok_or(NotGuardable::TooLarge)?;
        callees.into_iter().for_each(|callee| stacks[callee].extend(&own));
    }
    Ok(stacks)
}

/// For each function, the line of the user's that calls it, if there is just one. It tells more than a line in the toolkit.
fn lines_of_calls(code: &Code, callees_first: &[usize]) -> Vec<Option<ir::Line>> {
    let mut lines: Vec<Option<Option<ir::Line>>> = vec![None; code.functions.len()];
    for &function in callees_first.iter().rev() {
        for instruction in &code.instructions[code.functions[function].instructions.clone()] {
            if let Op::Call(callee, _) = instruction.op {
                let line = instruction.line.filter(|line| !line.is_in_toolkit).or(lines[function].flatten());
                lines[callee] = Some(line.filter(|_| lines[callee].is_none_or(|known| known == line)));
            }
        }
    }
    lines.into_iter().map(Option::flatten).collect()
}
