//! The assumptions that a report lists, for what the flags do not say.

use launch_core::__private::Plan;
use launch_core::{Capability, Gpu, Target};

use crate::flags::Flags;
use crate::on_gpu::OnGpu;

pub(crate) fn assumptions(flags: &Flags, each: &[OnGpu], plan: &Plan) -> Vec<String> {
    let gpus: Vec<_> = each.iter().map(|on| on.gpu).collect();
    let lacks_sms = gpus.iter().any(|gpu| gpu.sms.is_none());
    let from = |major, minor| gpus.iter().any(|gpu| gpu.capability >= Capability::new(major, minor));
    let may_be_oversized =
        |gpu: &Gpu| gpu.capability == Capability::new(10, 7) || Target::new(gpu.capability).is_none();
    let is_past_default =
        each.iter().any(|on| !on.facts.is_cubin && on.facts.static_shared > on.gpu.limits.shared_per_block);
    let applying = [
        (
            flags.registers.is_none() && each.iter().any(|on| !on.facts.is_cubin),
            "registers do not limit the kernel; `nvcc -Xptxas -v` prints the number for --registers",
        ),
        (
            flags.static_shared.is_none() && flags.ptx.is_none(),
            "the kernel has no `__shared__` arrays; give their bytes with --static-shared",
        ),
        (lacks_sms, "nothing about the number of SMs, so figures are for one SM; give it with --sms"),
        (lacks_sms && flags.cooperative, "the cooperative grid fits on the GPU, which only --sms can tell"),
        (plan.cluster.is_some(), "clusters pack as single blocks do; a real GPU may hold fewer, and `launch!` asks it"),
        (
            is_past_default && from(9, 0),
            "CUDA 13 compiles the kernel, in the driver or for a target with the suffix `a`; nothing else allows this much static shared memory",
        ),
        (
            plan.shared > 0 && gpus.iter().any(may_be_oversized),
            "the kernel is not in the driver's oversized shared memory mode, which allows more; `launch!` asks it",
        ),
        (
            each.iter().any(|on| on.facts.is_desktop_cubin_on_tegra(on.gpu.capability)),
            "the Tegra chip runs a desktop GPU's cubin, which it does only from some CUDA version on; add a cubin for the chip, or PTX",
        ),
        (
            each.iter().any(|on| on.facts.is_cubin && on.build.is_some()),
            "CUDA_FORCE_PTX_JIT is not set; with it the driver ignores every cubin and compiles the PTX, or fails if there is none",
        ),
        (from(10, 0), "the kernel takes none of the virtual resources that also limit blocks per SM from sm_100 on"),
    ];
    applying.into_iter().filter(|&(applies, _)| applies).map(|(_, words)| words.to_owned()).collect()
}
