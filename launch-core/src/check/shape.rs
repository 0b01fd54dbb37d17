//! The rules of a launch's shape, one function each. Every level of checking calls these.

use super::rule::{Finding, Rule};
use crate::gpu::owner::Owner;
use crate::model::bounds::{Bound, Bounds};
use crate::model::kernel::KernelFacts;
use crate::model::key::Key;
use crate::model::plan::Plan;
use crate::model::request::Request;
use crate::size::extent::{Extent, OutOfRange};
use crate::size::shape::{Axis, Dim3};

#[inline(always)]
pub(crate) const fn at_most(rule: Rule, key: Key, value: u128, bound: Bound) -> Option<Finding> {
    if value > bound.limit as u128 {
        Some(Finding::new(rule, key, value, bound.limit as u64, bound.owner))
    } else {
        None
    }
}

/// The finding for a size that is negative or past `u64::MAX`.
pub(crate) const fn unrepresentable(
    out_of_range: &OutOfRange,
    request: &Request,
    bounds: &Bounds,
    key: Key,
) -> Finding {
    let bound = match key {
        Key::Grid => Some(bounds.grid[out_of_range.axis as usize]),
        Key::Block => Some(bounds.block[out_of_range.axis as usize]),
        Key::Shared => Some(bounds.shared),
        Key::Cluster => Some(cluster_bound(request, bounds)),
        _ => None,
    };
    let finding = match bound {
        _ if out_of_range.value().is_negative() => {
            let least = !matches!(key, Key::Shared | Key::Elements) as u64;
            Finding::new(Rule::NegativeSize, key, 0, least, Owner::AnyGpu)
        }
        Some(bound) => Finding::new(Rule::OversizedNumber, key, 0, bound.limit as u64, bound.owner),
        None => Finding::new(Rule::OversizedNumber, key, 0, u64::MAX, Owner::AnyGpu),
    };
    let axis = if matches!(key, Key::Shared) { None } else { Some(out_of_range.axis) };
    Finding { value: out_of_range.value(), axis, ..finding }
}

#[inline(always)]
pub(crate) const fn nonzero(key: Key, size: &Extent, axis: Axis) -> Option<Finding> {
    if size.axes[axis as usize] == 0 {
        Some(Finding::new(Rule::ZeroSize, key, 0, 1, Owner::AnyGpu).on(axis))
    } else {
        None
    }
}

#[inline(always)]
const fn axis_within(rule: Rule, key: Key, size: &Extent, bounds: &[Bound; 3], axis: Axis) -> Option<Finding> {
    let (value, bound) = (size.axes[axis as usize], &bounds[axis as usize]);
    match value {
        0 => nonzero(key, size, axis),
        _ if value > bound.limit as u64 => {
            Some(Finding::new(rule, key, value as u128, bound.limit as u64, bound.owner).on(axis))
        }
        _ => None,
    }
}

#[inline(always)]
pub(crate) const fn grid_axis(grid: &Extent, bounds: &Bounds, axis: Axis) -> Option<Finding> {
    axis_within(Rule::GridAxis, Key::Grid, grid, &bounds.grid, axis)
}

#[inline(always)]
pub(crate) const fn block_axis(block: &Extent, bounds: &Bounds, axis: Axis) -> Option<Finding> {
    axis_within(Rule::BlockAxis, Key::Block, block, &bounds.block, axis)
}

/// The product of a block's axes is limited by the GPU, by the kernel's registers and by `.maxntid`.
#[inline(always)]
pub(crate) const fn block_threads(block: &Extent, bounds: &Bounds) -> Option<Finding> {
    let rule = match (bounds.out_of_registers, bounds.threads.owner) {
        (Some(_), _) => Rule::Registers,
        (None, Owner::Kernel) => Rule::LaunchBounds,
        (None, _) => Rule::ThreadsPerBlock,
    };
    at_most(rule, Key::Block, block.volume(), bounds.threads)
}

#[inline(always)]
pub(crate) const fn shared(dynamic: u64, static_shared: u32, bounds: &Bounds) -> Option<Finding> {
    at_most(Rule::SharedMemory, Key::Shared, dynamic as u128 + static_shared as u128, bounds.shared)
}

/// Static shared memory must be within what ptxas allows. The kernel is at fault, so the finding names `target` and not
/// `shared`.
#[inline(always)]
pub(crate) const fn static_shared(kernel: &KernelFacts, bounds: &Bounds) -> Option<Finding> {
    if kernel.is_loaded || kernel.is_cubin {
        return None;
    }
    at_most(Rule::SharedMemory, Key::Target, kernel.static_shared as u128, bounds.static_shared)
}

