//! Gathers what the flags tell of the kernel.

use std::path::Path;

use launch_core::__private::Kernel;

use crate::BadInput;
use crate::flags::Flags;

pub(crate) fn gather(flags: &Flags) -> Result<Kernel, BadInput> {
    let declared = match &flags.ptx {
        Some(path) => {
            from_ptx(path, flags.kernel.as_deref()).map_err(|error| format!("{}: {error}", path.display()))?
        }
        None => Kernel::UNKNOWN,
    };
    Ok(Kernel {
        registers: flags.registers.unwrap_or(declared.registers),
        static_shared: flags.static_shared.unwrap_or(declared.static_shared),
        ..declared
    })
}

fn from_ptx(path: &Path, name: Option<&str>) -> Result<Kernel, BadInput> {
    let module = launch_ptx::scan(&launch_ptx::read(path)?)?;
    match (name, &module.entries[..]) {
        (Some(name), entries) => Ok(entries[module.find(name)?].facts),
        (None, [only]) => Ok(only.facts),
        (None, entries) => {
            let names: String = entries.iter().map(|entry| format!("\n  {entry}")).collect();
            Err(format!("it has several kernels; pick one with --kernel:{names}").into())
        }
    }
}
