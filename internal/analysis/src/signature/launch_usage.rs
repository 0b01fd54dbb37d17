//! The axes that a kernel reads, and what else it needs of its launch.

use launch_core::__private::{AxesRead, LaunchUsage};
use launch_ptx::ir::{Code, Op, Operand, Special, Storage};

use super::roles::doubtful_frames;
use crate::origins::Origins;
use crate::values::Graph;

/// Instructions in which each lane of a warp has its own part.
const WARP_WIDE: [&str; 14] = [
    "activemask",
    "elect",
    "ldmatrix",
    "match",
    "mma",
    "movmatrix",
    "redux",
    "shfl",
    "stmatrix",
    "tcgen05",
    "vote",
    "wgmma",
    "wmma",
    "bar.warp",
];

pub(super) fn of(code: &Code) -> LaunchUsage {
    let has = |name: &str| code.mnemonics.iter().any(|mnemonic| mnemonic.starts_with(name));
    let nothing = AxesRead { positions: 0, sizes: 0 };
    let mut usage = LaunchUsage {
        block: nothing,
        grid: if has("clusterlaunchcontrol") { AxesRead::ALL } else { nothing },
        tells_lanes_apart: WARP_WIDE.into_iter().any(has),
        needs_dynamic_shared: code.variables.iter().any(|variable| variable.storage == Storage::DynamicShared),
        may_wait: has("griddepcontrol.wait"),
    };
    // A warpgroup is four warps, which need no index to differ.
    if has("wgmma") {
        usage.block = AxesRead::ALL;
    }
    for instruction in &code.instructions {
        if let Op::Unknown(_) = instruction.op {
            usage = LaunchUsage { needs_dynamic_shared: usage.needs_dynamic_shared, ..LaunchUsage::UNKNOWN };
        }
        for operand in &instruction.operands {
            let Operand::Special(special) = *operand else { continue };
            match special {
                Special::Thread(axis) => usage.block.positions |= 1 << axis,
                Special::Threads(axis) => usage.block.sizes |= 1 << axis,
                Special::Block(axis) | Special::Cluster(axis) | Special::BlockInCluster(axis) => {
                    usage.grid.positions |= 1 << axis;
                }
                Special::Blocks(axis) | Special::Clusters(axis) => usage.grid.sizes |= 1 << axis,
                Special::RankInCluster => usage.grid = AxesRead::ALL,
                Special::Placement => (usage.block, usage.grid) = (AxesRead::ALL, AxesRead::ALL),
                Special::Lane | Special::LaneMask => usage.tells_lanes_apart = true,
                Special::DynamicShared | Special::AllShared => usage.needs_dynamic_shared = false,
                Special::BlocksInCluster(_)
                | Special::RanksInCluster
                | Special::Workspace
                | Special::ReservedShared
                | Special::Other => {}
            }
        }
    }
    usage
}

/// Whether the kernel may name dynamic shared memory only in code that never runs.
///
/// `-G` keeps the arm that a template's parameter turns off, and a function may be told by a constant to skip it.
/// A kernel with such code needs the memory only if it accesses it somewhere else.
pub(super) fn may_skip_dynamic_shared(graph: &Graph, origins: &Origins) -> bool {
    let is_doubtful = doubtful_frames(graph, origins);
    let is_dynamic = |&address: &usize| {
        graph.places[address].object().is_some_and(|object| graph.objects[object].storage == Storage::DynamicShared)
    };
    let mut certain = graph.instances.iter().filter(|instance| !is_doubtful[instance.frame]);
    (graph.has_dead_code || is_doubtful.contains(&true))
        && !certain.any(|instance| graph.ids[instance.addresses.clone()].iter().any(is_dynamic))
}
