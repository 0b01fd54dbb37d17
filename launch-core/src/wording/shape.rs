//! The first line of a message about a shape: the value, the limit, and whose limit it is.

use super::text::Text;
use crate::check::case::Case;
use crate::check::rule::{Finding, Rule};
use crate::gpu::capability::Portability;
use crate::gpu::owner::Owner;
use crate::model::key::Key;
use crate::model::plan::Plan;
use crate::model::request::Choice;
use crate::size::extent::Extent;

pub(super) const fn first_line(text: &mut Text, finding: &Finding, case: &Case) {
    let Finding { rule, key, limit, owner, .. } = *finding;
    let (plan, value) = (case.plan(), finding.value.magnitude());
    let axis = match finding.axis {
        Some(axis) => axis.name(),
        None => "",
    };
    match rule {
        Rule::NegativeSize => {
            key_with_number(text, finding, axis).str(", but the least that it can be is ").num(limit);
        }
        Rule::OversizedNumber if matches!(key, Key::Elements) => {
            key_with_number(text, finding, axis).str(", but the most that it can be is ").num(limit);
        }
        Rule::OversizedNumber => {
            key_with_number(text, finding, axis).but_allows(owner, limit);
        }
        Rule::ZeroSize => {
            key_with_size(text, key, case, &plan).str(" has 0 on ").str(axis);
            text.str(", but ").owner(owner).str(" needs at least 1 on each axis");
        }
        Rule::GridAxis | Rule::BlockAxis => {
            let noun = match rule {
                Rule::GridAxis if case.kernel.grid_counts_clusters => "cluster",
                Rule::GridAxis => "block",
                _ => "thread",
            };
            key_with_size(text, key, case, &plan).str(" has ").count(value, noun).str(" on ").str(axis);
            text.but_allows(owner, limit).str(" on ").str(axis);
        }
        Rule::ThreadsPerBlock | Rule::LaunchBounds | Rule::Registers => {
            has(key_with_size(text, key, case, &plan), &plan.block).count(value, "thread");
            text.but_allows(owner, limit).str(" per block");
            if matches!(rule, Rule::Registers) {
                text.str(" for a kernel of ").count(case.bounds.registers as u128, "register").str(" a thread");
            }
        }
        Rule::RegistersPerThread => {
            text.str("the kernel has ").count(value, "register").str(" a thread").but_allows(owner, limit);
        }
        Rule::RequiredBlock | Rule::RequiredCluster => {
            let required =
                if matches!(key, Key::Block) { case.kernel.required_block } else { case.kernel.required_cluster };
            key_with_size(text, key, case, &plan).str(" has ").wide(value).str(" on ").str(axis);
            if let Some(required) = required {
                text.str(", but the kernel requires exactly ").axes(&Extent::of(required));
            }
        }
        Rule::Coverage => {
            key_with_size(text, key, case, &plan);
            if !plan.unit.may_be_one() {
                text.str(" of cluster ").axes(&plan.unit);
            }
            text.str(" of block ").axes(&plan.block).str(" covers ");
            key_with_size(
                covered(text, &plan).str(" threads, too few on ").str(axis).str(" for "),
                Key::Elements,
                case,
                &plan,
            );
        }
        Rule::SharedMemory if matches!(key, Key::Target) => {
            text.str("static shared memory is ").count(value, "byte").but_allows(owner, limit).str(" per block");
        }
        Rule::SharedMemory => {
            text.str("shared memory is ").count(value, "byte");
            if case.kernel.static_shared != 0 {
                text.str(" (")
                    .num(case.kernel.static_shared as u64)
                    .str(" static + ")
                    .num(plan.shared)
                    .str(" dynamic)");
            }
            text.but_allows(owner, limit).str(" per block");
        }
        Rule::ClusterUnsupported | Rule::ClusterSize => {
            if let Some(cluster) = &plan.cluster {
                has(key_with_size(text, key, case, &plan), cluster).count(value, "block");
            }
            if limit == 0 {
                text.str(", but ").owner(owner).str(" has no clusters");
            } else {
                let is_portable = limit < case.bounds.cluster.limit as u64;
                text.but_allows(owner, limit).str(if is_portable { " per portable cluster" } else { " per cluster" });
            }
        }
        Rule::ClusterDividesGrid => {
            key_with_size(text, key, case, &plan).str(" has ").count(value, "block").str(" on ").str(axis);
            key_with_size(text.str(", but "), Key::Cluster, case, &plan).str(" needs a multiple of ").num(limit);
        }
        Rule::MissingCluster => {
            text.str("the launch has no cluster, but the kernel needs one (`.explicitcluster`)");
        }
        Rule::CooperativeUnsupported => {
            text.str("the launch is cooperative, but ").owner(owner).str(" has no cooperative launches");
        }
        Rule::CooperativeGrid => {
            key_with_size(text.str("cooperative "), key, case, &plan).str(" has ").count(value, "block");
            text.str(", but ").owner(owner).str(" holds ").num(limit).str(" of them at once");
        }
        Rule::PtxTarget => ptx_target(text, case, owner),
        Rule::ArgumentCount | Rule::ArgumentSize | Rule::ArgumentType | Rule::ArgumentBytes => {}
        Rule::BufferOverrun
        | Rule::SharedOverrun
        | Rule::Misaligned
        | Rule::VariableOverrun
        | Rule::StrayAddress
        | Rule::InvalidBits
        | Rule::ForeignBuffer
        | Rule::RawAttribute
        | Rule::UnsafeOverlap => {}
        Rule::WrittenBorrow | Rule::ElementType | Rule::PointerExpected => {}
        Rule::UnusedAxis | Rule::MissingShared | Rule::MissingWait | Rule::AttributeHasKey => {}
        Rule::ShortGrid | Rule::ShortBlock | Rule::UnwrittenShared | Rule::MissingBarrier | Rule::WriteRace => {}
    }
}

