//! Follows the launch through its kernel's PTX, and tells what that leaves open.

use launch_core::__private::{Plan, PtxTarget, Request, Selection};
use launch_core::{Checks, Dim3, Violation};
use launch_dry_run::{Item, Launch, Program, Report};
use launch_ptx::{Code, Outline};

use crate::arguments::{ParsedArgument, items};
use crate::kernel::Build;

/// The outcome of the dry run that `--args` asks for.
pub(crate) enum DryRun {
    Made(Report),
    /// There was no dry run, for this reason.
    Skipped(String),
}

impl DryRun {
    /// Makes the dry run of a launch whose shape and arguments are legal.
    pub(crate) fn of(build: &Build, request: &Request, plan: &Plan, arguments: &[ParsedArgument]) -> Self {
        let run = |code, launch: &Launch<'_>| Program::new(code).run_allowing(launch, request.checks.allowed());
        follow(build, request, plan, arguments, run).map_or_else(Self::Skipped, Self::Made)
    }

    /// As in a launch, a fault in the PTX for another target than the cubin's counts only if the check was asked for.
    pub(crate) fn unless_of_other_ptx(self, build: &Build, selection: &Selection) -> Self {
        match (self.violation(), build.other_ptx()) {
            (Some(found), Some(ptx)) if !selection.asked_in_code.contains(Checks::DRY_RUN) => {
                Self::Skipped(in_other_ptx(&found, ptx))
            }
            _ => self,
        }
    }

    pub(crate) fn violation(&self) -> Option<Violation> {
        let Self::Made(Report { fault: Some(fault), .. }) = self else { return None };
        Some(fault.violation())
    }

    /// A sentence for each thing that the dry run could not follow.
    pub(crate) fn gaps(&self) -> Vec<String> {
        match self {
            Self::Made(report) => report.gaps.iter().map(|gap| format!("the dry run could not follow {gap}")).collect(),
            Self::Skipped(reason) => vec![format!("there was no dry run, since {reason}")],
        }
    }

    /// The gaps, after a reminder that passing a dry run is no proof.
    pub(crate) fn assumptions(&self) -> Vec<String> {
        let passed = matches!(self, Self::Made(Report { fault: None, .. }));
        let worth = "the threads that the dry run did not follow stay in bounds too; passing it proves nothing";
        passed.then(|| worth.to_owned()).into_iter().chain(self.gaps()).collect()
    }
}

/// Why a violation that was `found` in the PTX for another target than the cubin's does not count.
fn in_other_ptx(found: &Violation, ptx: PtxTarget) -> String {
    format!(
        "the image has no PTX for the cubin's target, and the cubin may differ from the PTX for {ptx}, in which {}",
        found.to_string().lines().next().unwrap_or_default()
    )
}

/// Gives `work` the kernel's code and its launch, or tells why the launch cannot be followed.
pub(crate) fn follow<R>(
    build: &Build,
    request: &Request,
    plan: &Plan,
    arguments: &[ParsedArgument],
    work: impl FnOnce(Code, &Launch<'_>) -> R,
) -> Result<R, String> {
    let ptx = build.ptx.as_ref().ok_or("the image has no PTX of the kernel")?;
    if build.entry.params.is_none() {
        return Err("the kernel's parameters are not certain".into());
    }
    if plan.is_empty {
        return Err("there is nothing to launch".into());
    }
    let (shape, unit) = plan.shape().zip(plan.unit.dim3()).ok_or("the grid is not known; `auto` needs --sms")?;
    let blocks = |units: u32, each| units.checked_mul(each).ok_or("an axis of the grid has 2^32 blocks or more");
    let grid = Dim3::new(blocks(shape.grid.x, unit.x)?, blocks(shape.grid.y, unit.y)?, blocks(shape.grid.z, unit.z)?);
    let decoded = Outline::read(&ptx.text).and_then(|outline| outline.decode(&ptx.text, &build.entry.name));
    let buffers = || items(arguments).filter(|(_, item)| !matches!(item.value, ParsedArgument::Value(_)));
    let all = arguments.iter().chain(buffers().map(|(_, item)| &item.value));
    Ok(work(
        decoded.map_err(|error| format!("the PTX cannot be decoded: {error}"))?,
        &Launch {
            grid,
            block: shape.block,
            cooperative: request.cooperative,
            cluster: plan.cluster.and_then(|cluster| cluster.dim3()),
            shared: shape.shared,
            arguments: &Vec::from_iter(all.map(ParsedArgument::passed)),
            items: &Vec::from_iter(buffers().map(|(index, item)| Item { index, offset: item.offset })),
        },
    ))
}
