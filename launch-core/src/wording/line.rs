//! A place in a kernel's source. It has a fixed size, since a `Violation` is `Copy` and cannot allocate.

use super::text::Text;

/// The most bytes of a name that are kept.
const MAX_NAME_BYTES: usize = 200;

/// The name of a file or a variable. Only the end of a long name is kept, and it is shown after `...`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceName {
    bytes: [u8; MAX_NAME_BYTES],
    len: usize,
    is_shortened: bool,
}

impl SourceName {
    /// Copies `name`.
    pub fn new(name: &str) -> Self {
        let tail = &name[name.ceil_char_boundary(name.len().saturating_sub(MAX_NAME_BYTES))..];
        let mut bytes = [0; MAX_NAME_BYTES];
        bytes[..tail.len()].copy_from_slice(tail.as_bytes());
        Self { bytes, len: tail.len(), is_shortened: tail.len() < name.len() }
    }

    pub(super) const fn write<'t>(&self, text: &'t mut Text) -> &'t mut Text {
        let Ok(name) = str::from_utf8(self.bytes.split_at(self.len).0) else { unreachable!() };
        text.str(if self.is_shortened { "..." } else { "" }).str(name)
    }
}

/// A file name and a line number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    file: SourceName,
    number: u32,
}

impl Line {
    /// Line `number` of `file`.
    pub fn new(file: &str, number: u32) -> Self {
        Self { file: SourceName::new(file), number }
    }

    /// Writes it as `saxpy.cu:7`.
    pub(super) const fn write(&self, text: &mut Text) {
        self.file.write(text).str(":").num(self.number as u64);
    }
}
