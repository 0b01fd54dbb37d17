//! The report for people: the verdict and the fix, then what runs at once, then the chart.

use std::fmt::{self, Formatter};

use launch_core::__private::Plan;
use launch_core::{Occupancy, Resource};

use crate::analysis::Analysis;
use crate::chart;
use crate::on_gpu::OnGpu;
use crate::style::{BAD, GOOD, HEADING, size};

pub(crate) struct Report<'a>(pub(crate) &'a Analysis);

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let analysis = self.0;
        verdict(f, analysis)?;
        kernel(f, analysis)?;
        match &analysis.gpus[..] {
            [only] => details(f, only, analysis)?,
            _ => table(f, analysis)?,
        }
        chart::draw(f, analysis)?;
        if !analysis.assumptions.is_empty() {
            writeln!(f, "\n{HEADING}Assumed{HEADING:#}")?;
        }
        analysis.assumptions.iter().try_for_each(|assumption| writeln!(f, "  - {assumption}"))
    }
}

fn counted(count: impl Into<u128>, noun: &str) -> String {
    let count = count.into();
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn title(on: &OnGpu) -> String {
    match &on.name {
        Some(name) => format!("{} {}", on.gpu.owner(), name.replace(char::is_control, "\u{fffd}")),
        None => on.gpu.owner().to_string(),
    }
}

fn verdict(f: &mut Formatter<'_>, analysis: &Analysis) -> fmt::Result {
    let Analysis { plan, gpus, violations, .. } = analysis;
    let failing = gpus.iter().filter(|on| !on.violations.is_empty()).count();
    let place = match &gpus[..] {
        [only] => title(only),
        _ if failing == 0 || failing == gpus.len() => format!("all {} GPUs", gpus.len()),
        _ => format!("{failing} of {} GPUs", gpus.len()),
    };
    if violations.is_empty() {
        let ours = if analysis.block_is_recommended { " (recommended)" } else { "" };
        let grid = match plan.grid.is_known() {
            _ if plan.is_empty => ", and nothing to launch".to_owned(),
            true if analysis.has_grid => format!(", grid {}", size(&plan.grid)),
            _ => String::new(),
        };
        return writeln!(f, "{GOOD}Legal{GOOD:#} on {place}: block {}{ours}{grid}", size(&plan.block));
    }
    writeln!(f, "{BAD}Illegal{BAD:#} on {place}")?;
    violations
        .iter()
        .try_for_each(|found| writeln!(f, "\n{BAD}error:{BAD:#} {}", found.to_string().replace('\n', "\n       ")))
}

/// Prints the kernel's signature, and the registers and shared memory of each cubin.
fn kernel(f: &mut Formatter<'_>, analysis: &Analysis) -> fmt::Result {
    let builds = || analysis.gpus.iter().filter_map(|on| on.build.as_deref());
    let cubins = builds().map(|build| &build.entry.facts).filter(|facts| facts.is_cubin).filter_map(|facts| {
        let (registers, shared) = (counted(facts.registers, "register"), counted(facts.static_shared, "byte"));
        Some(format!(
            "{registers} a thread and {shared} of static shared memory, in the cubin for {}",
            facts.built_for?
        ))
    });
    let signature = builds().find_map(|build| build.ptx.as_ref()?.signature.tuple(&build.entry));
    let mut lines: Vec<_> = signature.into_iter().chain(cubins).collect();
    lines.dedup();
    if !lines.is_empty() {
        writeln!(f, "\n{HEADING}The kernel takes{HEADING:#}")?;
    }
    lines.iter().try_for_each(|line| writeln!(f, "  {line}"))
}

/// Prints the occupancy of a single GPU.
fn details(f: &mut Formatter<'_>, on: &OnGpu, analysis: &Analysis) -> fmt::Result {
    let per_sm = on.gpu.limits.max_threads_per_sm;
    writeln!(f, "\n{HEADING}What runs at once{HEADING:#} (an SM is one of the GPU's multiprocessors)")?;
    match on.occupancy {
        Some(found) => writeln!(f, "  Blocks per SM    {}, bound by {}", found.blocks_per_sm, bound(found, on))?,
        None => writeln!(f, "  Blocks per SM    0, since this block cannot launch")?,
    }
    let (threads, percent) = (on.threads_per_sm(), on.percent());
    match (on.gpu.sms, on.resident_threads(), on.gpu.max_resident_threads()) {
        (Some(sms), Some(resident), Some(most)) => {
            writeln!(
                f,
                "  Threads at once  up to {resident} of the GPU's {most} ({} x {per_sm}): {percent}% occupancy",
                counted(sms, "SM")
            )?;
        }
        _ => writeln!(f, "  Threads at once  {threads} of each SM's {per_sm}: {percent}% occupancy")?,
    }
    match waves(on, &analysis.plan).filter(|_| analysis.has_grid) {
        Some(waves) => writeln!(f, "  Waves            {waves}"),
        None => Ok(()),
    }
}

/// The resource that limits the blocks on an SM, with how much of it an SM has.
fn bound(occupancy: Occupancy, on: &OnGpu) -> String {
    let limits = &on.gpu.limits;
    match occupancy.bound_by {
        Resource::Threads => format!("threads: an SM holds {}", limits.max_threads_per_sm),
        Resource::Blocks => format!("blocks: an SM holds {}, however small", limits.max_blocks_per_sm),
        Resource::Registers => format!("registers: an SM has {}", limits.registers_per_sm),
        Resource::SharedMemory => format!("shared memory: an SM has {} bytes", limits.shared_per_sm),
        other => other.name().to_owned(),
    }
}

fn waves(on: &OnGpu, plan: &Plan) -> Option<String> {
    let (waves, resident, blocks) = (on.waves(plan)?, u128::from(on.resident_blocks()?), plan.blocks());
    let grid = counted(blocks, "block");
    match waves {
        0 => None,
        1 => Some(format!("1: the GPU has room for {resident} blocks, and the grid has {blocks}")),
        _ => Some(format!(
            "{waves}: the grid's {grid} run {resident} at a time, and the last wave has {}",
            blocks - (waves - 1) * resident
        )),
    }
}

/// Prints the occupancy of several GPUs, with a row for each.
fn table(f: &mut Formatter<'_>, analysis: &Analysis) -> fmt::Result {
    let width = analysis.gpus.iter().map(|on| title(on).chars().count()).max().unwrap_or(0);
    writeln!(f, "\n{HEADING}What runs at once{HEADING:#} (an SM is one of a GPU's multiprocessors)")?;
    writeln!(f, "  {:width$}  Verdict  Blocks per SM  Bound by       Occupancy  Threads at once", "")?;
    for on in &analysis.gpus {
        let (style, verdict) = if on.violations.is_empty() { (GOOD, "legal") } else { (BAD, "illegal") };
        let bound_by = on.occupancy.map_or("-".to_owned(), |found| found.bound_by.name().replace('_', " "));
        let threads = match on.resident_threads().zip(on.gpu.max_resident_threads()) {
            Some((resident, most)) => format!("{resident} of {most}"),
            None => format!("{} on each SM", on.threads_per_sm()),
        };
        let waves = on.waves(&analysis.plan).filter(|_| analysis.has_grid);
        let waves = waves.map_or(String::new(), |waves| format!(", in {}", counted(waves, "wave")));
        let (blocks, percent) = (on.blocks_per_sm(), on.percent());
        writeln!(
            f,
            "  {:width$}  {style}{verdict:7}{style:#}  {blocks:13}  {bound_by:13}  {percent:8}%  {threads}{waves}",
            title(on)
        )?;
    }
    Ok(())
}
