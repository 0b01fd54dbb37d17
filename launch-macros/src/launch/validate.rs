//! Checks a call as far as its literals allow, by the rules of `launch-core`.

use launch_core::__private::{Bounds, Case, Choice, Extent, KernelFacts, Key, Request, ValueKind, place};
use launch_core::Axis;

use super::Macro;
use super::model::{DeferredError, Setting, Site, Value};
use super::term::{Level, Term};
use crate::errors::Errors;
use crate::target::Target;

pub(super) fn validate(site: &mut Site, errors: &mut Errors) {
    let targets = match site.target() {
        // The macro cannot see the targets in a const, so const evaluation does the whole check.
        Some(Target::Const(_)) => return,
        Some(Target::Named(rows)) => rows.targets(),
        None => None,
    };
    let case = match site.kind {
        Macro::Launch => Case::new(request(site), *Bounds::of_targets(targets.as_ref()), KernelFacts::UNKNOWN),
        Macro::Config => Case::config(request(site), targets.as_ref()),
    };
    for violation in case.violations() {
        let place = place(&violation);
        let Some(setting) = site.settings.iter_mut().find(|setting| setting.key == place.key) else { continue };
        let axis = match (&setting.value, place.item) {
            (Value::Axes(axes), Some(axis)) => axes.get(axis),
            _ => None,
        };
        let written = axis.map_or(&setting.written, |axis| &axis.written);
        match site.kind {
            Macro::Launch => {
                site.deferred_errors.push(DeferredError { written: written.clone(), message: violation.to_string() })
            }
            Macro::Config => {
                errors.add(written, violation);
                setting.has_error = true;
            }
        }
    }
}

/// The request that the literals give. Every other value is unknown.
fn request(site: &Site) -> Request {
    let config = site.get(Key::Config).map(|_| Extent::UNKNOWN);
    let choice = |key| match site.get(key) {
        None if let Some(unknown) = config => Choice::Sized(unknown),
        None => Choice::Omitted,
        Some(Setting { value: Value::Auto, .. }) => Choice::Auto,
        Some(setting) => Choice::Sized(extent(setting)),
    };
    let flag = |key| match site.get(key).map(|setting| &setting.value) {
        None => false,
        Some(Value::Flag(Term { level: Level::Literal(flag), .. })) => *flag,
        Some(_) => key.value_kind() == ValueKind::Flag { unknown: true },
    };
    Request {
        grid: choice(Key::Grid),
        elements: site.get(Key::Elements).map(extent),
        block: choice(Key::Block),
        shared: site.get(Key::Shared).map(extent).or(config),
        skip_empty: flag(Key::SkipEmpty),
        cluster: site.get(Key::Cluster).map(extent),
        non_portable_cluster: flag(Key::NonPortableCluster),
        cooperative: flag(Key::Cooperative),
        dependent: flag(Key::Dependent),
        checks: site.asked(),
    }
}

fn extent(setting: &Setting) -> Extent {
    let Value::Axes(axes) = &setting.value else { return Extent::UNKNOWN };
    axes.iter().zip(Axis::ALL).fold(Extent::new([1; 3]), |extent, (term, axis)| match term.level {
        Level::Literal(value) => extent.with(axis, value),
        _ => extent.without(axis),
    })
}
