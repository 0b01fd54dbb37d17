//! The `help:` lines of a message about a shape: why the limit applies, and what to write instead.

use super::fix;
use super::text::Text;
use crate::check::case::Case;
use crate::check::rule::{Finding, Rule};
use crate::check::shape as rules;
use crate::gpu::capability::Capability;
use crate::gpu::limits::RegisterAllocation;
use crate::gpu::owner::Owner;
use crate::gpu::table::OVERSIZED_SHARED;
use crate::model::key::Key;
use crate::size::extent::Extent;
use crate::size::shape::Axis;

/// Writes why the limit applies, for the rules whose first line leaves that open.
pub(super) const fn explain(text: &mut Text, finding: &Finding, case: &Case) {
    let (plan, bounds) = (case.plan(), &case.bounds);
    match (finding.rule, finding.key) {
        (Rule::ThreadsPerBlock, _) => {
            let limits = [bounds.block[0].limit as u64, bounds.block[1].limit as u64, bounds.block[2].limit as u64];
            text.help()
                .str("each axis is within ")
                .axes(&Extent::new(limits))
                .str(", but their product is limited too");
        }
        (Rule::BlockAxis, _)
            if plan.block.volume() > finding.value.magnitude()
                && rules::block_threads(&plan.block, bounds).is_some() =>
        {
            let is_exact = plan.block.is_known() && plan.block.volume() != u128::MAX;
            text.help().str(if is_exact { "in all it has " } else { "in all it has at least " });
            text.count(plan.block.volume(), "thread").but_allows(bounds.threads.owner, bounds.threads.limit as u64);
            text.str(" per block");
        }
        (Rule::Registers, _) => registers(text, finding.value.magnitude() as u64, case),
        (Rule::LaunchBounds, _) => {
            text.help().str("that is the kernel's `__launch_bounds__` (`.maxntid` in its PTX)");
        }
        (Rule::SharedMemory, Key::Target) => {}
        (Rule::SharedMemory, _) if matches!(finding.owner, Owner::Kernel) => {
            text.help().str("that follows from the shared memory mode that the program gave the kernel");
        }
        (Rule::SharedMemory, _) if may_be_oversized(finding) && !case.kernel.is_loaded => {
            text.help().str("only a loaded kernel shows the oversized mode of sm_107; `launch!` allows for it ");
            text.str("with `shared = runtime(..)`");
        }
        (Rule::SharedMemory, _) if matches!(finding.owner, Owner::LaunchConfig) => {
            text.help().str("more needs the kernel to opt in, which `launch!` does by itself");
        }
        (Rule::ClusterUnsupported, _) => {
            text.help().str("clusters exist from sm_90 on");
        }
        (Rule::CooperativeUnsupported, _) => {
            text.help().str("they need sm_60 or later, and a driver mode that supports them");
        }
        (Rule::Coverage | Rule::CooperativeGrid, _) if !plan.unit.may_be_one() => {
            text.help().str("this kernel's grid counts clusters of ").count(plan.unit.volume(), "block");
            text.str(" (`.blocksareclusters`)");
        }
        (Rule::CooperativeGrid, _) => {
            text.help().str("all blocks of a cooperative launch must be resident together");
        }
        _ => {}
    }
}

/// Whether the shared memory might fit in the oversized mode of sm_107.
const fn may_be_oversized(finding: &Finding) -> bool {
    let is_possible = matches!(finding.owner, Owner::AnyGpu)
        || matches!(finding.owner.capability(), Some(Capability { major: 10, minor: 7 }));
    is_possible && finding.value.magnitude() <= OVERSIZED_SHARED as u128
}

/// Shows the arithmetic by which a block runs out of registers.
const fn registers(text: &mut Text, threads: u64, case: &Case) {
    let Some(file) = &case.bounds.out_of_registers else { return };
    let (registers, warps) = (case.bounds.registers, file.charged_warps(threads));
    let unit = match file.allocation {
        RegisterAllocation::PerWarp => "",
        RegisterAllocation::PerBlock => " in all",
    };
    text.help().count(warps as u128, "warp").str(" × ").num(file.per_warp(registers)).str(" registers a warp take ");
    text.num(file.taken(threads, registers)).str(", and a block has ").num(file.per_block as u64);
    text.str(" (warps count in multiples of ").num(file.warp_multiple as u64);
    text.str(", registers").str(unit).str(" in multiples of ").num(file.unit as u64).str(")");
}

/// Writes what to change. Most rules get a legal launch from `Case::fix`; these are the exceptions.
pub(super) const fn suggest(text: &mut Text, finding: &Finding, case: &Case) {
    match (finding.rule, finding.key) {
        (Rule::PtxTarget, _) => {}
        (Rule::NegativeSize, _) => {
            text.help().str("check the subtraction or the cast that gave it; nothing is wrapped to fit");
        }
        (Rule::OversizedNumber, _) => {
            text.help().str("check the arithmetic or the cast that gave it; nothing is cut to fit");
        }
        (Rule::RegistersPerThread, _) => {
            text.help().str("build the kernel with `nvcc -maxrregcount=").num(finding.limit).str("`");
        }
        (Rule::ZeroSize, Key::Elements) => {
            text.help().str("return early when there is no work, or use `launch!`, which skips an empty launch");
        }
        // Do not suggest a size of 1: that would run the kernel on data that is not there.
        (Rule::ZeroSize, key) if matches!((key, finding.axis), (Key::Grid, _) | (Key::Block, Some(Axis::X))) => {
            text.help().str("if there is no work, skip the launch");
            if matches!(key, Key::Grid) && !case.is_config && case.request.elements.is_none() {
                text.str(", as `skip_empty = true` does");
            }
            text.help()
                .str("a zero often comes from rounding down: `n.div_ceil(256)` rounds up, and `n / 256` does not");
            if !matches!(finding.axis, Some(Axis::X)) {
                text.help().str("an axis that the kernel does not use is 1");
            }
        }
        (Rule::SharedMemory, Key::Target) => {
            text.help().str("shrink the kernel's `__shared__` arrays");
            match rules::shared(case.plan().shared, case.kernel.static_shared, &case.bounds) {
                None => text.str(", or make one `extern` and size it with `shared`"),
                Some(total) => {
                    text.str("; static and dynamic bytes together must be within ").num(total.limit).str(" too")
                }
            };
        }
        // Do not suggest a smaller `shared`: the kernel would use as much as before, and overrun it.
        (Rule::SharedMemory, _) => match finding.limit.checked_sub(case.kernel.static_shared as u64) {
            Some(room) => {
                text.help()
                    .str("the kernel must use less, such as by a smaller tile: ")
                    .count(room as u128, "dynamic byte");
                text.str(" fit, and lowering `shared` alone would let it overrun its array");
            }
            None => {
                text.help().str("the kernel's `__shared__` arrays alone are too large; shrink them");
            }
        },
        _ => fix::offer(text, finding, case),
    }
}
