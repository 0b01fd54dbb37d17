//! A bounded table by the address of a kernel.

use cudarc::driver::CudaFunction;
use foldhash::HashMap;

use super::loaded::LoadedKernel;

pub(crate) struct ByKernel<V> {
    rows: Vec<Row<V>>,
    /// Positions in `rows`.
    positions: HashMap<usize, usize>,
    /// Guesses at positions, by a few bits of the address. A debug build spends a seventh of a launch in
    /// the hash table, which a right guess skips.
    guesses: [u16; GUESSES],
    /// The length at which the rows of dropped modules are next looked for.
    sweep_at: usize,
}

#[repr(C)]
struct Row<V> {
    address: usize,
    value: V,
}

const GUESSES: usize = 1024;

/// Nothing tells that a plain function is gone, so at this many kernels the oldest eighth make room.
const MOST_KERNELS: usize = 1 << u16::BITS;

impl<V> Default for ByKernel<V> {
    fn default() -> Self {
        Self { rows: Vec::new(), positions: HashMap::default(), guesses: [0; GUESSES], sweep_at: 64 }
    }
}

#[cold]
#[inline(never)]
fn position(positions: &HashMap<usize, usize>, address: usize) -> Option<u16> {
    positions.get(&address).map(|&position| position as u16)
}

impl<V: AsRef<LoadedKernel>> ByKernel<V> {
    #[inline(always)]
    pub(crate) fn get(&mut self, function: &CudaFunction) -> Option<&mut V> {
        let (address, rows) = (function.cu_function() as usize, self.rows.as_mut_slice());
        let guess = &mut self.guesses[((address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54) as usize];
        if *guess as usize >= rows.len() || rows[*guess as usize].address != address {
            *guess = position(&self.positions, address)?;
        }
        Some(&mut rows[*guess as usize].value)
    }

    pub(crate) fn insert(&mut self, function: &CudaFunction, value: V) {
        self.remove(function);
        if self.rows.len() >= self.sweep_at {
            self.sweep();
        }
        let address = function.cu_function().addr();
        self.positions.insert(address, self.rows.len());
        self.rows.push(Row { address, value });
    }

    pub(crate) fn remove(&mut self, function: &CudaFunction) -> Option<V> {
        let position = self.positions.remove(&function.cu_function().addr())?;
        let removed = self.rows.swap_remove(position);
        if let Some(moved) = self.rows.get(position) {
            self.positions.insert(moved.address, position);
        }
        Some(removed.value)
    }

    fn sweep(&mut self) {
        self.rows.retain(|row| !row.value.as_ref().identity.is_gone());
        self.rows.drain(..self.rows.len().saturating_sub(MOST_KERNELS - MOST_KERNELS / 8));
        self.positions = self.rows.iter().enumerate().map(|(position, row)| (row.address, position)).collect();
        self.sweep_at = (2 * self.rows.len()).clamp(64, MOST_KERNELS);
    }
}
