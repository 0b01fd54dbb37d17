//! The second step: opts the kernel in to the large shared memory or the large cluster that a checked launch needs.

use std::sync::{Mutex, PoisonError};

use cudarc::driver::CudaFunction;

use super::Attempt;
use super::check::Checked;
use crate::driver::config::SharedLimits;
use crate::driver::entry_points::FunctionAttribute;
use crate::error::failure::{Failure, Outcome};
use crate::kernel::loaded::LoadedKernel;
use crate::kernel::passed::LegalShape;

impl<'a> Attempt<'a> {
    /// Makes the kernel ready for the launch. One that was `checked` provisionally is checked again, and may fail.
    pub(super) fn prepare(&self, checked: &mut Checked<'a>) -> Outcome {
        let LoadedKernel { facts, shared_without_opt_in, .. } = self.kernel;
        let shared = SharedLimits { static_bytes: facts.static_shared, without_opt_in: *shared_without_opt_in };
        self.opt_in(self.site.callee.function, shared, &checked.shape)?;
        if checked.shape.is_provisional {
            *checked = self.check(true)?;
        }
        Ok(())
    }

    /// Opts `function`, which is the kernel or its guarded copy, in to what `shape` needs.
    #[inline(always)]
    pub(super) fn opt_in(&self, function: &CudaFunction, shared: SharedLimits, shape: &LegalShape) -> Outcome {
        if shape.allowed_shared > shared.without_opt_in {
            // The attribute goes straight to its most, since a lower value would break another thread's larger launch.
            let most = self.kernel.gpu.limits.shared_per_block_optin.saturating_sub(shared.static_bytes);
            self.raise(function, FunctionAttribute::MaxDynamicShared, shape.allowed_shared, most)?;
        }
        if shape.has_large_cluster {
            self.raise(function, FunctionAttribute::NonPortableCluster, 1, 1)?;
        }
        Ok(())
    }

    /// Sets `attribute` to `most` if it is below `needed`. It is read each time, since the program may have lowered it.
    fn raise(&self, function: &CudaFunction, attribute: FunctionAttribute, needed: u32, most: u32) -> Outcome {
        static RAISING: Mutex<()> = Mutex::new(());
        let driver = self.driver;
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
