//! A table from a kernel's address to its facts, for one thread.
//!
//! A launch waits for this look-up, and std's `HashMap` takes a chain of twice as many steps.

use std::sync::Arc;

use crate::facts::Facts;

/// Open addressing, at most a quarter full, so that most look-ups end at their first slot.
pub(crate) struct Index {
    /// A power of two of them, or none.
    slots: Vec<Option<Slot>>,
    len: usize,
}

struct Slot {
    address: usize,
    facts: Arc<Facts>,
}

impl Index {
    pub(crate) const fn new() -> Self {
        Self { slots: Vec::new(), len: 0 }
    }

    #[inline(always)]
    pub(crate) fn get(&self, address: usize) -> Option<&Arc<Facts>> {
        self.slots.get(self.position(address))?.as_ref().map(|slot| &slot.facts)
    }

    pub(crate) fn insert(&mut self, address: usize, facts: Arc<Facts>) {
        if self.len * 4 >= self.slots.len() {
            let larger = std::iter::repeat_with(|| None).take((self.slots.len() * 2).max(64)).collect();
            for slot in std::mem::replace(&mut self.slots, larger).into_iter().flatten() {
                self.place(slot);
            }
        }
        self.len += usize::from(self.place(Slot { address, facts }).is_none());
    }

    fn place(&mut self, slot: Slot) -> Option<Slot> {
        let position = self.position(slot.address);
        self.slots[position].replace(slot)
    }

    /// The slot that has `address`, or else the free one where it belongs.
    #[inline(always)]
    fn position(&self, address: usize) -> usize {
        // The keys are the driver's addresses, not anyone's input, so one multiplication mixes enough.
        let mixed = (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
        let mask = self.slots.len().wrapping_sub(1);
        let mut position = mixed as usize & mask;
        while let Some(Some(slot)) = self.slots.get(position)
            && slot.address != address
        {
            position = (position + 1) & mask;
        }
        position
    }
}
