//! The second step: gives the kernel the attributes that a checked launch needs, and asks what the
//! driver answers only then.

use std::sync::{Mutex, PoisonError};

use super::check::{Checked, OptIns, asks_for_resident, resident};
use super::site::Site;
use crate::driver::entry_points::{Driver, FunctionAttribute};
use crate::error::failure::{Failure, Outcome};
use crate::kernel::loaded::LoadedKernel;

/// What was done to the attributes of a kernel.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Attributes {
    Kept,
    Raised,
}

/// Makes the kernel ready for `checked`, which it may yet refuse.
pub(super) fn prepare(
    driver: &Driver,
    site: &Site<'_>,
    kernel: &LoadedKernel,
    checked: &mut Checked<'_>,
) -> Outcome<Attributes> {
    if checked.opt_ins.are_none() {
        return Ok(Attributes::Kept);
    }
    let attributes = opt_in(driver, site, checked.opt_ins, checked.plan.shared)?;
    if let Some(blocks) = checked.case.cluster_to_confirm(u32::MAX)
        && let Some(limit) = kernel.hidden_cluster_limit(driver, site.callee.function, blocks)?
    {
        checked.narrow(checked.case.with_cluster(limit))?;
    }
    if asks_for_resident(&site.request) {
        checked.narrow(checked.case.with_resident(resident(driver, site, kernel, checked)?))?;
    }
    Ok(attributes)
}

/// The attributes are read each time, since the program may have lowered them.
pub(super) fn opt_in(driver: &Driver, site: &Site<'_>, opt_ins: OptIns, shared: u64) -> Outcome<Attributes> {
    let function = site.callee.function;
    let raise = |attribute, needed: u64, most| -> Outcome<Attributes> {
        static RAISING: Mutex<()> = Mutex::new(());
        let is_enough = || driver.attribute(function, attribute).map(|allowed| u64::from(allowed) >= needed);
        if is_enough()? {
            return Ok(Attributes::Kept);
        }
        let _once = RAISING.lock().unwrap_or_else(PoisonError::into_inner);
        // This binds the kernel's context.
        function.num_regs()?;
        if !is_enough()? {
            driver.set(function, attribute, most).map_err(|code| Failure::OptIn(code.into()))?;
        }
        Ok(Attributes::Raised)
    };
    // It goes straight to the most, since a lower value would break another thread's larger launch.
    let for_shared = match opt_ins.shared {
        Some(most) => raise(FunctionAttribute::MaxDynamicShared, shared, most)?,
        None => Attributes::Kept,
    };
    match opt_ins.non_portable_cluster {
        true => Ok(for_shared.max(raise(FunctionAttribute::NonPortableCluster, 1, 1)?)),
        false => Ok(for_shared),
    }
}
