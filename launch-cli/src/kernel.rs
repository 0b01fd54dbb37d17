//! Gathers what the flags tell of the kernel.

use std::path::Path;

use launch_core::__private::KernelFacts;
use launch_ptx::{Assumption, Entry};

use crate::BadInput;
use crate::flags::Flags;

/// The kernel, and what the reader of its PTX had to assume.
pub(crate) struct Gathered {
    pub(crate) facts: KernelFacts,
    pub(crate) assumptions: Vec<String>,
}

pub(crate) fn gather(flags: &Flags) -> Result<Gathered, BadInput> {
    let (declared, assumptions) = match &flags.ptx {
        Some(path) => {
            let entry =
                from_ptx(path, flags.kernel.as_deref()).map_err(|error| format!("{}: {error}", path.display()))?;
            (entry.facts, entry.assumptions)
        }
        None => (KernelFacts::UNKNOWN, Vec::new()),
    };
    let words = |assumption| match assumption {
        Assumption::Shared(_) if flags.static_shared.is_some() => None,
        Assumption::Shared(_) => Some(format!("{assumption}; `nvcc -Xptxas -v` prints the bytes for --static-shared")),
        _ => Some(assumption.to_string()),
    };
    let facts = KernelFacts {
        registers: flags.registers.unwrap_or(declared.registers),
        static_shared: flags.static_shared.unwrap_or(declared.static_shared),
        ..declared
    };
    Ok(Gathered { facts, assumptions: assumptions.into_iter().filter_map(words).collect() })
}

fn from_ptx(path: &Path, name: Option<&str>) -> Result<Entry, BadInput> {
    let mut module = launch_ptx::scan(&launch_ptx::read(path)?)?;
    let at = match name {
        Some(name) => module.find(name)?,
        None if module.entries.len() == 1 => 0,
        None => return Err(format!("it has several kernels; pick one with --kernel:{}", module.choices()).into()),
    };
    Ok(module.entries.swap_remove(at))
}
