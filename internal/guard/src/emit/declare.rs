//! Names and declarations.

use std::fmt::Write;

use launch_ptx::ir::{Op, Space, Storage, System, Variable};

use crate::error::NotGuardable;
use crate::options::Variables;
use crate::plan::Plan;
use crate::region::Start;
use crate::table::SLOTS;

/// The new name of the variable at this position. The number at its end sets it apart from all other names.
pub(super) fn variable_name(plan: &Plan<'_>, at: usize) -> String {
    let variable = &plan.kernel.code.variables[at];
    match (variable.storage, plan.options.variables) {
        // The host finds these by their names.
        (Storage::Module, Variables::Own) if !variable.name.starts_with('%') => variable.name.clone(),
        _ => format!("{}_{at}", variable.name.replace('%', "_")),
    }
}

pub(super) fn function_name(plan: &Plan<'_>, at: usize) -> String {
    let name = &plan.kernel.code.functions[at].name;
    if at == 0 { name.clone() } else { format!("{}_f{at}", name.replace('%', "_")) }
}

pub(super) fn system_name(system: System) -> &'static str {
    match system {
        System::Print => "vprintf",
        System::Allocate => "malloc",
        System::Free => "free",
        System::FailAssertion => "__assertfail",
    }
}

fn is_scalar(variable: &Variable) -> bool {
    variable.space == Space::Param && variable.bytes == Some(variable.element_size.into()) && variable.element_size <= 8
}

/// The alignment that the new module declares `variable` with. That of `.ptr .align 16` is the pointee's, and is dropped.
pub(super) fn alignment(variable: &Variable) -> u32 {
    if is_scalar(variable) { variable.element_size } else { variable.alignment.max(variable.element_size) }
}

/// The declaration of the variable at this position, after its state space.
pub(super) fn declarator(plan: &Plan<'_>, at: usize) -> String {
    let (variable, name) = (&plan.kernel.code.variables[at], variable_name(plan, at));
    match variable.bytes {
        _ if is_scalar(variable) => format!(".b{} {name}", 8 * variable.element_size),
        bytes => format!(".align {} .b8 {name}[{}]", alignment(variable), bytes.unwrap_or(0)),
    }
}

/// The declarations before the first function.
pub(super) fn module_level(plan: &Plan<'_>) -> Result<String, NotGuardable> {
    let (code, mut text) = (&plan.kernel.code, format!(".global .align 8 .b64 guard_claims[{SLOTS}];\n"));
    for (system, result, parameters) in [
        (System::Print, "(.param .b32 result) ", ".param .b64 format, .param .b64 arguments"),
        (System::Allocate, "(.param .b64 result) ", ".param .b64 size"),
        (System::Free, "", ".param .b64 pointer"),
        (
            System::FailAssertion,
            "",
            ".param .b64 message, .param .b64 file, .param .b32 line, .param .b64 function, .param .b64 size",
        ),
    ] {
        if code.instructions.iter().any(|instruction| matches!(instruction.op, Op::SystemCall(own, _) if own == system))
        {
            _ = writeln!(text, ".extern .func {result}{}({parameters});", system_name(system));
        }
    }
    for (at, string) in plan.supported.calls.strings.iter().enumerate() {
        _ = writeln!(text, ".global .align 1 .b8 guard_string{at}[{}]{};", string.len(), initializer(string));
    }

    // In their old order, so that the shared arrays need the same padding.
    let declared = plan.regions.all.iter().filter(|region| region.owner.is_none());
    let mut declared: Vec<_> =
        declared.filter_map(|region| if let Start::Declared(at) = region.start { Some(at) } else { None }).collect();
    declared.sort_by_key(|&at| code.variables[at].span.start);
    for at in declared {
        let variable = &code.variables[at];
        _ = match variable.storage {
            Storage::Shared => writeln!(text, ".shared {};", declarator(plan, at)),
            Storage::DynamicShared => {
                let aliases = code.variables.iter().filter(|other| other.storage == Storage::DynamicShared);
                writeln!(
                    text,
                    ".extern .shared .align {} .b8 {}[];",
                    aliases.map(alignment).max().unwrap_or(1),
                    variable_name(plan, at)
                )
            }
            _ => {
                let bytes = variable
                    .initial_bytes(plan.kernel.text)
                    .ok_or_else(|| NotGuardable::Initializer(variable.name.clone()))?;
                writeln!(text, ".global {}{};", declarator(plan, at), initializer(&bytes))
            }
        };
    }
    Ok(text)
}

fn initializer(bytes: &[u8]) -> String {
    let numbers: Vec<_> = bytes.iter().map(u8::to_string).collect();
    if bytes.is_empty() { String::new() } else { format!(" = {{{}}}", numbers.join(", ")) }
}
