//! Checks that the offsets, sizes and indexes in a cubin or a fatbin stay within the file.
//!
//! `cuModuleLoadData` takes a pointer and no length, so the driver follows whatever the headers say, and a file that
//! was cut off makes it crash or hang. These checks know only the containers, ELF and the fatbin's list of members. So
//! they also hold for an image that the readers cannot understand, and need no `cubin` feature.

use crate::error::Cause;

/// The kind of a fatbin's member that is a cubin.
pub(crate) const CUBIN: u64 = 2;

/// Types of ELF sections.
const SYMBOLS: u64 = 2;
const STRINGS: u64 = 3;
const NO_BYTES: u64 = 8;
/// `.nv.info`. Some of NVIDIA's later types, such as that of `.nv.shared`, have a size and no bytes in the file.
const CUDA_INFO: u64 = 0x7000_0000;

/// A section index of this or more has a special meaning.
const RESERVED_INDEXES: u64 = 0xff00;
/// In the file's header, this says that section 0 holds the real number.
const EXTENDED_INDEX: u64 = 0xffff;

/// A part of a file, whose `format` errors name.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub(crate) bytes: &'a [u8],
    format: &'static str,
}

impl<'a> Part<'a> {
    fn corrupt(self, detail: impl ToString) -> Cause {
        Cause::Corrupt(self.format, detail.to_string())
    }

    fn len(self) -> u64 {
        self.bytes.len() as u64
    }

    /// The little-endian number of `N` bytes at `offset`.
    pub(crate) fn number<const N: usize>(self, offset: usize) -> Result<u64, Cause> {
        let bytes = self.bytes.get(offset..).and_then(<[u8]>::first_chunk::<N>);
        let bytes = bytes.ok_or_else(|| self.corrupt("a header is cut off"))?;
        Ok(bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// The `length` bytes from `start` on, which an error calls `what`.
    pub(crate) fn part(self, start: u64, length: u64, what: &str) -> Result<Self, Cause> {
        match self.len().checked_sub(start) {
            Some(left) if length <= left => {
                Ok(Self { bytes: &self.bytes[start as usize..][..length as usize], ..self })
            }
            _ => Err(self.corrupt(format_args!(
                "{what} has {length} bytes from byte {start} on, but the end is at byte {}",
                self.len()
            ))),
        }
    }

    /// A table of `count` rows, each of `size` bytes.
    fn table(self, start: u64, count: u64, size: usize, what: &str) -> Result<Vec<Self>, Cause> {
        Ok(self.part(start, count.saturating_mul(size as u64), what)?.rows(size).collect())
    }

    fn rows(self, size: usize) -> impl Iterator<Item = Self> {
        self.bytes.chunks(size).map(move |bytes| Self { bytes, ..self })
    }

    fn require(self, holds: bool, otherwise: &str) -> Result<(), Cause> {
        if holds { Ok(()) } else { Err(self.corrupt(otherwise)) }
    }
}

/// A member of a fatbin, as the file stores it.
pub(crate) struct Stored<'a> {
    pub(crate) header: Part<'a>,
    pub(crate) payload: Part<'a>,
}

/// Calls `each` with the members of the fatbin `bytes`, in order.
pub(crate) fn fatbin_members<'a>(
    bytes: &'a [u8],
    mut each: impl FnMut(Stored<'a>) -> Result<(), Cause>,
) -> Result<(), Cause> {
    let file = Part { bytes, format: "fatbin" };
    let (list, mut at) = (file.part(file.number::<2>(6)?, file.number::<8>(8)?, "its list of members")?, 0);
    while at < list.len() {
        let header = list.part(at, list.number::<4>(at as usize + 4)?, "a member's header")?;
        let payload = list.part(at + header.len(), header.number::<8>(8)?, "a member")?;
        at += header.len() + payload.len();
        each(Stored { header, payload })?;
    }
    Ok(())
}

/// Checks a fatbin, and each cubin in it that is not compressed.
pub(crate) fn check_fatbin(bytes: &[u8]) -> Result<(), Cause> {
    fatbin_members(bytes, |Stored { header, payload }| match (header.number::<2>(0)?, header.number::<4>(16)?) {
        (CUBIN, 0) => check_cubin(payload.bytes),
        (_, compressed) => payload.part(0, compressed, "a packed member").map(drop),
    })
}

/// Checks an ELF file.
pub(crate) fn check_cubin(bytes: &[u8]) -> Result<(), Cause> {
    let file = Part { bytes, format: "cubin" };
    let header = file.part(0, 64, "its header")?;
    file.require(bytes.starts_with(b"\x7fELF\x02\x01"), "it is no ELF file of 64 bits in little-endian order")?;
    let (segment_count, segment_size) = (header.number::<2>(56)?, header.number::<2>(54)?);
    file.require(
        header.number::<2>(58)? == 64 && (segment_count == 0 || segment_size == 56),
        "its header has wrong sizes",
    )?;
    for segment in file.table(header.number::<8>(32)?, segment_count, 56, "its table of segments")? {
        file.part(segment.number::<8>(8)?, segment.number::<8>(32)?, "a segment")?;
    }

    let start = header.number::<8>(40)?;
    let first = file.part(start, 64, "its table of sections")?;
    let count = match header.number::<2>(60)? {
        0 => first.number::<8>(32)?,
        count => count,
    };
    let sections = Sections { file, headers: file.table(start, count, 64, "its table of sections")? };
    let names = match header.number::<2>(62)? {
        EXTENDED_INDEX => sections.strings(first.number::<4>(40)?)?,
        index => sections.strings(index)?,
    };
    // Tables do not overlap, which also bounds the time that reading them takes.
    let mut room = file.len();
    for &section in &sections.headers {
        file.require(section.number::<4>(0)? < names.len(), "a section's name is outside its table")?;
        let read = sections.check(section)?;
        room = room.checked_sub(read).ok_or_else(|| file.corrupt("its tables overlap"))?;
    }
    Ok(())
}

struct Sections<'a> {
    file: Part<'a>,
    headers: Vec<Part<'a>>,
}

