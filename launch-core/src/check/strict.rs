//! The strict rules: mistakes that the driver accepts, but that the kernel's code shows.

use super::rule::{Finding, Rule};
use crate::gpu::limits::WARP;
use crate::gpu::owner::Owner;
use crate::model::argument::{Argument, Passing, Type};
use crate::model::kernel::KernelFacts;
use crate::model::key::Key;
use crate::model::plan::Plan;
use crate::model::primitive::{Encoding, Primitive};
use crate::model::request::Request;
use crate::model::signature::{Access, AxesRead, Element, LaunchUsage, Role};
use crate::size::extent::Extent;
use crate::size::shape::Axis;

/// The rule that the type of an argument breaks, if any. Its size is known to be right, and `written_borrow` checks its
/// borrow.
pub(crate) const fn argument_type(given: &Argument, role: Role) -> Option<Rule> {
    match (given.passing, role) {
        (Passing::Buffer { element: Type::Primitive(held), .. }, Role::Pointer(_, Some(element)))
            if !is_compatible_element(held, element) =>
        {
            Some(Rule::ElementType)
        }
        (Passing::Value(Type::Primitive(Primitive::U64) | Type::Other), Role::Pointer(..)) => None,
        (Passing::Value(_), Role::Pointer(..)) => Some(Rule::PointerExpected),
        (Passing::Value(Type::Primitive(given)), Role::Value(taken)) if !is_compatible_number(given, taken) => {
            Some(Rule::ArgumentType)
        }
        (Passing::Buffer { .. } | Passing::Null, Role::Value(Primitive::F64)) => Some(Rule::ArgumentType),
        _ => None,
    }
}

pub(crate) const fn written_borrow(given: &Argument, role: Role) -> Option<Rule> {
    match (given.passing, role) {
        (Passing::Buffer { is_mut: false, .. }, Role::Pointer(Access::Written, _)) => Some(Rule::WrittenBorrow),
        _ => None,
    }
}

/// The position of the `&mut` buffer that seems to have changed places with the `&` buffer at `written`.
///
/// Where several could have, the first `&` buffer is paired with the first `&mut` one, the second with the second.
pub(crate) const fn swapped_with(given: &[Argument], roles: &[Role], written: usize) -> Option<usize> {
    let (mut earlier_candidates, mut read) = (0, 0);
    while read < roles.len() && read < given.len() {
        if could_swap(given, roles, written, read) {
            let (mut earlier_rivals, mut rival) = (0, 0);
            while rival < written {
                earlier_rivals += could_swap(given, roles, rival, read) as usize;
                rival += 1;
            }
            if earlier_rivals <= earlier_candidates {
                return Some(read);
            }
            earlier_candidates += 1;
        }
        read += 1;
    }
    None
}

/// Whether `written` is a `&` buffer that the kernel writes, `read` is a `&mut` buffer that it only reads, and the
/// elements of each suit the other's parameter.
const fn could_swap(given: &[Argument], roles: &[Role], written: usize, read: usize) -> bool {
    written_borrow(&given[written], roles[written]).is_some()
        && matches!(
            (given[read].passing, roles[read]),
            (Passing::Buffer { is_mut: true, .. }, Role::Pointer(Access::Read, _))
        )
        && argument_type(&given[written], roles[read]).is_none()
        && argument_type(&given[read], roles[written]).is_none()
}

/// Whether a `given` number may be passed where the kernel computes on `taken`, which has the same size. At 2 bytes,
/// integers and floats may mix, since Rust and C++ both keep 16-bit floats in integers.
const fn is_compatible_number(given: Primitive, taken: Primitive) -> bool {
    match (given.is_float(), taken.is_float()) {
        (true, true) => given as u8 == taken as u8,
        (false, false) => true,
        _ => given.size() == 2,
    }
}

/// Whether a buffer of `held` may be passed where the kernel computes on `taken`. `docs/strict.md` lists what passes.
const fn is_compatible_element(
    held: Primitive,
    Element { primitive: taken, may_be_part, may_be_float }: Element,
) -> bool {
    match (held.size(), taken.size()) {
        (1, _) => true,
        (ours, theirs) if may_be_float => ours <= theirs || may_be_part,
        // Pixels and quantized weights are kept in words, and read as bytes.
        (size, 1) => !held.is_float() || size == 2,
        (ours, theirs) if ours == theirs => is_compatible_number(held, taken),
        (ours, theirs) if taken.is_float() => {
            may_be_part && ours == 2 * theirs && matches!(held.encoding(), Encoding::Unsigned)
        }
        (ours, theirs) => may_be_part && ours > theirs && !held.is_float(),
    }
}

/// Finds the first axis whose index the kernel never reads, so that its threads or blocks would all do the same work.
pub(crate) const fn unused_axis(plan: &Plan, kernel: &KernelFacts, launch_usage: &LaunchUsage) -> Option<Finding> {
    let mut at = 0;
    while at < 3 {
        // A kernel can tell threads apart by lane instead of `threadIdx`: on x, and on any axis of a block within one
        // warp.
        let by_lanes = launch_usage.tells_lanes_apart && (at == 0 || plan.block.volume() <= WARP as u128);
        if kernel.required_block.is_none()
            && !by_lanes
            && let Some(finding) = unread_axis(Key::Block, &plan.block, launch_usage.block, launch_usage.grid, at)
        {
            return Some(finding);
        }
        // The grid cannot be smaller than a cluster that the kernel requires, so that axis is no mistake.
        let is_required = matches!(kernel.required_cluster, Some(cluster) if Extent::of(cluster).axes[at] > 1);
        if !is_required
            && let Some(finding) = unread_axis(Key::Grid, &plan.grid, launch_usage.grid, launch_usage.block, at)
        {
            return Some(finding);
        }
        at += 1;
    }
    None
}

/// The finding for axis `at` of the block or the grid, if it is above 1 and the kernel reads neither its index nor its
/// size.
///
/// `own` is what the kernel reads of that level, and `other` what it reads of the other one. A kernel may read no index
/// of its own level at all, as when blocks take their work from a queue. It is then expected to use the axes of the
/// other level.
const fn unread_axis(key: Key, size: &Extent, own: AxesRead, other: AxesRead, at: usize) -> Option<Finding> {
    let positions = if own.positions == 0 { other.positions } else { own.positions };
    if size.axes[at] > 1 && positions != 0 && (positions | own.sizes) & 1 << at == 0 {
        Some(Finding::new(Rule::UnusedAxis, key, size.axes[at] as u128, 1, Owner::Kernel).on(Axis::ALL[at]))
    } else {
        None
    }
}

pub(crate) const fn missing_shared(request: &Request, launch_usage: &LaunchUsage) -> Option<Finding> {
    match launch_usage.needs_dynamic_shared && request.shared.is_none() {
        true => Some(Finding::new(Rule::MissingShared, Key::Shared, 0, 1, Owner::Kernel)),
        false => None,
    }
}

pub(crate) const fn missing_wait(request: &Request, launch_usage: &LaunchUsage) -> Option<Finding> {
    match request.dependent && !launch_usage.may_wait {
        true => Some(Finding::new(Rule::MissingWait, Key::Dependent, 1, 0, Owner::Kernel)),
        false => None,
    }
}
