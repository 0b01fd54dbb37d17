//! Decides where in a basic block each check is made.
//!
//! A branch between two loads makes the GPU wait for the first before it starts the second. So checks are gathered into
//! few groups, each with one branch. A check joins the last group if its address can already be computed there.
//! A load whose address comes from an earlier load cannot, so it gets a predicate, and its branch waits for the next group.

use std::ops::Range;

use foldhash::HashSet;
use launch_ptx::ir::{Access, Extent, Instruction, Op, Space, Sync};

use super::body::{Body, Reading};
use super::ranges::Identity;
use super::{Check, CheckId, Plan};
use crate::region::RegionId;

/// The addresses of one group are all computed at its start. More than this would take too many registers.
const MOST_BASES: usize = 16;

/// The same holds for the predicates of its accesses, and a thread has only seven registers for those.
/// Only the first of each address counts, since a test that has several more ignores them.
const MOST_PREDICATES: usize = 5;

/// Checks that share one branch.
pub(crate) struct Group {
    /// The position that it stands before. That may be the end of the block.
    pub(crate) at: usize,
    /// The checks of accesses from here on.
    pub(crate) ahead: Vec<CheckId>,
    /// The checks of earlier loads, which were made under a predicate.
    pub(crate) behind: Vec<CheckId>,
}

impl Plan<'_> {
    /// The groups of `block`, in order. Each check of the block is in exactly one, unless it is `covered`, or the same
    /// test has already passed for an earlier access.
    pub(crate) fn groups(&self, body: &Body<'_>, block: Range<usize>, covered: &[CheckId]) -> Vec<Group> {
        let (mut groups, mut behind, mut is_open) = (Vec::<Group>::new(), Vec::new(), false);
        let (mut bases, mut predicates, mut passed) = (HashSet::default(), HashSet::default(), HashSet::default());
        for at in block.clone() {
            let instruction = body.instruction(at);
            let is_due = |id: &CheckId| {
                covered.binary_search(id).is_err() && self.test_of(body, *id).is_none_or(|test| !passed.contains(&test))
            };
            let own: Vec<_> = self.checks_of(at).filter(is_due).collect();
            let ready = own
                .iter()
                .flat_map(|&check| self.checks[check].readings(body))
                .map(|reading| body.ready(reading))
                .max();
            let own_bases = own.iter().map(|&check| body.identity(self.checks[check].base()));
            let own_predicate =
                instruction.predicate.filter(|_| ready.is_some()).map(|operand| body.identity(Reading { operand, at }));
            let known_bases = bases.len();
            bases.extend(own_bases.clone());
            predicates.extend(own_predicate.filter(|_| bases.len() > known_bases));

            let has_room = is_open && bases.len() <= MOST_BASES && predicates.len() <= MOST_PREDICATES;
            let (mut starts_group, mut ahead) = (!is_silent(instruction) && !behind.is_empty(), Vec::new());
            match (ready, groups.last_mut().filter(|_| has_room)) {
                (None, _) => {}
                (Some(ready), Some(last)) if ready <= last.at => last.ahead.extend(&own),
                (_, Some(_)) if is_silent(instruction) && instruction.predicate.is_none() => behind.extend(&own),
                _ => (starts_group, ahead) = (true, own.clone()),
            }
            if instruction.predicate.is_none() && behind.last() != own.last() {
                passed.extend(own.iter().filter_map(|&check| self.test_of(body, check)));
            }
            if starts_group {
                groups.push(Group { at, ahead, behind: std::mem::take(&mut behind) });
                (bases, predicates) = (own_bases.collect(), own_predicate.into_iter().collect());
            }
            // A check is not moved above anything that may wait for another thread, or may not come back.
            let goes_on = matches!(instruction.sync, Sync::None | Sync::Warp)
                && !matches!(instruction.op, Op::Call(..) | Op::SystemCall(..));
            is_open = (is_open || starts_group) && goes_on;
        }
        if !behind.is_empty() {
            groups.push(Group { at: block.end, ahead: Vec::new(), behind });
        }
        groups
    }

    /// What the check of an access of fixed size tests.
    fn test_of(&self, body: &Body<'_>, id: CheckId) -> Option<Test> {
        let check = &self.checks[id];
        let (base, Access { address, space, alignment, .. }) = (body.identity(check.base()), check.access);
        let (used, regions, may_touch_word) = (check.used.clone()?, self.allowed(check), check.may_touch_word);
        Some(Test { base, offset: address.offset, space, alignment, used, regions, may_touch_word })
    }
}

/// Two checks in one block that agree in this have the same outcome.
#[derive(PartialEq, Eq, Hash)]
struct Test {
    base: Identity,
    offset: i64,
    space: Space,
    alignment: u32,
    used: Range<u32>,
    regions: Vec<RegionId>,
    may_touch_word: bool,
}

impl Check {
    /// All that the check reads.
    fn readings(&self, body: &Body<'_>) -> impl Iterator<Item = Reading> {
        let size = match self.access.extent {
            Extent::Counted(size) | Extent::Prefix { taken: size, .. } | Extent::Tile(_, size) => Some(size),
            _ => None,
        };
        let operands = [Some(self.access.address.base), body.instruction(self.instruction).predicate, size];
        operands.into_iter().flatten().map(|operand| Reading { operand, at: self.instruction })
    }
}

/// Whether `instruction` changes only registers, so that it does no harm after a bad load that was not made.
pub(super) fn is_silent(instruction: &Instruction) -> bool {
    instruction.sync == Sync::None
        && match instruction.op {
            Op::Compute(..) | Op::Repack(_) | Op::Compare(..) => true,
            Op::Load { .. } => !instruction.accesses[0].is_ordered,
            Op::Unmodelled => instruction.accesses.is_empty() && !instruction.results.is_empty(),
            _ => false,
        }
}
