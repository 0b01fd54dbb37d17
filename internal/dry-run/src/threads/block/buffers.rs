//! The plain stores to buffers, from all the blocks that are followed, and the first two that race.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::shared::{Actor, Span};
use super::traced::Traced;

/// A plain store to a buffer that a thread certainly makes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stored {
    pub(super) span: Span,
    pub(super) block: [u32; 3],
    pub(super) actor: Actor,
    pub(super) phase: u32,
    /// Equal for two lanes of a warp that make their stores with one instruction, at one time.
    pub(super) moment: u64,
    pub(super) value: Traced,
    /// `Some` if the value is made from what the thread has read there, such that doing so twice gives another.
    pub(super) change: Option<Change>,
}

/// How a store changes what it has read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Change {
    /// It adds a number, as a count does.
    Count,
    /// It adds or multiplies by something else.
    #[default]
    Other,
}

/// Two stores to the same bytes, of which either may come last.
#[derive(Clone, Copy, Debug)]
pub(super) struct Race(pub(super) [Stored; 2]);

#[derive(Default)]
pub(super) struct Buffers {
    /// By region and offset.
    latest: HashMap<(u32, i64), Stored>,
    pub(super) race: Option<Race>,
}

impl Buffers {
    pub(super) fn is_empty(&self) -> bool {
        self.latest.is_empty()
    }

    /// Whether a store has started at this `offset` of a `region`.
    pub(super) fn has(&self, region: usize, offset: i64) -> bool {
        self.latest.contains_key(&(region as u32, offset))
    }

    /// Adds the `stores` that one thread has made in one phase. Only its last to each place counts.
    pub(super) fn add(&mut self, stores: &mut Vec<Stored>) {
        while let Some(store) = stores.pop() {
            match self.latest.entry((store.span.region, store.span.offset)) {
                Entry::Vacant(place) => _ = place.insert(store),
                Entry::Occupied(mut place) => {
                    let other = place.get_mut();
                    if (other.block, other.actor.rank, other.phase) != (store.block, store.actor.rank, store.phase) {
                        if self.race.is_none() && other.races_with(&store) {
                            self.race = Some(Race([*other, store]));
                        }
                        *other = store;
                    }
                }
            }
        }
    }
}

impl Stored {
    fn races_with(&self, other: &Self) -> bool {
        let (is_same_block, is_same_step) = (self.block == other.block, self.actor.step == other.actor.step);
        // Blocks that repeat each other's work store the same values phase by phase.
        let is_unordered = self.phase == other.phase
            && (!is_same_block
                || self.actor.warp() != other.actor.warp()
                || (is_same_step && self.moment == other.moment));
        // Two instructions may compute one value in two ways, as for the halves of a symmetric matrix.
        let are_comparable = is_same_step || (self.value.is_number() && other.value.is_number());
        let differ = are_comparable && self.value.differs_from(&other.value, self.actor.kinship(other.actor));
        let lose_an_update = match self.change.zip(other.change) {
            Some((Change::Count, Change::Count)) => true,
            // The lanes of a warp may all add their common sum, and mean it to count once.
            Some(_) => !is_same_block || self.actor.warp() != other.actor.warp(),
            None => false,
        };
        is_unordered && self.span.size == other.span.size && (differ || lose_an_update)
    }
}
