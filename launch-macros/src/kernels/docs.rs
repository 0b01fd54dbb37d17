//! Writes the docs of a kernel's field.

use std::fmt::Write;

use launch_core::__private::Kind;
use launch_ptx::{Entry, Param};

use super::safety::Safety;
use super::source::Kernel;

/// Formats `text` as inline Markdown code. The fence is longer than any run of backticks in `text`.
pub(super) fn code(text: &str) -> String {
    let fence = "`".repeat(text.matches('`').count() + 1);
    format!("{fence} {} {fence}", text.replace(char::is_control, " "))
}

/// Escapes `words` for Markdown, since they may quote the PTX.
fn text(words: &str) -> String {
    let escaped = |part: &str| part.replace(char::is_control, " ").replace('[', "\\[").replace('<', "\\<");
    let parts = words.split('`').enumerate().map(|(at, part)| if at % 2 == 0 { escaped(part) } else { code(part) });
    parts.collect()
}

/// A sentence with the kernel's registers and static shared memory, if it comes from a cubin.
fn resources(Entry { facts, .. }: &Entry) -> Option<String> {
    let (target, registers, shared) =
        (facts.built_for.filter(|_| facts.is_cubin)?, facts.registers, facts.static_shared);
    Some(format!("For {target} it has {registers} registers and {shared} bytes of static shared memory."))
}

/// The docs of `kernel`'s field.
pub(super) fn docs(kernel: &Kernel) -> String {
    let (entry, signature) = (&kernel.builds[0], kernel.signature.as_ref());
    let mut docs = format!(
        "The kernel {}",
        code(&launch_image::Name(&entry.name).signature().unwrap_or_else(|| entry.name.clone()))
    );
    let tuple = signature.and_then(|signature| signature.tuple(entry));
    docs += &tuple.as_ref().map_or(".\n\n".to_owned(), |tuple| format!(", which takes `{tuple}`.\n\n"));
    for (at, Param { size, kind, .. }) in entry.params.iter().flatten().enumerate().filter(|_| tuple.is_none()) {
        let takes = match (kind, size) {
            (Kind::Float, _) => format!("an `f{}`", u64::from(*size) * 8),
            (Kind::Integer, 8) => "a buffer, or an integer of 8 bytes".to_owned(),
            (Kind::Integer, _) => format!("an integer of {size} bytes"),
            _ => format!("a value of {size} bytes"),
        };
        _ = writeln!(docs, "{}. {takes}", at + 1);
    }
    let facts = &entry.facts;
    let notes = [
        match &kernel.safety {
            Safety::NotAsked => None,
            Safety::Guardable => Some("Its launches are guarded, and need no `unsafe`.".to_owned()),
            Safety::NotGuardable(why) => Some(format!("Its launches need `unsafe`, since {}.", text(why))),
        },
        signature
            .filter(|signature| signature.launch_usage.needs_dynamic_shared)
            .map(|_| "It uses dynamic shared memory.".to_owned()),
        facts.max_threads.map(|most| format!("A block has at most {most} threads.")),
        facts.required_block.map(|block| format!("The block is {block}.")),
        facts.required_cluster.map(|cluster| format!("The cluster is {cluster}.")),
        facts.max_cluster.map(|most| format!("A cluster has at most {most} blocks.")),
        (facts.static_shared > 0 && !facts.is_cubin)
            .then(|| format!("It has at least {} bytes of static shared memory.", facts.static_shared)),
        (!kernel.has_ptx).then(|| {
            "Where the image has no PTX of it, there is no dry run, no strict check, and an integer passes for a float.".into()
        }),
    ];
    let assumed = entry.assumptions.iter().map(|assumption| format!("Assumed: {assumption}."));
    notes
        .into_iter()
        .flatten()
        .chain(kernel.builds.iter().filter_map(resources))
        .chain(assumed)
        .fold(docs, |docs, note| format!("{docs}\n{note}"))
}
