//! `--emit-guarded`, and whether a kernel can be guarded.

use std::path::Path;

use launch_analysis::Signature;
use launch_guard::{Kernel, Mode, NotGuardable, Options, Variables};
use launch_ptx::Outline;

use crate::BadInput;
use crate::kernel::Build;

/// `Ok` if a safe launch can guard the kernel, and otherwise a sentence that says why not.
pub(crate) fn guardable(build: &Build) -> Result<(), String> {
    with_kernel(build, |kernel| kernel.check_guardable(Mode::Safe))
}

/// Writes a module with the kernel guarded as for a safe launch. Its buffers are those that its signature allows.
pub(crate) fn emit(build: &Build, path: &Path) -> Result<(), BadInput> {
    let unknown = Signature::unknown(&build.entry);
    let signature = build.ptx.as_ref().map_or(&unknown, |ptx| &ptx.signature);
    let guarded = with_kernel(build, |kernel| {
        let (buffers, variables) = (&kernel.likely_buffers(signature), Variables::Own);
        kernel.guard(&Options {
            mode: Mode::Safe,
            buffers,
            are_aligned: false,
            allowed: &[],
            max_registers: None,
            variables,
        })
    });
    let guarded = guarded.map_err(|reason| format!("cannot guard `{}`: {reason}", build.entry.name))?;
    std::fs::write(path, guarded.ptx).map_err(|error| format!("cannot write {}: {error}", path.display()).into())
}

fn with_kernel<T>(build: &Build, work: impl FnOnce(&Kernel<'_>) -> Result<T, NotGuardable>) -> Result<T, String> {
    let text = &build.ptx.as_ref().ok_or_else(|| NotGuardable::NoPtx.to_string())?.text;
    let outline = Outline::read(text).map_err(|error| NotGuardable::Undecoded(error.to_string()).to_string())?;
    Kernel::decode(text, &outline, &build.entry.name)
        .and_then(|kernel| work(&kernel))
        .map_err(|reason| reason.to_string())
}
