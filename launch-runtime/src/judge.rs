//! Judges any launch against its targets, its device and its kernel, and settles what is `auto`.

use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult;
use launch_core::__private::{Bounds, Case, Choice, Kernel, Request};
use launch_core::Violation;

use crate::Launched;
use crate::call::Call;
use crate::error::Failure;
use crate::facts::Facts;

/// The launch that `request` stands for, with the kernel's attributes ready for it. The violations of
/// its arguments, `also`, are reported with its own.
pub(crate) fn judge(
    call: &Call<'_>,
    request: &Request,
    facts: &Facts,
    also: Vec<Violation>,
) -> Result<Launched, Failure> {
    let function = call.function;
    let mut case = case(call, request, facts)?.with_auto_block(&[facts.gpu]).with_sms_of(&[facts.gpu]);
    if let Some(cluster) = case.plan().cluster.filter(|_| facts.gpu.limits.max_cluster > 0) {
        let most = if request.non_portable_cluster {
            facts.gpu.limits.max_cluster
        } else {
            facts.gpu.limits.max_portable_cluster
        };
        let blocks =
            cluster.axes().iter().fold(1u64, |blocks, &axis| blocks.saturating_mul(axis.max(1))).min(most.into());
        if let Some(limit) = facts.hidden_cluster_limit(function, launch_core::Dim3::new(blocks as u32, 1, 1))? {
            case = case.with_cluster(limit);
        }
    }
    Failure::unless_legal(case.violations().chain(also))?;

    // A legal size fits the driver's types, so this is the answer only to a broken driver's limits.
    let unfit = || Failure::Driver(DriverError(CUresult::CUDA_ERROR_INVALID_VALUE));
    let plan = case.plan();
    let cluster = plan.cluster.and_then(|cluster| cluster.dim3()).filter(|_| facts.gpu.limits.max_cluster > 0);
    let (block, shared) = (plan.block.dim3().ok_or_else(unfit)?, u32::try_from(plan.shared).map_err(|_| unfit())?);
    if !plan.is_empty {
        facts.allow_shared(function, shared)?;
        if request.cooperative || request.grid == Choice::Auto {
            case = case.with_resident(facts.resident(function, block, shared, cluster)?);
            Failure::unless_legal(case.violations())?;
        }
    }
    Ok(Launched { shape: case.plan().shape().ok_or_else(unfit)?, cluster })
}

fn case(call: &Call<'_>, request: &Request, facts: &Facts) -> Result<Case, DriverError> {
    let kernel = match call.declaration {
        Some(declaration) => Kernel {
            required_block: declaration.facts.required_block,
            max_cluster: declaration.facts.max_cluster,
            built_for: declaration.facts.built_for,
            grid_counts_clusters: declaration.facts.grid_counts_clusters,
            ..facts.kernel
        },
        None => facts.kernel,
    };
    let device = if request.non_portable_cluster { facts.allow_non_portable(call.function)? } else { &facts.bounds };
    // With no target named, the device alone decides: it may be newer than the table.
    let bounds = match call.targets {
        Some(_) => Bounds::of_targets_for(call.targets, &kernel).meet(device),
        None => *device,
    };
    Ok(Case::new(*request, bounds, kernel))
}