/// Writes one number with its key, as in `grid.x is -1`.
const fn key_with_number<'t>(text: &'t mut Text, finding: &Finding, axis: &str) -> &'t mut Text {
    text.str(finding.key.name()).str(if axis.is_empty() { "" } else { "." }).str(axis);
    text.str(if finding.value.is_negative() { " is -" } else { " is " }).wide(finding.value.magnitude())
}

/// Writes a key with its size, as in `block (32, 32, 1)`. If the program did not write that size, says where it came
/// from.
pub(super) const fn key_with_size<'t>(text: &'t mut Text, key: Key, case: &Case, plan: &Plan) -> &'t mut Text {
    let request = &case.request;
    match (key, &request.elements, &plan.cluster) {
        (Key::Grid, Some(elements), _) if matches!(request.grid, Choice::Omitted) => {
            text.str("grid ").axes(&plan.grid).str(" for elements ").axes(elements)
        }
        (Key::Grid, ..) => text.str("grid ").axes(&plan.grid),
        (Key::Elements, Some(elements), _) => text.str("elements ").axes(elements),
        (Key::Cluster, _, Some(cluster)) => {
            text.str(if request.cluster.is_some() { "cluster " } else { "the kernel's cluster " }).axes(cluster)
        }
        _ => text.str("block ").axes(&plan.block),
    }
}

/// Writes the threads of the launch on each axis, with `_` for an unknown one.
const fn covered<'t>(text: &'t mut Text, plan: &Plan) -> &'t mut Text {
    let mut axis = 0;
    while axis < 3 {
        text.str(if axis == 0 { "(" } else { ", " });
        match plan.threads(axis) {
            Some(threads) => text.wide(threads),
            None => text.str("_"),
        };
        axis += 1;
    }
    text.str(")")
}

/// Writes "has", or "has at least" if the volume of `size` is only a lower bound.
const fn has<'t>(text: &'t mut Text, size: &Extent) -> &'t mut Text {
    text.str(if size.is_known() && size.volume() != u128::MAX { " has " } else { " has at least " })
}

const fn ptx_target(text: &mut Text, case: &Case, owner: Owner) {
    if let (Some(capability), false) = (owner.capability(), case.kernel.contents.is_empty()) {
        let number = capability.number() as u64;
        text.str("the image has ").str(case.kernel.contents).str(", but ").owner(owner).str(" can run none of that");
        text.help().str("build it for that GPU too, with `-gencode arch=compute_").num(number);
        text.str(",code=sm_").num(number).str("` for `nvcc -fatbin`");
        return;
    }
    let Some(ptx) = case.kernel.built_for else { return };
    text.str("the PTX is built for ").capability(ptx.capability).str(ptx.suffix());
    text.str(", but ").owner(owner).str(" cannot run that").help().str("it runs on ").capability(ptx.capability);
    text.str(match ptx.portability {
        Portability::Later => " and later GPUs",
        Portability::Family => " and later GPUs of its family",
        Portability::Exact => " alone",
    });
    if let Some(capability) = owner.capability() {
        text.str("; for this one, build it with `nvcc -ptx -arch=").capability(capability).str("`");
    }
}
