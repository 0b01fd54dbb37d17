//! The guarded kernel's last parameter, which the host fills for each launch.

/// How many launches that wait for their kernel can be in flight at once. Each has a slot, and a record, of its own.
pub const SLOTS: usize = 64;

/// The bit of a [`LaunchId`] that makes a bad access end in a trap.
pub(crate) const TRAPS: u64 = SLOTS as u64;

/// The words that every table starts with.
pub(crate) const HEADER: [Word; 3] = [Word::Record, Word::Id, Word::Tag];

/// Tells a launch from all others, and says how it ends after a bad access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchId(pub(crate) u64);

impl LaunchId {
    /// The id of a launch whose threads leave after a bad access, so that the context stays usable.
    ///
    /// No other launch in flight may have this `slot`, which is from 1 and below [`SLOTS`]. No earlier launch of the
    /// same guarded kernel may have had this `serial`.
    pub fn leaving(serial: u64, slot: usize) -> Self {
        Self(serial * 2 * TRAPS + slot as u64 % TRAPS)
    }

    /// The id of a launch that traps after a bad access. All such launches share slot 0, since the first trap ends them all.
    pub fn trapping(serial: u64) -> Self {
        Self(serial * 2 * TRAPS + TRAPS)
    }
}

/// What the host knows of one launch.
#[derive(Clone, Copy, Debug)]
pub struct TableValues<F> {
    /// The address on the GPU of the [`Record`](crate::Record) of the launch's slot. The host must be able to read
    /// it after a trap, so it is mapped host memory. It starts as zeros.
    pub record: u64,
    /// The launch.
    pub id: LaunchId,
    /// Anything. It comes back in the record.
    pub tag: u64,
    /// Whether the launch is cooperative.
    pub is_cooperative: bool,
    /// Gives the bytes of the buffer at a position of [`Options::buffers`](crate::Options::buffers); 0 for `None`.
    pub bytes_of: F,
}

/// The layout of the parameter, which is an array of 64-bit words.
#[derive(Clone, Debug)]
pub struct Table {
    pub(crate) words: Vec<Word>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Word {
    Record,
    Id,
    Tag,
    /// The bytes at which a cooperative grid syncs; 0 for any other.
    WorkspaceBytes,
    /// A limit that follows from the size of the buffer at this position. The host computes it once for all threads.
    Limit(usize, Limit),
}

/// The number of good values of something that a check compares. A value is good if it is below that, unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    /// The offsets at which this many bytes fit.
    Offsets(u64),
    /// The offsets at which a word of this size has its last byte, if any of its bytes is inside.
    WordEnds(u64),
    /// The 32-bit indexes, counted from `least`, for which `index * stride + end` is at most the size.
    Indexes { stride: i64, end: i64, least: i64, is_signed: bool },
}

impl Limit {
    /// The size itself.
    pub(crate) const BYTES: Self = Self::Offsets(1);

    /// Its value for a region of this size, which is below 2⁶².
    #[inline]
    pub(crate) fn of(self, bytes: u64) -> u64 {
        match self {
            Self::Offsets(span) => (bytes + 1).saturating_sub(span),
            Self::WordEnds(_) if bytes == 0 => 0,
            Self::WordEnds(size) => bytes + size - 1,
            Self::Indexes { stride, end, least, is_signed } => {
                let room = bytes.cast_signed() - end;
                let most =
                    if stride.count_ones() == 1 { room >> stride.trailing_zeros() } else { room.div_euclid(stride) };
                (most.min(if is_signed { i32::MAX.into() } else { u32::MAX.into() }) - least + 1).max(0).cast_unsigned()
            }
        }
    }
}

impl Table {
    /// The most words that a table has.
    pub const MOST_WORDS: usize = 256;

    /// The parameter's words for one launch.
    #[inline]
    pub fn words(&self, values: &TableValues<impl Fn(usize) -> u64>) -> impl ExactSizeIterator<Item = u64> {
        self.words.iter().map(|word| match *word {
            Word::Record => values.record,
            Word::Id => values.id.0,
            Word::Tag => values.tag,
            // Two words of 32 bits: a size, and the barrier.
            Word::WorkspaceBytes => 8 * u64::from(values.is_cooperative),
            Word::Limit(buffer, limit) => limit.of((values.bytes_of)(buffer)),
        })
    }
}
