//! One thread's copy of what an ordinary launch reads, by kernel address.
//!
//! A launch waits for this look-up, so it is a flat table. The copies lie side by side in the order of
//! first use, which keeps a rotation of a thousand kernels in few pages and lets the processor
//! fetch ahead.

use std::ops::Range;
use std::sync::Arc;

use launch_core::__private::{Bounds, Case, Request, Shape};

use crate::facts::{ContextId, Facts};

pub(crate) struct Index {
    /// Positions in `entries`, or `FREE`. It is a power of two long and at most a quarter full, so that
    /// most look-ups end at their first slot.
    slots: Vec<u32>,
    entries: Vec<Entry>,
    /// The parameter sizes of all entries.
    sizes: Vec<u32>,
}

const FREE: u32 = u32::MAX;

pub(crate) struct Entry {
    address: usize,
    pub(crate) context: ContextId,
    pub(crate) static_shared: u32,
    /// What the kernel was allowed when this was copied. It may have been raised since.
    dynamic_shared: u32,
    usual_threads: u32,
    is_clustered: bool,
    sizes: Option<Range<usize>>,
    bounds: Bounds,
    pub(crate) facts: Arc<Facts>,
}

impl Entry {
    /// `request` with `block = auto` settled, if that takes no search.
    #[inline(always)]
    pub(crate) fn with_usual_block(&self, request: Request) -> Option<Request> {
        request.takes_usual_block(&self.bounds).then(|| request.with_usual_block(self.usual_threads, &self.bounds))
    }

    /// Whether the device and the kernel take an ordinary launch of `shape` as they are.
    #[inline(always)]
    pub(crate) fn admits(&self, shape: &Shape) -> bool {
        self.bounds.admit(shape, self.static_shared)
            && (shape.shared <= self.dynamic_shared || shape.shared <= self.facts.dynamic_shared())
            && !self.is_clustered
    }
}

impl Index {
    pub(crate) const fn new() -> Self {
        Self { slots: Vec::new(), entries: Vec::new(), sizes: Vec::new() }
    }

    #[inline(always)]
    pub(crate) fn get(&self, address: usize) -> Option<&Entry> {
        self.find(address).ok()
    }

    #[inline(always)]
    pub(crate) fn parameter_sizes(&self, entry: &Entry) -> Option<&[u32]> {
        entry.sizes.clone().map(|range| &self.sizes[range])
    }

    /// Adds a kernel that it lacks.
    pub(crate) fn insert(&mut self, address: usize, facts: Arc<Facts>) {
        let start = self.sizes.len();
        let sizes = facts.parameter_sizes.as_ref().map(|sizes| {
            self.sizes.extend(sizes);
            start..self.sizes.len()
        });
        self.entries.push(Entry {
            address,
            context: facts.context,
            static_shared: facts.kernel.static_shared,
            dynamic_shared: facts.dynamic_shared(),
            usual_threads: Case::usual_threads(&facts.gpu, facts.kernel),
            is_clustered: facts.kernel.is_clustered(),
            sizes,
            bounds: facts.bounds,
            facts,
        });
        let mut unplaced = self.entries.len() - 1..self.entries.len();
        if self.entries.len() * 4 > self.slots.len() {
            self.slots = vec![FREE; (self.slots.len() * 2).max(64)];
            unplaced.start = 0;
        }
        for position in unplaced {
            if let (Err(slot), Ok(position)) = (self.find(self.entries[position].address), u32::try_from(position)) {
                self.slots[slot] = position;
            }
        }
    }

    /// The entry of `address`, or else the free slot where it belongs.
    #[inline(always)]
    fn find(&self, address: usize) -> Result<&Entry, usize> {
        // The keys are the driver's addresses, not anyone's input, so one multiplication mixes enough.
        let mut slot = ((address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize;
        loop {
            slot &= self.slots.len().wrapping_sub(1);
            match self.slots.get(slot).and_then(|&position| self.entries.get(position as usize)) {
                Some(entry) if entry.address == address => return Ok(entry),
                Some(_) => slot += 1,
                None => return Err(slot),
            }
        }
    }
}
