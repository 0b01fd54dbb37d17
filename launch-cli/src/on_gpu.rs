//! The launch on one GPU: whether it is legal there, and how much of it runs at once.

use std::rc::Rc;

use launch_core::__private::{Case, KernelFacts, Key, Plan, place};
use launch_core::{Gpu, Occupancy, Rule, Violation};

use crate::kernel::Build;

pub(crate) struct OnGpu {
    pub(crate) gpu: Gpu,
    pub(crate) name: Option<String>,
    /// The facts of the kernel's build for this GPU.
    pub(crate) facts: KernelFacts,
    /// The build that this GPU runs. It is `None` if no image was given, or if the image has none for this GPU.
    pub(crate) build: Option<Rc<Build>>,
    /// The value of `--registers`.
    pub(crate) given_registers: Option<u32>,
    pub(crate) violations: Vec<Violation>,
    /// `None` if such a block cannot launch there.
    pub(crate) occupancy: Option<Occupancy>,
}

impl OnGpu {
    pub(crate) fn new(gpu: Gpu, facts: KernelFacts, case: &Case) -> Self {
        let case = case.on(&gpu, &facts);
        let violations: Vec<_> = case.violations().collect();
        let block_fails = violations
            .iter()
            .filter(|found| !matches!(found.rule(), Rule::UnusedAxis | Rule::MissingShared))
            .any(|found| matches!(place(found).key, Key::Block | Key::Shared | Key::Target));
        let occupancy = Some(case.occupancy(&gpu, case.plan().block.volume()));
        Self {
            gpu,
            name: None,
            facts,
            build: None,
            given_registers: None,
            violations,
            occupancy: occupancy.filter(|found| !block_fails && found.blocks_per_sm > 0),
        }
    }

    /// The registers of a thread, if a cubin or `--registers` gives them.
    pub(crate) fn registers(&self) -> Option<u32> {
        self.given_registers.or(self.facts.is_cubin.then_some(self.facts.registers))
    }

    pub(crate) fn blocks_per_sm(&self) -> u32 {
        self.occupancy.map_or(0, |occupancy| occupancy.blocks_per_sm)
    }

    pub(crate) fn threads_per_sm(&self) -> u32 {
        self.occupancy.map_or(0, |occupancy| occupancy.threads_per_sm)
    }

    /// The share of an SM's threads that the launch fills, in whole percent.
    pub(crate) fn percent(&self) -> u64 {
        u64::from(self.threads_per_sm()) * 100 / u64::from(self.gpu.limits.max_threads_per_sm)
    }

    pub(crate) fn resident_blocks(&self) -> Option<u64> {
        Some(u64::from(self.gpu.sms?) * u64::from(self.blocks_per_sm()))
    }

    pub(crate) fn resident_threads(&self) -> Option<u64> {
        Some(u64::from(self.gpu.sms?) * u64::from(self.threads_per_sm()))
    }

    /// How many times a legal launch of `plan` fills the GPU.
    pub(crate) fn waves(&self, plan: &Plan) -> Option<u128> {
        let resident = self.resident_blocks().filter(|&blocks| blocks > 0 && self.violations.is_empty())?;
        plan.shape()?;
        Some(if plan.is_empty { 0 } else { plan.blocks().div_ceil(resident.into()) })
    }
}
