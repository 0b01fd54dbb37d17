//! The second step: gives the kernel the attributes that a checked launch needs, and asks what the
//! driver answers only then.

use std::sync::{Mutex, PoisonError};

use super::check::{Checked, OptIns, asks_for_resident, resident};
use super::site::Site;
use crate::driver::code::Code;
use crate::driver::entry_points::{Driver, FunctionAttribute};
use crate::error::failure::Outcome;
use crate::kernel::loaded::LoadedKernel;

/// Makes the kernel ready for `checked`, which it may yet refuse.
pub(super) fn prepare(driver: &Driver, site: &Site<'_>, kernel: &LoadedKernel, checked: &mut Checked<'_>) -> Outcome {
    if checked.opt_ins.are_none() {
        return Ok(());
    }
    opt_in(driver, site, checked.opt_ins, checked.plan.shared)?;
    if let Some(blocks) = checked.case.cluster_to_confirm(u32::MAX)
        && let Some(limit) = kernel.hidden_cluster_limit(driver, site.callee.function, blocks)?
    {
        checked.narrow(checked.case.with_cluster(limit))?;
    }
    if asks_for_resident(&site.request) {
        checked.narrow(checked.case.with_resident(resident(driver, site, kernel, checked)?))?;
    }
    Ok(())
}

/// The attributes are read each time, since the program may have lowered them.
pub(super) fn opt_in(driver: &Driver, site: &Site<'_>, opt_ins: OptIns, shared: u64) -> Result<(), Code> {
    let function = site.callee.function;
    let raise = |attribute, needed: u64, most| {
        static RAISING: Mutex<()> = Mutex::new(());
        let is_enough = || driver.attribute(function, attribute).map(|allowed| u64::from(allowed) >= needed);
        if is_enough()? {
            return Ok(());
        }
        let _once = RAISING.lock().unwrap_or_else(PoisonError::into_inner);
        // This binds the kernel's context.
        function.num_regs()?;
        if is_enough()? { Ok(()) } else { driver.set(function, attribute, most) }
    };
    // It goes straight to the most, since a lower value would break another thread's larger launch.
    if let Some(most) = opt_ins.shared {
        raise(FunctionAttribute::MaxDynamicShared, shared, most)?;
    }
    if opt_ins.non_portable_cluster { raise(FunctionAttribute::NonPortableCluster, 1, 1) } else { Ok(()) }
}
