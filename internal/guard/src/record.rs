//! What a guarded kernel writes down about a bad access, and how the host reads it.

use launch_core::__private::{AccessContext, BadAccess, Line, Memory, Origin, SourceName, access_violation};
use launch_core::{Dim3, Rule, Violation};

use crate::region::Region;

/// The position of each word in a [`Record`].
#[derive(Clone, Copy)]
pub(crate) enum Entry {
    /// 0, then [`CLAIMED`] while a thread writes the others, then [`COMPLETE`].
    State,
    Tag,
    /// A position in [`Sites::sites`].
    Site,
    Address,
    /// The bytes from that address to the end of the access, or 2³² − 1 if they are more.
    Size,
    /// The bits that had to be aligned: those of the address, and of any stride or size that must be so too.
    Aligned,
    /// The position in [`Sites::regions`] of the region that the address is nearest to, with its start and its size.
    Region,
    Start,
    Bytes,
    /// The first of three for `threadIdx`. Three for `blockIdx` follow.
    Position,
}

/// The words of a [`Record`].
pub const RECORD_WORDS: usize = Entry::Position as usize + 6;

pub(crate) const CLAIMED: u64 = 1;
pub(crate) const COMPLETE: u64 = 2;

/// A copy of the memory in which a guarded kernel describes its first bad access.
#[derive(Clone, Copy, Debug)]
pub struct Record(pub [u64; RECORD_WORDS]);

impl Record {
    /// Whether `first_word` shows that a kernel has finished writing the record. Read the other words after it.
    #[inline]
    pub fn is_complete(first_word: u64) -> bool {
        first_word == COMPLETE
    }

    /// The tag of the launch that wrote it.
    pub fn tag(&self) -> u64 {
        self.get(Entry::Tag)
    }

    fn get(&self, entry: Entry) -> u64 {
        self.0[entry as usize]
    }
}

/// One access that is checked.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub(crate) is_write: bool,
    pub(crate) alignment: u32,
    /// The bytes at its start that are not in use.
    pub(crate) unused: u32,
    pub(crate) address_bits: u8,
    /// Whether its address came from no buffer and no variable, so that it is compared with all of them.
    pub(crate) is_open: bool,
    pub(crate) may_touch_word: bool,
    pub(crate) line: Option<Line>,
}

/// The accesses and the regions of a guarded kernel.
#[derive(Clone, Debug)]
pub struct Sites {
    pub(crate) sites: Vec<Site>,
    pub(crate) regions: Vec<Region>,
}

/// A bad access that a guard has stopped.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    /// The thread, the address and the rule.
    pub access: BadAccess,
    /// What the PTX tells about it.
    pub context: AccessContext,
    /// The position in [`Options::buffers`](crate::Options::buffers) of the buffer that it was meant for.
    pub buffer: Option<usize>,
}

impl Fault {
    /// The rule that is broken, with its message.
    pub fn violation(&self) -> Violation {
        access_violation(&self.access, &self.context)
    }
}

impl Sites {
    /// The bad access in a complete `record`. `None` if no launch of this kernel can have written it.
    pub fn read(&self, record: &Record) -> Option<Fault> {
        let site = self.sites.get(usize::try_from(record.get(Entry::Site)).ok()?)?;
        let region_at = usize::try_from(record.get(Entry::Region)).ok().filter(|&at| at < self.regions.len());
        let (region, start) = (region_at.map(|at| &self.regions[at]), record.get(Entry::Start));
        let origin = match region.map(|region| region.origin) {
            Some(Origin::Buffer(position)) if start == 0 && record.get(Entry::Bytes) == 0 => Origin::Null(position),
            origin => origin.unwrap_or(Origin::Stray),
        };
        let element_size = region.map_or(1, |region| region.element_size);
        let mut memory = Memory { origin, bytes: record.get(Entry::Bytes), element_size, alignment: 256, phase: 0 };

        let spare = 64 - site.address_bits;
        let mut offset = (record.get(Entry::Address).wrapping_sub(start) << spare).cast_signed() >> spare;
        let mut size = record.get(Entry::Size) as u32;
        memory.phase = record.get(Entry::Aligned).wrapping_sub(offset.cast_unsigned()) as u32 % 256;
        let is_outside = memory.is_outside(offset.saturating_add(site.unused.into()), size.saturating_sub(site.unused))
            && !(site.may_touch_word && memory.is_enclosing_word(offset, size));
        let rule = if region.is_none() || (is_outside && site.is_open) {
            (memory.origin, offset) = (Origin::Stray, record.get(Entry::Address).cast_signed());
            Rule::StrayAddress
        } else if is_outside {
            (offset, size) = (offset.saturating_add(site.unused.into()), size.saturating_sub(site.unused));
            origin.overrun()
        } else if site.is_write && region.is_some_and(|region| !region.is_writable) {
            Rule::WrittenBorrow
        } else {
            Rule::Misaligned
        };

        let at = |first: usize| {
            let [x, y, z] = [0, 1, 2].map(|axis| record.0[Entry::Position as usize + first + axis] as u32);
            Dim3::new(x, y, z)
        };
        let (thread, block, aligned, is_write) = (at(0), at(3), site.alignment, site.is_write);
        let array = region.and_then(|region| region.name.as_deref()).map(SourceName::new);
        Some(Fault {
            access: BadAccess { rule, memory, thread, block, offset, size, aligned, is_write, has_wrapped: false },
            context: AccessContext { line: site.line, array, ..AccessContext::default() },
            buffer: region_at.filter(|_| matches!(memory.origin, Origin::Buffer(_) | Origin::Null(_))),
        })
    }
}
