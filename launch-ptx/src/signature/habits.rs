//! The axes that a kernel reads, and what else it needs of its launch.

use launch_core::__private::{AxesRead, LaunchUsage};

use crate::code::{Code, Op, Operand, Special, Storage};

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
    let mut habits = LaunchUsage {
        block: nothing,
        grid: if has("clusterlaunchcontrol") { AxesRead::ALL } else { nothing },
        tells_lanes_apart: WARP_WIDE.into_iter().any(has),
        needs_dynamic_shared: code.variables.iter().any(|variable| variable.storage == Storage::DynamicShared),
        may_wait: has("griddepcontrol.wait"),
    };
    // A warpgroup is four warps, which need no index to differ.
    if has("wgmma") {
        habits.block = AxesRead::ALL;
    }
    for instruction in &code.instructions {
        if let Op::Unknown(_) = instruction.op {
            habits = LaunchUsage { needs_dynamic_shared: habits.needs_dynamic_shared, ..LaunchUsage::UNKNOWN };
        }
        for operand in &instruction.operands {
            let Operand::Special(special) = *operand else { continue };
            match special {
                Special::Thread(axis) => habits.block.positions |= 1 << axis,
                Special::Threads(axis) => habits.block.sizes |= 1 << axis,
                Special::Block(axis) | Special::Cluster(axis) | Special::BlockInCluster(axis) => {
                    habits.grid.positions |= 1 << axis;
                }
                Special::Blocks(axis) | Special::Clusters(axis) => habits.grid.sizes |= 1 << axis,
                Special::RankInCluster => habits.grid = AxesRead::ALL,
                Special::Placement => (habits.block, habits.grid) = (AxesRead::ALL, AxesRead::ALL),
                Special::Lane | Special::LaneMask => habits.tells_lanes_apart = true,
                Special::DynamicShared | Special::AllShared => habits.needs_dynamic_shared = false,
                Special::BlocksInCluster(_) | Special::RanksInCluster | Special::Workspace => {}
            }
        }
    }
    habits
}