#[inline(always)]
const fn equal(rule: Rule, key: Key, size: &Extent, required: Dim3) -> Option<Finding> {
    let (required, mut axis) = (Extent::of(required).axes, 0);
    while axis < 3 {
        if size.known[axis] && size.axes[axis] != required[axis] {
            return Some(
                Finding::new(rule, key, size.axes[axis] as u128, required[axis], Owner::Kernel).on(Axis::ALL[axis]),
            );
        }
        axis += 1;
    }
    None
}

#[inline(always)]
pub(crate) const fn required_block(plan: &Plan, kernel: &KernelFacts) -> Option<Finding> {
    match kernel.required_block {
        Some(required) if !plan.block.may_be_one() => equal(Rule::RequiredBlock, Key::Block, &plan.block, required),
        _ => None,
    }
}

/// A launch with both `grid` and `elements` must have a thread for each element.
#[inline(always)]
pub(crate) const fn coverage(request: &Request, plan: &Plan, axis: Axis) -> Option<Finding> {
    let (Some(_), Some(elements)) = (request.size(Key::Grid), &request.elements) else { return None };
    let at = axis as usize;
    match plan.threads(at) {
        Some(threads) if threads < elements.axes[at] as u128 => {
            Some(Finding::new(Rule::Coverage, Key::Grid, threads, elements.axes[at], Owner::Launch).on(axis))
        }
        _ => None,
    }
}

/// A `LaunchConfig` has no way to say that nothing is to be launched.
pub(crate) const fn not_empty(request: &Request) -> Option<Finding> {
    let axis = match &request.elements {
        Some(Extent { axes: [0, _, _], .. }) => Axis::X,
        Some(Extent { axes: [_, 0, _], .. }) => Axis::Y,
        Some(Extent { axes: [_, _, 0], .. }) => Axis::Z,
        _ => return None,
    };
    Some(Finding::new(Rule::ZeroSize, Key::Elements, 0, 1, Owner::LaunchConfig).on(axis))
}

#[inline(always)]
pub(crate) const fn registers_per_thread(kernel: &KernelFacts, bounds: &Bounds) -> Option<Finding> {
    at_most(Rule::RegistersPerThread, Key::Target, kernel.registers as u128, bounds.registers_per_thread)
}

pub(crate) const fn runs_ptx(kernel: &KernelFacts, bounds: &Bounds) -> Option<Finding> {
    let (Some(ptx), Some(owner)) = (kernel.built_for, bounds.cannot_run) else { return None };
    let Some(capability) = owner.capability() else { return None };
    Some(Finding::new(Rule::PtxTarget, Key::Target, ptx.capability.number() as u128, capability.number() as u64, owner))
}

pub(crate) const fn required_cluster(plan: &Plan, kernel: &KernelFacts) -> Option<Finding> {
    match (&plan.cluster, kernel.required_cluster) {
        (Some(cluster), Some(required)) => equal(Rule::RequiredCluster, Key::Cluster, cluster, required),
        (None, _) if kernel.needs_cluster => {
            Some(Finding::new(Rule::MissingCluster, Key::Cluster, 0, 1, Owner::Kernel))
        }
        _ => None,
    }
}

pub(crate) const fn cluster_bound(request: &Request, bounds: &Bounds) -> Bound {
    if request.non_portable_cluster { bounds.cluster } else { bounds.portable_cluster }
}

/// A cluster must be within the GPU's limit. One of a single block is the same as none, so even a GPU without clusters
/// runs it.
pub(crate) const fn cluster_size(request: &Request, cluster: &Extent, bounds: &Bounds) -> Option<Finding> {
    let bound = cluster_bound(request, bounds);
    let rule = if bound.limit == 0 { Rule::ClusterUnsupported } else { Rule::ClusterSize };
    if cluster.may_be_one() { None } else { at_most(rule, Key::Cluster, cluster.volume(), bound) }
}

pub(crate) const fn cluster_divides(grid: &Extent, step: &Extent, axis: Axis) -> Option<Finding> {
    let (blocks, step) = (grid.axes[axis as usize], step.axes[axis as usize]);
    if grid.known[axis as usize] && !blocks.is_multiple_of(step) {
        Some(Finding::new(Rule::ClusterDividesGrid, Key::Grid, blocks as u128, step, Owner::Launch).on(axis))
    } else {
        None
    }
}

pub(crate) const fn cooperative_supported(request: &Request, bounds: &Bounds) -> Option<Finding> {
    at_most(Rule::CooperativeUnsupported, Key::Cooperative, request.cooperative as u128, bounds.cooperative)
}

/// Every block of a cooperative launch must be resident at once.
pub(crate) const fn cooperative_fits(plan: &Plan, resident: Option<Bound>) -> Option<Finding> {
    match resident {
        Some(resident) if !plan.is_empty => at_most(Rule::CooperativeGrid, Key::Grid, plan.blocks(), resident),
        _ => None,
    }
}
