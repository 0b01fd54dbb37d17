//! The records in which the guarded kernels of one context describe a bad access.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};

use launch_guard::{RECORD_WORDS, Record, SLOTS};

use crate::driver::mapped::Pages;

/// The slot of every launch that traps after a bad access.
pub(crate) const TRAP_SLOT: usize = 0;

const _: () = assert!(SLOTS == u64::BITS as usize, "`Records::free` has a bit for each slot");

pub(crate) struct Records {
    pub(super) pages: &'static Pages<{ SLOTS * RECORD_WORDS }>,
    /// A bit for each slot that can be leased.
    free: Mutex<u64>,
    freed: Condvar,
}

/// The sole use of one slot, by a launch that waits for its kernel.
pub(crate) struct Lease<'a> {
    records: &'a Records,
    pub(crate) slot: usize,
}

impl Records {
    pub(super) fn new() -> Self {
        Self { pages: Pages::leak(), free: Mutex::new(!(1 << TRAP_SLOT)), freed: Condvar::new() }
    }

    /// The bytes from the start of the pages to the record of `slot`.
    pub(super) fn offset(slot: usize) -> u64 {
        (slot * size_of::<Record>()) as u64
    }

    fn words(&self, slot: usize) -> &[AtomicU64] {
        &self.pages.0[slot * RECORD_WORDS..][..RECORD_WORDS]
    }

    /// The record of `slot`, if a kernel has finished writing it.
    #[inline]
    pub(crate) fn read(&self, slot: usize) -> Option<Record> {
        let words = self.words(slot);
        Record::is_complete(words[0].load(Ordering::Acquire))
            .then(|| Record(std::array::from_fn(|at| words[at].load(Ordering::Relaxed))))
    }

    pub(super) fn clear(&self, slot: usize) {
        self.words(slot).iter().for_each(|word| word.store(0, Ordering::Release));
    }

    /// A slot with an empty record. If all are in use, this waits for one of their kernels to end.
    pub(crate) fn lease(&self) -> Lease<'_> {
        let free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        let mut free = self.freed.wait_while(free, |free| *free == 0).unwrap_or_else(PoisonError::into_inner);
        let slot = free.trailing_zeros() as usize;
        *free &= !(1 << slot);
        self.clear(slot);
        Lease { records: self, slot }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        *self.records.free.lock().unwrap_or_else(PoisonError::into_inner) |= 1 << self.slot;
        self.records.freed.notify_one();
    }
}
