//! Follows the launch through its kernel's PTX, and tells what that leaves open.

use launch_core::__private::{Plan, Request};
use launch_core::{Dim3, Violation};
use launch_dry_run::{Launch, Program, Report};
use launch_ptx::Outline;

use crate::arguments::Given;
use crate::kernel::Code;

/// What came of `--args`.
pub(crate) enum DryRun {
    Made(Report),
    /// For this reason.
    Skipped(String),
}

impl DryRun {
    /// That of a launch whose shape and arguments are legal.
    pub(crate) fn of(code: &Code, request: &Request, plan: &Plan, arguments: &[Given]) -> Self {
        let made = run(code, request, plan, arguments).map_or_else(Self::Skipped, Self::Made);
        match (made.violation(), code.other_ptx()) {
            (Some(found), Some(ptx)) => Self::Skipped(format!(
                "the image has no PTX for the cubin's target, and the cubin may differ from the PTX for {ptx}, in which {}",
                found.to_string().lines().next().unwrap_or_default()
            )),
            _ => made,
        }
    }

    pub(crate) fn violation(&self) -> Option<Violation> {
        let Self::Made(Report { fault: Some(fault), .. }) = self else { return None };
        Some(fault.violation())
    }

    /// Sentences for what it could not follow.
    pub(crate) fn gaps(&self) -> Vec<String> {
        match self {
            Self::Made(report) => report.gaps.iter().map(|gap| format!("the dry run could not follow {gap}")).collect(),
            Self::Skipped(reason) => vec![format!("there was no dry run, since {reason}")],
        }
    }

    /// Its gaps, and what passing is worth.
    pub(crate) fn assumptions(&self) -> Vec<String> {
        let passed = matches!(self, Self::Made(Report { fault: None, .. }));
        let worth = "the threads that the dry run did not follow stay in bounds too; passing it proves nothing";
        passed.then(|| worth.to_owned()).into_iter().chain(self.gaps()).collect()
    }
}

fn run(code: &Code, request: &Request, plan: &Plan, arguments: &[Given]) -> Result<Report, String> {
    let ptx = code.ptx.as_ref().ok_or("the image has no PTX of the kernel")?;
    if code.entry.params.is_none() {
        return Err("the kernel's parameters are not certain".into());
    }
    if plan.is_empty {
        return Err("there is nothing to launch".into());
    }
    let (shape, unit) = plan.shape().zip(plan.unit.dim3()).ok_or("the grid is not known; `auto` needs --sms")?;
    let blocks = |units: u32, each| units.checked_mul(each).ok_or("an axis of the grid has 2^32 blocks or more");
    let grid = Dim3::new(blocks(shape.grid.x, unit.x)?, blocks(shape.grid.y, unit.y)?, blocks(shape.grid.z, unit.z)?);
    let code = Outline::read(&ptx.text).and_then(|outline| outline.decode(&ptx.text, &code.entry.name));
    let program = Program::new(code.map_err(|error| format!("the PTX cannot be decoded: {error}"))?);
    Ok(program.run(&Launch {
        grid,
        block: shape.block,
        cooperative: request.cooperative,
        cluster: plan.cluster.and_then(|cluster| cluster.dim3()),
        shared: shape.shared,
        arguments: &arguments.iter().map(Given::passed).collect::<Vec<_>>(),
    }))
}
