//! The object of `--json`. Keys may be added; none is removed or changes its meaning.

use launch_core::__private::Extent;
use launch_core::{Axis, Violation};
use serde_json::{Number, Value, json};

use crate::analysis::{Analysis, OnGpu};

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
    })
}

fn bound_by(on: &OnGpu) -> Option<&'static str> {
    on.occupancy.map(|occupancy| occupancy.bound_by.name())
}

fn violations(found: &[Violation]) -> Value {
    let object = |violation: &Violation| {
        json!({
            "rule": violation.rule().name(),
            "axis": violation.axis().map(Axis::name),
            "value": wide(violation.value().magnitude()),
            "limit": violation.limit(),
            "owner": violation.owner().to_string(),
            "message": violation.to_string(),
        })
    };
    found.iter().map(object).collect()
}

fn size(size: &Extent) -> Value {
    if size.is_known() { json!(size.axes()) } else { Value::Null }
}

/// Past 64 bits, which no reader of JSON keeps exactly, a number is a string of its digits.
fn wide(number: u128) -> Value {
    Number::from_u128(number).map_or_else(|| number.to_string().into(), Value::Number)
}
