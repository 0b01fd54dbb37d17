//! A place in a kernel's source. It has a fixed size, since a `Violation` is `Copy` and cannot allocate.

use super::text::Text;

/// The most bytes of a file's name that are kept.
const MAX_NAME_BYTES: usize = 200;

/// A file name and a line number. Only the end of a long name is kept, and it is shown after `...`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    name: [u8; MAX_NAME_BYTES],
    len: usize,
    is_shortened: bool,
    number: u32,
}

impl Line {
    /// Line `number` of `file`.
    pub fn new(file: &str, number: u32) -> Self {
        let tail = &file[file.ceil_char_boundary(file.len().saturating_sub(MAX_NAME_BYTES))..];
        let mut name = [0; MAX_NAME_BYTES];
        name[..tail.len()].copy_from_slice(tail.as_bytes());
        Self { name, len: tail.len(), is_shortened: tail.len() < file.len(), number }
    }

    /// Writes it as `saxpy.cu:7`.
    pub(super) const fn write(&self, text: &mut Text) {
        let Ok(name) = str::from_utf8(self.name.split_at(self.len).0) else { unreachable!() };
        text.str(if self.is_shortened { "..." } else { "" }).str(name).str(":").num(self.number as u64);
    }
}
