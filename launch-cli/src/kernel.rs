//! Gathers what the flags tell of the kernel.

use std::path::Path;

use launch_core::__private::{KernelFacts, Parameter};
use launch_ptx::{Assumption, Entry, Inferred, Outline, Param};

use crate::BadInput;
use crate::flags::Flags;

/// The kernel, and what the reader of its PTX had to assume.
pub(crate) struct Gathered {
    pub(crate) facts: KernelFacts,
    pub(crate) ptx: Option<FromPtx>,
    pub(crate) assumptions: Vec<String>,
}

/// A kernel, and the file that it is in.
pub(crate) struct FromPtx {
    pub(crate) text: Vec<u8>,
    pub(crate) entry: Entry,
    pub(crate) signature: Inferred,
}

impl FromPtx {
    /// Its parameters, if they are certain. A violation keeps a name for good, so they are never freed.
    pub(crate) fn parameters(&self) -> Option<Vec<Parameter>> {
        let parameter =
            |param: &Param| Parameter { size: param.size, kind: param.kind, name: param.name.clone().leak() };
        Some(self.entry.params.as_ref()?.iter().map(parameter).collect())
    }
}

pub(crate) fn gather(flags: &Flags) -> Result<Gathered, BadInput> {
    let read =
        |path: &Path| from_ptx(path, flags.kernel.as_deref()).map_err(|error| format!("{}: {error}", path.display()));
    let ptx = flags.ptx.as_deref().map(read).transpose()?;
    let declared = ptx.as_ref().map_or(KernelFacts::UNKNOWN, |ptx| ptx.entry.facts);
    let words = |assumption: &Assumption| match assumption {
        Assumption::Shared(_) if flags.static_shared.is_some() => None,
        Assumption::Shared(_) => Some(format!("{assumption}; `nvcc -Xptxas -v` prints the bytes for --static-shared")),
        _ => Some(assumption.to_string()),
    };
    let facts = KernelFacts {
        registers: flags.registers.unwrap_or(declared.registers),
        static_shared: flags.static_shared.unwrap_or(declared.static_shared),
        habits: ptx.as_ref().map(|ptx| ptx.signature.habits),
        ..declared
    };
    let assumptions = ptx.iter().flat_map(|ptx| &ptx.entry.assumptions).filter_map(words).collect();
    Ok(Gathered { facts, ptx, assumptions })
}

fn from_ptx(path: &Path, name: Option<&str>) -> Result<FromPtx, BadInput> {
    let text = launch_ptx::read(path)?;
    let mut module = launch_ptx::scan(&text)?;
    let outline = Outline::read(&text).ok();
    let signature = |entry: &Entry| Inferred::read(entry, &text, outline.as_ref());
    let at = match name {
        Some(name) => module.find(name)?,
        None if module.entries.len() == 1 => 0,
        None => {
            let choices = module.choices(|entry| signature(entry).tuple(entry));
            return Err(format!("it has several kernels; pick one with --kernel:{choices}").into());
        }
    };
    let entry = module.entries.swap_remove(at);
    Ok(FromPtx { signature: signature(&entry), entry, text })
}
