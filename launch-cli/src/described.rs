//! A GPU as a target, a printout or the driver describes it.

use launch_core::{Gpu, Target};

pub(crate) struct DescribedGpu {
    pub(crate) gpu: Gpu,
    /// The name of a real device, such as `NVIDIA H100`.
    pub(crate) name: Option<String>,
    /// Sentences about the limits that its source did not give.
    pub(crate) assumptions: Vec<String>,
}

impl DescribedGpu {
    pub(crate) fn new(gpu: Gpu, name: Option<String>) -> Self {
        let mut assumptions = Vec::new();
        if Target::new(gpu.capability).is_none() {
            assumptions.push(format!(
                "{} is not in the table, so what it does not report is as on the GPU before it",
                gpu.capability
            ));
        }
        Self { gpu, name, assumptions }
    }
}