impl<'a> Sections<'a> {
    fn contents(&self, header: Part<'a>) -> Result<Part<'a>, Cause> {
        self.file.part(header.number::<8>(24)?, header.number::<8>(32)?, "a section")
    }

    /// The table of names in the section at `index`.
    fn strings(&self, index: u64) -> Result<Part<'a>, Cause> {
        let strings = match self.headers.get(index as usize) {
            Some(&header) if header.number::<4>(4)? == STRINGS => self.contents(header)?,
            _ => return Err(self.file.corrupt("a table of names is missing")),
        };
        self.file.require(strings.bytes.ends_with(&[0]), "a name has no end").map(|()| strings)
    }

    /// Checks the section of this `header`, and gives the bytes of the symbols that it read for that. Relocations are
    /// left alone, since ptxas 12.0 itself links them to the wrong table.
    fn check(&self, header: Part<'a>) -> Result<u64, Cause> {
        match header.number::<4>(4)? {
            SYMBOLS => {}
            kind if matches!(kind, 0 | NO_BYTES) || kind > CUDA_INFO => return Ok(0),
            _ => return self.contents(header).map(|_| 0),
        }
        let (symbols, names) = (self.contents(header)?, self.strings(header.number::<4>(40)?)?);
        for symbol in symbols.rows(24) {
            let (name, section) = (symbol.number::<4>(0)?, symbol.number::<2>(6)?);
            let is_whole = name < names.len() && !(self.headers.len() as u64..RESERVED_INDEXES).contains(&section);
            self.file.require(is_whole, "a symbol's name or section does not exist")?;
        }
        Ok(symbols.len())
    }
}
