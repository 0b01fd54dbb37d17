//! The shared memory of one block: who has read and written each part of it since the last barrier.
//!
//! A phase is the time between two barriers. Within one, warps are followed one after the other, which is only one of
//! the orders that a GPU may take. So a suspect access is no finding by itself. It taints the value that is read, and
//! becomes a finding once that value reaches a buffer.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use launch_core::__private::Origin;

use super::traced::{Kinship, Taint, Traced, earlier};
use crate::program::Program;
use crate::program::origins::Regions;
use crate::thread::machine::Region;
use crate::thread::warp::LANES;

/// No GPU has as much shared memory. An array that is declared larger is not followed past this.
const MOST_BYTES: u64 = 1 << 18;

/// A thread's access.
#[derive(Clone, Copy, Debug)]
pub(super) struct Actor {
    /// The thread's linear index in its block.
    pub(super) rank: u16,
    pub(super) step: u32,
}

impl Actor {
    pub(super) fn warp(self) -> u16 {
        self.rank / LANES as u16
    }

    /// With the thread of `other`, which is not the same thread of the same block.
    pub(super) fn kinship(self, other: Self) -> Kinship {
        match self.rank.abs_diff(other.rank) {
            0 => Kinship::SameThread,
            distance if distance.is_multiple_of(LANES as u16) => Kinship::SameLane,
            _ => Kinship::None,
        }
    }
}

/// Some bytes of a shared array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Span {
    pub(super) region: u32,
    pub(super) offset: i64,
    pub(super) size: u32,
}

/// How much a write shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Write {
    /// A plain store that is certainly made.
    Plain,
    /// An atomic sum, maximum or the like that is certainly made.
    Add,
    /// A plain store that data decides. It is a witness only against a read that `follows_choice`.
    Chosen,
    /// An atomic sum, maximum or the like that data decides.
    ChosenAdd,
    /// One that is volatile or atomic, or that other unknowns decide. It is no witness.
    Excused,
}

/// How much a read shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Read {
    Plain {
        /// Whether its thread has come to a [`Write::Chosen`] in this phase. Then it is in a later round of a search
        /// or a sort, and needs the results of the round before. Within one round, kernels such as Floyd-Warshall's
        /// rely on their data to keep such a store from being made.
        follows_choice: bool,
    },
    /// Volatile or atomic.
    Ordered,
    /// It may not be made.
    Uncertain,
}

/// A write that may change a cell.
#[derive(Clone, Copy)]
struct Changer {
    actor: Actor,
    kind: Write,
}

impl Write {
    fn is_certain(self) -> bool {
        matches!(self, Self::Plain | Self::Add)
    }

    fn adds(self) -> bool {
        matches!(self, Self::Add | Self::ChosenAdd)
    }
}

