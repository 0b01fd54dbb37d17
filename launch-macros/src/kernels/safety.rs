//! Decides for each kernel of a module whether its launches need `unsafe`.

use launch_image::Image;
use launch_ptx::Entry;

/// Whether the launches of a kernel need `unsafe`.
#[derive(Clone)]
#[cfg_attr(not(feature = "guard"), expect(dead_code))]
pub(super) enum Safety {
    /// They do, since its module is not `#[safe]`.
    NotAsked,
    /// They do not.
    Guardable,
    /// They do, for this reason.
    NotGuardable(String),
}

/// The safety of each of `kernels` in a `#[safe]` module. A kernel must be guardable in every member of the image.
#[cfg(feature = "guard")]
pub(super) fn of_safe_module(image: &Image<'_>, kernels: &[Entry]) -> Vec<Safety> {
    use launch_guard::{Kernel, Mode, NotGuardable};

    let outline = |member: &launch_image::Member<'_>| Some(launch_ptx::Outline::read(&member.ptx.as_ref()?.text));
    let outlines = Vec::from_iter(image.members.iter().map(outline));
    let check = |kernel: &Entry| -> Result<(), NotGuardable> {
        let sources = (0..image.members.len()).map(|member| image.source(member, &kernel.name));
        let mut sources = sources.collect::<Option<Vec<_>>>().ok_or(NotGuardable::NoPtx)?;
        sources.sort_by_key(|source| source.member);
        sources.dedup_by_key(|source| source.member);
        sources.iter().try_for_each(|source| {
            let outline = outlines[source.member].as_ref().ok_or(NotGuardable::NoPtx)?;
            let outline = outline.as_ref().map_err(|error| NotGuardable::Undecoded(error.to_string()))?;
            Kernel::decode(source.text, outline, &kernel.name)?.check_guardable(Mode::Safe)
        })
    };
    let safety =
        |kernel| check(kernel).map_or_else(|why| Safety::NotGuardable(why.to_string()), |()| Safety::Guardable);
    kernels.iter().map(safety).collect()
}

/// The parser has refused `#[safe]`.
#[cfg(not(feature = "guard"))]
pub(super) fn of_safe_module(_: &Image<'_>, kernels: &[Entry]) -> Vec<Safety> {
    vec![Safety::NotAsked; kernels.len()]
}
