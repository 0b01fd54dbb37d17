//! The `help:` lines of a message about a shape: why the limit applies, and what to write instead.

use crate::case::Case;
use crate::fix::{Fix, Remedy};
use crate::request::{Choice, Extent, Key, Request};
use crate::text::Text;
use crate::violation::Finding;
use crate::{Axis, Owner, RegisterAllocation, Rule, rules};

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
        (Rule::ZeroSize, Key::Grid) if !case.is_config => {
            text.help().str("`elements = n` in place of `grid` skips the launch when n is 0");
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
        (Rule::CooperativeGrid, _) => {
            text.help().str("all blocks of a cooperative launch must be resident together");
        }
        _ => {}
    }
}

const fn registers(text: &mut Text, threads: u64, case: &Case) {
    let Some(file) = &case.bounds.out_of_registers else { return };
    let (registers, warps) = (case.kernel.registers, file.charged_warps(threads));
    let unit = match file.allocation {
        RegisterAllocation::PerWarp => "",
        RegisterAllocation::PerBlock => " in all",
    };
    text.help().count(warps as u128, "warp").str(" × ").num(file.per_warp(registers)).str(" registers a warp take ");
    text.num(file.taken(threads, registers)).str(", and a block has ").num(file.per_block as u64);
    text.str(" (warps count in multiples of ").num(file.warp_multiple as u64);
    text.str(", registers").str(unit).str(" in multiples of ").num(file.unit as u64).str(")");
}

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
        (Rule::SharedMemory, _) => match (finding.limit).checked_sub(case.kernel.static_shared as u64) {
            Some(room) => {
                text.help().str("shared = ").num(room).str(" is the most that fits");
            }
            None => {
                text.help().str("the kernel's `__shared__` arrays alone are too large; shrink them");
            }
        },
        (Rule::CooperativeUnsupported, _) => {
            text.help().str("cooperative = false is legal, if the kernel does no grid-wide sync");
        }
        (Rule::CooperativeGrid, _) => resident_grid(text, case),
        (_, key) => match case.fix() {
            Some(fix) if matches!(key, Key::Cluster) => cluster(text, &case.request, &fix.request),
            Some(fix) => geometry(text, &case.request, &fix),
            None => {
                text.help().str("no launch of this kernel is legal there; rebuild it with lower demands");
            }
        },
    }
}

const fn resident_grid(text: &mut Text, case: &Case) {
    let Some(resident) = case.resident else { return };
    let auto = Case { request: Request { grid: Choice::Auto, elements: None, ..case.request }, ..*case };
    let largest = auto.with_resident(resident);
    if largest.is_legal() {
        text.help().str("grid = ").size(&largest.plan().grid).str(" fits");
        text.str(if case.request.elements.is_some() { " in place of `elements`" } else { "" });
        text.str(", and so does grid = auto on any GPU; let each block loop over the rest");
    } else {
        text.help().str("use a smaller block, a smaller cluster or less shared memory");
    }
}

const fn cluster(text: &mut Text, asked: &Request, fixed: &Request) {
    text.help();
    match &fixed.cluster {
        _ if fixed.non_portable_cluster != asked.non_portable_cluster => text.str("non_portable_cluster = true"),
        Some(cluster) => text.str("cluster = ").size(cluster),
        None => text.str("the launch without `cluster`"),
    };
    if let Some(grid) = changed(asked, fixed, Key::Grid) {
        text.str(" with grid = ").size(grid);
    }
    if let Some(block) = changed(asked, fixed, Key::Block) {
        text.str(" and block = ").size(block);
    }
    in_place_of_elements(text, asked, fixed).str(" is legal");
}

const fn geometry(text: &mut Text, asked: &Request, fix: &Fix) {
    text.help();
    match fix.remedy {
        Remedy::Swapped => text.str("grid and block look swapped: "),
        Remedy::Moved(_) => text.str("put that size on x: "),
        Remedy::TooLarge => text.str("no legal launch has that many threads, so let each thread loop: "),
        Remedy::Resized | Remedy::Folded | Remedy::Partial => text,
    };
    let (block, grid) = (changed(asked, &fix.request, Key::Block), changed(asked, &fix.request, Key::Grid));
    if let Some(block) = block {
        text.str("block = ").size(block).str(if grid.is_some() { " with " } else { "" });
    }
    match (block, grid, &fix.request.cluster) {
        (_, Some(grid), _) => text.str("grid = ").size(grid),
        (None, None, Some(cluster)) => text.str("cluster = ").size(cluster),
        _ => text,
    };
    in_place_of_elements(text, asked, &fix.request);
    match fix.remedy {
        Remedy::Resized if asked.elements.is_some() => text.str(" covers the elements"),
        Remedy::Resized if has_zero(asked, Key::Grid) || has_zero(asked, Key::Block) => {
            text.str(" is legal; an unused axis is 1")
        }
        Remedy::Resized => text.str(" covers the same threads"),
        Remedy::Swapped | Remedy::TooLarge => text.str(" is legal"),
        Remedy::Moved(Axis::Y) => text.str(" is legal, with blockIdx.x and blockIdx.y exchanged in the kernel"),
        Remedy::Moved(_) => text.str(" is legal, with blockIdx.x and blockIdx.z exchanged in the kernel"),
        Remedy::Folded => text.str(" has as many threads, if the kernel builds its index from all axes"),
        Remedy::Partial if block.is_some() && asked.size(Key::Grid).is_some() => {
            text.str(" is legal; size the grid to cover the same threads")
        }
        Remedy::Partial => text.str(" is legal"),
    };
}

const fn in_place_of_elements<'t>(text: &'t mut Text, asked: &Request, fixed: &Request) -> &'t mut Text {
    text.str(if asked.elements.is_some() && fixed.elements.is_none() { " in place of `elements`" } else { "" })
}

const fn has_zero(request: &Request, key: Key) -> bool {
    matches!(request.size(key), Some(size) if size.has_zero())
}

/// The new size of `key`, if the fix has one.
const fn changed<'r>(asked: &Request, fixed: &'r Request, key: Key) -> Option<&'r Extent> {
    match (asked.size(key), fixed.size(key)) {
        (Some(old), Some(new)) if old.same_as(new) => None,
        (_, new) => new,
    }
}
