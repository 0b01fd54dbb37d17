//! Decides where in a basic block each check is made.
//!
//! A branch between two loads makes the GPU wait for the first before it starts the second. So checks are gathered into
//! few groups, each with one branch. A check joins the last group if its address can already be computed there.
//! A load whose address comes from an earlier load cannot, so it gets a predicate, and its branch waits for the next group.

use std::ops::Range;

use foldhash::HashSet;
use launch_ptx::ir::{Extent, Instruction, Op, Operand, Sync};

use super::body::{Body, Reading};
use super::{Check, CheckId, Plan};

/// The addresses of one group are all computed at its start. More than this would take too many registers.
const MOST_BASES: usize = 16;

/// Checks that share one branch.
pub(crate) struct Group {
    /// The position that it stands before. That may be the end of the block.
    pub(crate) at: usize,
    /// The checks of accesses from here on.
    pub(crate) ahead: Vec<CheckId>,
    /// The checks of earlier loads, which were made under a predicate.
    pub(crate) behind: Vec<CheckId>,
    /// The products that are computed again after the branch, so that the assembler can still fuse them with a sum.
    pub(crate) products: Vec<usize>,
}

impl Plan<'_> {
    /// The groups of `block`, in order. Each check of the block that is not `covered` is in exactly one.
    pub(crate) fn groups(&self, body: &Body<'_>, block: Range<usize>, covered: &[CheckId]) -> Vec<Group> {
        let (mut groups, mut behind, mut bases) = (Vec::<Group>::new(), Vec::new(), HashSet::default());
        let mut is_open = false;
        for at in block.clone() {
            let instruction = body.instruction(at);
            let own: Vec<_> = self.checks_of(at).filter(|check| covered.binary_search(check).is_err()).collect();
            let ready = own
                .iter()
                .flat_map(|&check| self.checks[check].readings(body))
                .map(|reading| body.ready(reading))
                .max();
            bases.extend(own.iter().map(|&check| body.identity(self.checks[check].base())));
            let mut starts_group = !is_silent(instruction) && !behind.is_empty();
            let mut ahead = Vec::new();
            match (ready, groups.last_mut().filter(|_| is_open && bases.len() <= MOST_BASES)) {
                (None, _) => {}
                (Some(ready), Some(last)) if ready <= last.at => last.ahead.extend(own),
                (_, Some(_)) if is_silent(instruction) && instruction.predicate.is_none() => behind.extend(own),
                _ => (starts_group, ahead) = (true, own),
            }
            if starts_group {
                groups.push(Group { at, ahead, behind: std::mem::take(&mut behind), products: Vec::new() });
                bases.clear();
            }
            // A check is not moved above anything that may wait for another thread, or may not come back.
            let goes_on = matches!(instruction.sync, Sync::None | Sync::Warp)
                && !matches!(instruction.op, Op::Call(..) | Op::SystemCall(..));
            is_open = (is_open || starts_group) && goes_on;
        }
        if !behind.is_empty() {
            groups.push(Group { at: block.end, ahead: Vec::new(), behind, products: Vec::new() });
        }
        keep_products_with_sums(body, block, &mut groups);
        groups
    }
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
fn is_silent(instruction: &Instruction) -> bool {
    instruction.sync == Sync::None
        && match instruction.op {
            Op::Compute(..) | Op::Repack(_) | Op::Compare(..) => true,
            Op::Load { .. } => !instruction.accesses[0].is_ordered,
            Op::Unmodelled => instruction.accesses.is_empty() && !instruction.results.is_empty(),
            _ => false,
        }
}

/// The assembler fuses a `mul` and an `add` that name no rounding, but not across a branch, and that changes the last bit.
fn keep_products_with_sums(body: &Body<'_>, block: Range<usize>, groups: &mut [Group]) {
    let may_fuse = |instruction: &Instruction, names: &[&str]| {
        let mut words = body.kernel.mnemonic(instruction).split('.');
        words.next().is_some_and(|name| names.contains(&name))
            && words.clone().any(|word| word.starts_with('f') && word != "ftz" || word.starts_with("bf"))
            && !words.any(|word| word.starts_with('r'))
    };
    for at in block.filter(|&at| may_fuse(body.instruction(at), &["add", "sub"])) {
        let Some(group) =
            groups[..].partition_point(|group| group.at <= at).checked_sub(1).map(|last| &mut groups[last])
        else {
            continue;
        };
        for &operand in &body.instruction(at).operands {
            let Some(writer) = body.local_writer(Reading { operand, at }).filter(|&writer| writer < group.at) else {
                continue;
            };
            let product = body.instruction(writer);
            let is_unchanged = |factor: &Operand| {
                factor.register().is_none_or(|own| body.assignments.last_within(own, writer..group.at).is_none())
            };
            if may_fuse(product, &["mul"])
                && product.predicate.is_none()
                && product.operands.iter().all(is_unchanged)
                && !group.products.contains(&writer)
            {
                group.products.push(writer);
            }
        }
    }
}
