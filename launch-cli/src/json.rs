//! The object of `--json`. Keys may be added; none is removed or changes its meaning.

use launch_core::__private::{Extent, Kind};
use launch_core::{Axis, Dim3, Violation, Witness};
use launch_ptx::Param;
use serde_json::{Number, Value, json};

use crate::analysis::Analysis;
use crate::dry_run::DryRun;
use crate::kernel::Build;
use crate::on_gpu::OnGpu;
use crate::threads::Comparison;

pub(crate) fn object(analysis: &Analysis) -> Value {
    let Analysis { plan, gpus, .. } = analysis;
    let emptiest = gpus.iter().min_by_key(|on| on.blocks_per_sm());
    // `None` sorts first, so a figure that one GPU lacks is null.
    let least = |figure: fn(&OnGpu) -> Option<u64>| gpus.iter().map(figure).min().flatten();
    json!({
        "legal": analysis.violations.is_empty(),
        "violations": violations(&analysis.violations),
        "blocks_per_sm": emptiest.map(OnGpu::blocks_per_sm),
        "bound_by": emptiest.and_then(bound_by),
        "max_resident_threads": least(|on| on.gpu.max_resident_threads()),
        "resident_threads": least(OnGpu::resident_threads),
        "grid": if plan.is_empty { json!([0, 0, 0]) } else { size(&plan.grid) },
        "block": size(&plan.block),
        "recommended_block": size(&analysis.recommended),
        "kernel": gpus.iter().filter(|on| on.build.is_some()).max_by_key(|on| on.facts.registers).and_then(kernel),
        "checks": analysis.checks().iter().map(|check| check.to_string()).collect::<Value>(),
        "dry_run": analysis.dry_run.as_ref().map(dry_run),
        "threads": analysis.threads.as_ref().map(threads),
        "assumptions": analysis.assumptions,
        "gpus": gpus.iter().map(|on| gpu(on, analysis)).collect::<Value>(),
    })
}

fn gpu(on: &OnGpu, analysis: &Analysis) -> Value {
    let device = match on.gpu.owner() {
        launch_core::Owner::Device { ordinal, .. } => Some(ordinal),
        _ => None,
    };
    json!({
        "target": on.gpu.capability.to_string(),
        "device": device,
        "name": on.name,
        "sms": on.gpu.sms,
        "legal": on.violations.is_empty(),
        "violations": violations(&on.violations),
        "blocks_per_sm": on.blocks_per_sm(),
        "bound_by": bound_by(on),
        "max_resident_threads": on.gpu.max_resident_threads(),
        "resident_threads": on.resident_threads(),
        "waves": on.waves(&analysis.plan).map(wide),
        "kernel": kernel(on),
    })
}

fn kernel(on: &OnGpu) -> Option<Value> {
    let build @ Build { entry, ptx } = on.build.as_deref()?;
    Some(json!({
        "name": entry.name,
        "registers": on.registers(),
        "static_shared": on.facts.static_shared,
        "parameters": entry.params.as_ref().map(|params| params.iter().map(parameter).collect::<Value>()),
        "signature": ptx.as_ref().and_then(|ptx| ptx.signature.arguments(entry)),
        "guardable": crate::guard::guardable(build).map_or_else(Value::from, |()| true.into()),
    }))
}

fn parameter(param: &Param) -> Value {
    let kind = match param.kind {
        Kind::Integer => "integer",
        Kind::Float => "float",
        Kind::Pointer => "pointer",
        Kind::Bytes => "bytes",
    };
    json!({ "name": param.name, "size": param.size, "kind": kind })
}

fn dry_run(dry_run: &DryRun) -> Value {
    let threads = match dry_run {
        DryRun::Made(report) => report.threads,
        DryRun::Skipped(_) => 0,
    };
    json!({ "threads": threads, "gaps": dry_run.gaps() })
}

fn threads(comparison: &Comparison) -> Value {
    let blocks = if let Comparison::Made { verdict, .. } = comparison { verdict.blocks } else { 0 };
    json!({ "blocks": blocks, "gaps": comparison.gaps() })
}

fn bound_by(on: &OnGpu) -> Option<&'static str> {
    on.occupancy.map(|occupancy| occupancy.bound_by.name())
}

fn violations(found: &[Violation]) -> Value {
    let object = |violation: &Violation| {
        json!({
            "rule": violation.rule().name(),
            "axis": violation.axis().map(Axis::name),
            "argument": violation.argument(),
            "value": signed(violation.value()),
            "limit": violation.limit(),
            "owner": violation.owner().to_string(),
            "message": violation.to_string(),
            "witness": violation.witness().map(witness),
        })
    };
    found.iter().map(object).collect()
}

fn witness(witness: Witness) -> Value {
    let index = |Dim3 { x, y, z }| [x, y, z];
    json!({
        "thread": index(witness.thread),
        "block": index(witness.block),
        "argument": witness.argument,
        "offset": witness.offset,
        "size": witness.size,
        "access": if witness.is_write { "write" } else { "read" },
    })
}

fn size(size: &Extent) -> Value {
    if size.is_known() { json!(size.axes()) } else { Value::Null }
}

fn signed(number: launch_core::Number) -> Value {
    if !number.is_negative() {
        return wide(number.magnitude());
    }
    let negative = 0i128.checked_sub_unsigned(number.magnitude()).and_then(Number::from_i128);
    negative.map_or_else(|| number.to_string().into(), Value::Number)
}

/// A JSON number, or a string of digits past 64 bits, where JSON parsers would round it.
fn wide(number: u128) -> Value {
    Number::from_u128(number).map_or_else(|| number.to_string().into(), Value::Number)
}
