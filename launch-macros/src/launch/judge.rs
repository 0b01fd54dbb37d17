//! Judges what the literals of a call decide, by the rules of `launch-core`.

use launch_core::__private::{Bounds, Case, Choice, Extent, Kernel, Key, Request, place};
use launch_core::Axis;

use super::Macro;
use super::model::{Call, Entry, Objection, Value, unknown_flag};
use super::term::{Level, Term};
use crate::errors::Errors;
use crate::target::Target;

pub(super) fn judge(call: &mut Call, errors: &mut Errors) {
    let targets = match call.target() {
        // Only const evaluation can say whose limit is broken, and find a fix for all of them.
        Some(Target::Const(_)) => return,
        Some(Target::Named(rows)) => rows.targets(),
        None => None,
    };
    let case = match call.kind {
        Macro::Launch => Case::new(request(call), *Bounds::of_targets(targets.as_ref()), Kernel::UNKNOWN),
        Macro::Config => Case::config(request(call), targets.as_ref()),
    };
    for violation in case.violations() {
        let place = place(&violation);
        let Some(entry) = call.entries.iter_mut().find(|entry| entry.key == place.key) else { continue };
        let axis = match (&entry.value, place.item) {
            (Value::Axes(axes), Some(axis)) => axes.get(axis),
            _ => None,
        };
        let written = axis.map_or(&entry.written, |axis| &axis.written);
        match call.kind {
            Macro::Launch => {
                call.objections.push(Objection { written: written.clone(), message: violation.to_string() })
            }
            Macro::Config => {
                errors.add(written, violation);
                entry.is_blamed = true;
            }
        }
    }
}

fn request(call: &Call) -> Request {
    let choice = |key| match call.get(key) {
        None => Choice::Omitted,
        Some(Entry { value: Value::Auto, .. }) => Choice::Auto,
        Some(entry) => Choice::Sized(extent(entry)),
    };
    let flag = |key| match call.get(key).map(|entry| &entry.value) {
        None => false,
        Some(Value::Flag(Term { level: Level::Literal(flag), .. })) => *flag,
        Some(_) => unknown_flag(key),
    };
    Request {
        grid: choice(Key::Grid),
        elements: call.get(Key::Elements).map(extent),
        block: choice(Key::Block),
        shared: call.get(Key::Shared).map_or(Request::new().shared, extent),
        cluster: call.get(Key::Cluster).map(extent),
        non_portable_cluster: flag(Key::NonPortableCluster),
        cooperative: flag(Key::Cooperative),
    }
}

fn extent(entry: &Entry) -> Extent {
    let Value::Axes(axes) = &entry.value else { return Extent::UNKNOWN };
    axes.iter().zip(Axis::ALL).fold(Extent::new([1; 3]), |extent, (term, axis)| match term.level {
        Level::Literal(value) => extent.with(axis, value),
        _ => extent.without(axis),
    })
}
