//! Decides from the kernel's type whether a site needs `unsafe`.
//!
//! A site calls `Gate { .. }.launch()`. rustc prefers an inherent method to a trait's, if its bounds may hold. So the
//! `unsafe` method is chosen unless the kernel is known to be safe, also while its type is still to be inferred.

use super::compile_time::Types;
use crate::error::LaunchError;
use crate::kernel::typed::{Declared, Unsafe};
use crate::launch::launch;
use crate::launch::launched::Launched;
use crate::launch::site::Site;
use crate::tune::launch_tuned;

/// A site, with the types of its kernel and its arguments.
pub struct Gate<'a, K, A> {
    /// The site.
    pub site: &'a Site<'a>,
    /// Its types.
    pub types: Types<K, A>,
}

impl<K: Declared<Safety = Unsafe>, A> Gate<'_, K, A> {
    /// # Safety
    ///
    /// As for `launch!`.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn launch(self) -> Result<Launched, LaunchError> {
        // SAFETY: by the caller's promise.
        unsafe { launch(self.site) }
    }

    /// # Safety
    ///
    /// As for `launch!`, with any block that `auto` could choose.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn launch_tuned(self, is_on: bool) -> Result<Launched, LaunchError> {
        // SAFETY: by the caller's promise.
        unsafe { launch_tuned(self.site, is_on) }
    }
}
