//! A line of a kernel's source, small enough to stand in a violation.

use super::text::Text;

/// The bytes of a file's name that are kept.
const KEPT: usize = 200;

/// A file and a line in it. Of a long name it has the end, and shows `...` for the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    name: [u8; KEPT],
    len: usize,
    is_shortened: bool,
    number: u32,
}

impl Line {
    /// Line `number` of `file`.
    pub fn new(file: &str, number: u32) -> Self {
        let tail = &file[file.ceil_char_boundary(file.len().saturating_sub(KEPT))..];
        let mut name = [0; KEPT];
        name[..tail.len()].copy_from_slice(tail.as_bytes());
        Self { name, len: tail.len(), is_shortened: tail.len() < file.len(), number }
    }

    /// `saxpy.cu:7`.
    pub(super) const fn write(&self, text: &mut Text) {
        let Ok(name) = str::from_utf8(self.name.split_at(self.len).0) else { unreachable!() };
        text.str(if self.is_shortened { "..." } else { "" }).str(name).str(":").num(self.number as u64);
    }
}