/// An access that is wrong if its value is used.
#[derive(Clone, Copy, Debug)]
pub(super) struct Suspect {
    pub(super) actor: Actor,
    pub(super) span: Span,
    pub(super) doubt: Doubt,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Doubt {
    /// It reads what no thread has written.
    Unwritten,
    /// It reads what this access of another warp writes in the same phase.
    Unordered(Actor),
    /// The same for a [`Write::ChosenAdd`]. Such a read may only decide whether an atomic is needed, as in
    /// `if (x > best) atomicMax(&best, x)`.
    Early(Actor),
    /// It stores another value than this access does in the same phase.
    Overwrites(Actor),
    /// It reads what this access writes in the same phase, and stores what it makes of that in the same place.
    Updates(Actor),
    /// It seemed to read what no thread has written, but one may have.
    Cleared,
}

#[derive(Clone, Copy)]
struct Cell {
    value: Traced,
    /// The value of [`Array::blurs`] at the latest write, or `None` before the first.
    written_at: Option<u32>,
    /// The phase that `activity` is of.
    phase: u32,
    activity: Activity,
}

/// What has happened to a cell in one phase.
#[derive(Clone, Copy, Default)]
struct Activity {
    /// The first warp that has read it without writing it before.
    reader: Option<u16>,
    /// The first witness that has changed it.
    changer: Option<Changer>,
    /// The latest write of any kind but an addition.
    latest: Option<Actor>,
    is_latest_plain: bool,
    has_several_writers: bool,
}

struct Array {
    regions: Regions,
    cells: Range<usize>,
    /// How often it may have been written at an unknown place.
    blurs: u32,
    /// The value of `blurs` after the latest that may have replaced a tainted value with a clean one.
    cleaned_at: u32,
    /// The latest warp to blur it in this phase.
    blurred_by: Option<u16>,
    /// Whether an atomic may have added to it.
    is_added_to: bool,
}

/// What is known of a block's reads only once their phase has ended.
#[derive(Default)]
pub(super) struct Hindsight {
    /// The writes that another warp reads in the same phase, by phase and cell.
    conflicts: HashMap<(u32, usize), Changer>,
    /// The reads that were [`Doubt::Cleared`], by phase, thread and span. A value keeps only its earliest taint, so
    /// such a suspect may hide a real one.
    cleared: HashSet<(u32, u16, Span)>,
}

pub(super) struct Shared {
    /// The bytes of a cell.
    granule: usize,
    cells: Vec<Cell>,
    arrays: Vec<Array>,
    /// For each variable that is a shared array, its position in `arrays`.
    positions: Vec<Option<usize>>,
    pub(super) phase: u32,
    /// The taint of each is its position plus one.
    pub(super) suspects: Vec<Suspect>,
    /// How many of them are from earlier phases.
    settled: usize,
    learned: Hindsight,
    /// What was learned when the block was followed before. Each read of one of its conflicts is a suspect.
    known: Hindsight,
}

const UNWRITTEN: Cell = Cell {
    value: Traced::UNTRACED,
    written_at: None,
    phase: 0,
    activity: Activity {
        reader: None,
        changer: None,
        latest: None,
        is_latest_plain: false,
        has_several_writers: false,
    },
};

impl Shared {
    pub(super) fn new(program: &Program, regions: &[Region], granule: usize, known: Hindsight) -> Self {
        let (mut arrays, mut count, mut dynamic) = (Vec::<Array>::new(), 0, None);
        let mut position = |(at, region): (usize, &Region)| {
            let Region::Checked(memory) = region else { return None };
            if memory.origin == Origin::DynamicShared && *dynamic.get_or_insert(arrays.len()) < arrays.len() {
                return dynamic;
            }
            let room = (MOST_BYTES as usize / granule).saturating_sub(count);
            let cells = count..count + (memory.bytes.min(MOST_BYTES) as usize / granule).min(room);
            count = cells.end;
            arrays.push(Array {
                regions: Regions::of(program, at),
                cells,
                blurs: 0,
                cleaned_at: 0,
                blurred_by: None,
                is_added_to: false,
            });
            Some(arrays.len() - 1)
        };
        let positions = regions.iter().take(program.variables.len()).enumerate().map(&mut position).collect();
        Self {
            granule,
            cells: vec![UNWRITTEN; count],
            arrays,
            positions,
            phase: 0,
            suspects: Vec::new(),
            settled: 0,
            learned: Hindsight::default(),
            known,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.cells.len()
    }

    /// The array of `span` and its cells, if it covers whole cells inside that array.
    #[inline(always)]
    fn locate(&self, span: Span) -> Option<(usize, Range<usize>)> {
        let array = (*self.positions.get(span.region as usize)?)?;
        let (offset, size, shift) =
            (usize::try_from(span.offset).ok()?, span.size as usize, self.granule.trailing_zeros());
        let first = self.arrays[array].cells.start + (offset >> shift);
        let cells = first..first + (size >> shift);
        ((offset | size) & (self.granule - 1) == 0 && cells.end <= self.arrays[array].cells.end)
            .then_some((array, cells))
    }

    fn suspect(&mut self, actor: Actor, span: Span, doubt: Doubt) -> Taint {
        let Ok(taint) = Taint::try_from(self.suspects.len() + 1) else { return 0 };
        self.suspects.push(Suspect { actor, span, doubt });
        taint
    }

    /// What `reader` gets.
    pub(super) fn read(&mut self, span: Span, reader: Actor, kind: Read) -> Traced {
        let Some((array, cells)) = self.locate(span) else { return Traced::UNTRACED };
        let (Array { blurs, cleaned_at, blurred_by, is_added_to, .. }, warp) = (&self.arrays[array], reader.warp());
        let (mut value, mut is_unwritten, mut rival) = (None::<Traced>, *blurs == 0, None);
        for at in cells {
            let cell = &mut self.cells[at];
            is_unwritten &= cell.written_at.is_none();
            let part = match cell.written_at == Some(*blurs) {
                true if *is_added_to => Traced::tainted(cell.value.taint),
                true => cell.value.through_shared(),
                false if cell.written_at >= Some(*cleaned_at) => Traced::tainted(cell.value.taint),
                false => Traced::UNTRACED,
            };
            value = Some(match value {
                Some(rest) if rest.taint == 0 || part.taint == 0 => Traced::made_from(&[&rest, &part]).untainted(),
                Some(rest) if rest.is_copy_of_unwritten() && part.is_copy_of_unwritten() => rest,
                Some(rest) => Traced::made_from(&[&rest, &part]),
                None => part,
            });
            // A warp that writes a cell itself may get the same value from any other.
            let activity = cell.activity_in(self.phase);
            if let Read::Plain { follows_choice } = kind
                && *blurred_by != Some(warp)
                && activity.latest.is_none_or(|own| own.warp() != warp)
            {
                let is_rival =
                    |writer: &Changer| writer.actor.warp() != warp && (writer.kind != Write::Chosen || follows_choice);
                activity.reader.get_or_insert(warp);
                if let Some(writer) = activity.changer.filter(is_rival) {
                    self.learned.conflicts.entry((self.phase, at)).or_insert(writer);
                }
                if !self.known.conflicts.is_empty() {
                    rival = rival.or(self.known.conflicts.get(&(self.phase, at)).copied().filter(is_rival));
                }
            }
        }
        let mut value = value.unwrap_or(Traced::UNTRACED);
        if let Some(writer) = rival {
            let doubt = if writer.kind == Write::ChosenAdd { Doubt::Early } else { Doubt::Unordered };
            value.taint = earlier(value.taint, self.suspect(reader, span, doubt(writer.actor)));
        } else if is_unwritten
            && kind != Read::Uncertain
            && !self.known.cleared.contains(&(self.phase, reader.rank, span))
        {
            value = Traced::unwritten(self.suspect(reader, span, Doubt::Unwritten));
        }
        value
    }

    /// Stores `value`. With a `condition`, the store is made only if that unknown value says so.
    pub(super) fn write(
        &mut self,
        span: Span,
        writer: Actor,
        mut value: Traced,
        kind: Write,
        condition: Option<&Traced>,
    ) {
        let Some((array, cells)) = self.locate(span) else {
            return self.blur(Regions::ALL, writer.warp());
        };
        self.arrays[array].is_added_to |= kind.adds();
        if let Some(suspect) =
            usize::from(value.taint).checked_sub(1 + self.settled).map(|at| &mut self.suspects[self.settled + at])
            && let Doubt::Unordered(other) = suspect.doubt
            && (suspect.actor.rank, suspect.span, other.step) == (writer.rank, span, writer.step)
        {
            suspect.doubt = Doubt::Updates(other);
        }
        let (blurs, first) = (self.arrays[array].blurs, cells.start);
        for at in cells {
            let cell = &mut self.cells[at];
            let old = if cell.written_at == Some(blurs) { cell.value } else { Traced::UNTRACED };
            let activity = cell.activity_in(self.phase);
            if kind.adds() || (kind != Write::Excused && !old.is_like(&value)) {
                let changer = Changer { actor: writer, kind };
                if activity.changer.is_none_or(|first| kind.is_certain() && !first.kind.is_certain()) {
                    activity.changer = Some(changer);
                }
                if activity.reader.is_some_and(|warp| warp != writer.warp()) {
                    self.learned.conflicts.entry((self.phase, at)).or_insert(changer);
                }
            }
            if kind.adds() {
                // The sum is lost if the store that clears it comes later.
                let rival = activity.latest.filter(|other| activity.is_latest_plain && other.warp() != writer.warp());
                if let Some(rival) = rival.filter(|_| old.taint == 0 && kind.is_certain()) {
                    self.cells[at].value.taint = self.suspect(writer, span, Doubt::Unordered(rival));
                }
                continue;
            }
            let other = activity.latest.filter(|other| other.rank != writer.rank);
            let peer =
                other.filter(|other| activity.is_latest_plain && kind == Write::Plain && other.step == writer.step);
            let rival = peer.filter(|other| other.warp() != writer.warp());
            activity.has_several_writers |= other.is_some();
            (activity.latest, activity.is_latest_plain) = (Some(writer), kind == Write::Plain);
            if let Some(rival) = rival.filter(|rival| at == first && old.differs_from(&value, rival.kinship(writer))) {
                value.taint = earlier(value.taint, self.suspect(writer, span, Doubt::Overwrites(rival)));
            } else if peer.is_some() && self.is_overwrite_of(old.taint, span) {
                // The other lanes of a warp do not undo the race of its first.
                value.taint = earlier(value.taint, old.taint);
            }
            let cell = &mut self.cells[at];
            cell.value = condition.map_or(value, |condition| Traced::selected(condition, &value, &old));
            cell.written_at = Some(blurs);
        }
    }

    fn is_overwrite_of(&self, taint: Taint, span: Span) -> bool {
        let suspect = usize::from(taint).checked_sub(1).map(|at| self.suspects[at]);
        suspect.is_some_and(|suspect| matches!(suspect.doubt, Doubt::Overwrites(_)) && suspect.span == span)
    }

    /// Notes that `warp` may have written anywhere in these arrays.
    pub(super) fn blur(&mut self, regions: Regions, warp: u16) {
        for array in self.arrays.iter_mut().filter(|array| array.regions.meets(regions)) {
            (array.blurs, array.cleaned_at, array.blurred_by) = (array.blurs + 1, array.blurs + 1, Some(warp));
        }
    }

    /// The same, for the further rounds of a loop with a barrier. What the first ones have tainted stays so.
    pub(super) fn blur_by_further_rounds(&mut self, regions: Regions, warp: u16) {
        for array in self.arrays.iter_mut().filter(|array| array.regions.meets(regions)) {
            (array.blurs, array.blurred_by) = (array.blurs + 1, Some(warp));
        }
    }

    /// Notes that an atomic may have added to any element of these arrays, which leaves an unwritten one as it is.
    pub(super) fn add_anywhere(&mut self, regions: Regions) {
        self.arrays.iter_mut().for_each(|array| array.is_added_to |= array.regions.meets(regions));
    }

    /// Whether any thread may have written `span` by now.
    pub(super) fn is_written(&self, span: Span) -> bool {
        self.locate(span).is_some_and(|(_, cells)| self.cells[cells].iter().any(|cell| cell.written_at.is_some()))
    }

    /// What to follow the block again with, if that may show more.
    pub(super) fn hindsight(&mut self) -> Option<Hindsight> {
        let has_other_suspects = self.suspects.iter().any(|suspect| !matches!(suspect.doubt, Doubt::Cleared));
        let learned = std::mem::take(&mut self.learned);
        (!learned.conflicts.is_empty() || (has_other_suspects && !learned.cleared.is_empty())).then_some(learned)
    }

    /// Ends a phase, and clears each read of unwritten memory that another thread's write may have come before.
    /// Unless the phase `is_complete`, that is any.
    pub(super) fn end_phase(&mut self, is_complete: bool) {
        for at in self.settled..self.suspects.len() {
            let Suspect { actor, span, doubt: Doubt::Unwritten } = self.suspects[at] else { continue };
            let is_written_by_other = |cell: &Cell| {
                let Activity { latest, has_several_writers, .. } = cell.activity;
                cell.phase == self.phase
                    && (has_several_writers || latest.is_some_and(|other| other.rank != actor.rank))
            };
            let is_alone = |(array, cells): (usize, Range<usize>)| {
                self.arrays[array].blurs == 0 && !self.cells[cells].iter().any(is_written_by_other)
            };
            if !is_complete || !self.locate(span).is_some_and(is_alone) {
                self.suspects[at].doubt = Doubt::Cleared;
                self.learned.cleared.insert((self.phase, actor.rank, span));
            }
        }
        self.arrays.iter_mut().for_each(|array| array.blurred_by = None);
        (self.settled, self.phase) = (self.suspects.len(), self.phase + 1);
    }
}

impl Cell {
    #[inline(always)]
    fn activity_in(&mut self, phase: u32) -> &mut Activity {
        if self.phase != phase {
            (self.phase, self.activity) = (phase, Activity::default());
        }
        &mut self.activity
    }
}
