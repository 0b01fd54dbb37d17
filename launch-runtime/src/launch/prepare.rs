//! The second step: opts the kernel in to the large shared memory or the large cluster that a checked launch needs.

use std::sync::{Mutex, PoisonError};

use super::Attempt;
use super::check::Checked;
use crate::driver::entry_points::FunctionAttribute;
use crate::error::failure::{Failure, Outcome};

impl<'a> Attempt<'a> {
    /// Makes the kernel ready for the launch. One that was `checked` provisionally is checked again, and may fail.
    pub(super) fn prepare(&self, checked: &mut Checked<'a>) -> Outcome {
        if checked.shape.allowed_shared > self.kernel.shared_without_opt_in {
            // The attribute goes straight to its most, since a lower value would break another thread's larger launch.
            let most = self.kernel.gpu.limits.shared_per_block_optin.saturating_sub(self.kernel.facts.static_shared);
            self.raise(FunctionAttribute::MaxDynamicShared, checked.shape.allowed_shared, most)?;
        }
        if checked.shape.has_large_cluster {
            self.raise(FunctionAttribute::NonPortableCluster, 1, 1)?;
        }
        if checked.shape.is_provisional {
            *checked = self.check(true)?;
        }
        Ok(())
    }

    /// Sets `attribute` to `most` if it is below `needed`. It is read each time, since the program may have lowered it.
    fn raise(&self, attribute: FunctionAttribute, needed: u32, most: u32) -> Outcome {
        static RAISING: Mutex<()> = Mutex::new(());
        let (driver, function) = (self.driver, self.site.callee.function);
        let is_enough = || driver.attribute(function, attribute).map(|allowed| allowed >= needed);
        if is_enough()? {
            return Ok(());
        }
        let _one_at_a_time = RAISING.lock().unwrap_or_else(PoisonError::into_inner);
        // This binds the kernel's context.
        function.num_regs()?;
        if !is_enough()? {
            driver.set(function, attribute, most).map_err(|code| Failure::OptIn(code.into()))?;
        }
        Ok(())
    }
}
