//! The column of the table that says how an instruction involves other threads.

use super::mnemonic::Mnemonic;
use crate::ir::Sync;

impl Mnemonic<'_> {
    /// A block's barrier is [`Sync::Barrier`] here. Its operands tell whether it counts threads.
    pub(super) fn sync(&self) -> Sync {
        match self.name {
            "bar" if self.has("warp") => Sync::Warp,
            "barrier" if self.has("cluster") => Sync::Cluster,
            "bar" | "barrier" if self.has("arrive") => Sync::CountedBarrier,
            "bar" | "barrier" => Sync::Barrier,
            "mapa" => Sync::Cluster,
            "activemask" | "elect" | "match" | "redux" | "shfl" | "vote" => Sync::Warp,
            "ldmatrix" | "stmatrix" | "movmatrix" | "mma" | "wmma" => Sync::Warp,
            "fence" | "membar" | "griddepcontrol" => Sync::Fence,
            "mbarrier" => Sync::Mbarrier,
            "cp" if self.has("mbarrier") => Sync::Mbarrier,
            "cp" if !self.has("bulk") => Sync::None,
            "wgmma" | "tcgen05" | "setmaxnreg" | "clusterlaunchcontrol" => Sync::Background,
            _ if self.has("async") && !self.has("prefetch") && self.name != "applypriority" => Sync::Background,
            _ => Sync::None,
        }
    }
}
