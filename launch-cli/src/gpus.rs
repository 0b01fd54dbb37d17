//! Gathers the GPUs that the flags name.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use launch_core::{Gpu, Targets};

use crate::described::DescribedGpu;
use crate::flags::Flags;
use crate::{BadInput, printout};

/// A printout of 16 GPUs is about 64 KiB.
const MAX_PRINTOUT: u64 = 1 << 20;

/// The GPUs of `--target`, `--device-query` and `--gpu`. There is at least one, unless `--emit-guarded` is given.
pub(crate) fn gather(flags: &Flags) -> Result<Vec<DescribedGpu>, BadInput> {
    let targets = flags.target.iter().copied().reduce(Targets::union);
    let mut gpus: Vec<_> =
        targets.iter().flat_map(Targets::iter).map(|target| DescribedGpu::new(Gpu::of_target(target), None)).collect();
    if let Some(path) = &flags.device_query {
        let name = if path == "-" { "standard input".into() } else { path.to_string_lossy() };
        gpus.extend(from_printout(path, flags.device).map_err(|error| format!("{name}: {error}"))?);
    }
    if let Some(ordinal) = flags.gpu {
        gpus.push(live(ordinal)?);
    }
    if flags.sms.is_some() && gpus.iter().all(|described| described.gpu.sms.is_some()) {
        return Err("--sms completes a --target, but this GPU tells its own; leave it out".into());
    }
    for DescribedGpu { gpu, .. } in &mut gpus {
        gpu.sms = gpu.sms.or(flags.sms);
    }
    Ok(gpus)
}

fn from_printout(path: &Path, only: Option<u32>) -> Result<Vec<DescribedGpu>, BadInput> {
    let source: Box<dyn Read> = if path == "-" { Box::new(std::io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    if source.take(MAX_PRINTOUT + 1).read_to_end(&mut bytes)? as u64 > MAX_PRINTOUT {
        return Err(format!("it is larger than the limit of {} MiB for a printout", MAX_PRINTOUT >> 20).into());
    }
    printout::read(&encoding_rs::UTF_8.decode(&bytes).0, only)
}

#[cfg(feature = "gpu")]
fn live(ordinal: usize) -> Result<DescribedGpu, BadInput> {
    use launch_runtime::cudarc::driver::result::device;

    let gpu = launch_runtime::gpu(ordinal)?;
    Ok(DescribedGpu::new(gpu, Some(device::get_name(device::get(ordinal.try_into()?)?)?)))
}

#[cfg(not(feature = "gpu"))]
fn live(_: usize) -> Result<DescribedGpu, BadInput> {
    Err("--gpu needs the `gpu` feature, and this launch-check was built without it".into())
}
