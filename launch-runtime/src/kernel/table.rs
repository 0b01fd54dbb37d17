//! A table by the address of a kernel, whose size is bounded.

use cudarc::driver::CudaFunction;
use foldhash::HashMap;

use super::loaded::Identity;

/// Nothing tells when a plain function is dropped, so a table with this many rows starts anew.
const MOST_KERNELS: usize = 1 << 16;

/// The driver uses addresses again, so a caller compares the [`Identity`] of a row with its kernel's.
pub(crate) struct KernelTable<V> {
    rows: HashMap<usize, V>,
    /// The number of rows at which those of dropped modules are next removed.
    sweep_at: usize,
}

impl<V> Default for KernelTable<V> {
    fn default() -> Self {
        Self { rows: HashMap::default(), sweep_at: 0 }
    }
}

impl<V: AsRef<Identity>> KernelTable<V> {
    pub(crate) fn get(&mut self, function: &CudaFunction) -> Option<&mut V> {
        self.rows.get_mut(&(function.cu_function() as usize))
    }

    pub(crate) fn insert(&mut self, function: &CudaFunction, row: V) {
        if self.rows.len() >= self.sweep_at {
            self.rows.retain(|_, row| !row.as_ref().is_gone());
            if self.rows.len() >= MOST_KERNELS {
                self.rows.clear();
            }
            self.sweep_at = (2 * self.rows.len()).max(64);
        }
        self.rows.insert(function.cu_function() as usize, row);
    }
}
