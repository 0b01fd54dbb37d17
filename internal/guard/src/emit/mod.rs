//! Writes the guarded module.
//!
//! Nothing of the old text is copied but the module's header, the kernel's directives and the operands of instructions
//! that compute. Every register, variable, function and label gets a new name, and all declarations, addresses and
//! branches are written from the IR. So the assembler cannot read a name or an address otherwise than the plan did.

#[macro_use]
mod writer;

mod ahead;
mod bounds;
mod counted;
mod declare;
mod function;
mod instruction;
mod products;
mod report;
mod words;
mod zero;

use std::collections::BTreeSet;

use launch_ptx::ir::without_comments;

use self::writer::{Module, Writer};
use crate::error::NotGuardable;
use crate::plan::Plan;
use crate::table::{HEADER, Limit, Table, Word};

/// The bytes of a kernel's parameters, before and from version 8.1 of PTX.
const PARAMETER_BYTES: [u64; 2] = [4096, 32764];

pub(crate) fn module(plan: &Plan<'_>) -> Result<(String, Table), NotGuardable> {
    let kernel = plan.kernel;
    let sizes = (0..plan.options.buffers.len()).map(|buffer| Word::Limit(buffer, Limit::BYTES));
    let mut words = Vec::from_iter(HEADER.into_iter().chain(sizes));
    words.extend(
        plan.regions
            .all
            .iter()
            .any(|region| region.start == crate::region::Start::Workspace)
            .then_some(Word::WorkspaceBytes),
    );
    let most_words = room_for_words(plan).min(Table::MOST_WORDS);
    if words.len() > most_words {
        return Err(NotGuardable::Parameters);
    }
    let mut module =
        Module { table: Table { words }, most_words, needs: vec![BTreeSet::new(); kernel.code.functions.len()] };

    let mut text = String::new();
    for span in kernel.outline.header() {
        text += &without_comments(span.of(kernel.text)).ok_or(NotGuardable::Operand(".target".to_owned()))?;
        text.push('\n');
    }
    text += ".address_size 64\n\n";
    text += &declare::module_level(plan)?;
    // A caller must know what its callees need.
    for &function in &plan.supported.graph.callees_first {
        text += &Writer::new(plan, &mut module, function).function()?;
    }
    if kernel.is_debug() {
        // ptxas takes `.target debug` only with these sections. It then leaves the code unoptimised, as the original is.
        text += "\n.section .debug_abbrev { }\n.section .debug_info { }\n";
    }
    Ok((text, module.table))
}

/// How many words of 8 bytes fit after the kernel's own parameters.
fn room_for_words(plan: &Plan<'_>) -> usize {
    let used = (plan.kernel.parameters())
        .fold(0u64, |end, own| end.next_multiple_of(declare::alignment(own).into()) + own.bytes.unwrap_or(0));
    let most = PARAMETER_BYTES.into_iter().find(|&most| used <= most).unwrap_or(0);
    (most.saturating_sub(used.next_multiple_of(8)) / 8) as usize
}
