//! The second step: gives the kernel the attributes that a checked launch needs, and asks what the
//! driver answers only then.

use std::sync::{Mutex, PoisonError};

use launch_core::__private::Case;

use super::check::{Checked, OptIns, asks_for_resident, resident};
use super::site::Site;
use crate::driver::code::Code;
use crate::driver::entry_points::{Driver, FunctionAttribute};
use crate::error::failure::Failure;
use crate::kernel::loaded::LoadedKernel;

/// The launch of `checked`, with the kernel ready for it.
pub(super) fn prepare(
    driver: &Driver,
    site: &Site<'_>,
    kernel: &LoadedKernel,
    checked: &Checked<'_>,
) -> Result<Case, Failure> {
    let Checked { mut case, opt_ins, route } = *checked;
    if opt_ins == OptIns::default() {
        return Ok(case);
    }
    opt_in(driver, site, opt_ins, case.plan().shared)?;
    if let Some(blocks) = case.cluster_to_confirm(u32::MAX)
        && let Some(limit) = kernel.hidden_cluster_limit(driver, site.callee.function, blocks)?
    {
        case = case.with_cluster(limit);
    } else if asks_for_resident(&site.request) {
        case = case.with_resident(resident(driver, site, kernel, &case, route)?);
    }
    Failure::unless_legal(case.violations()).map(|()| case)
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
