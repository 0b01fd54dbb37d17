//! Places in the PTX text, and how to copy that text with some of them replaced.

/// A range of bytes in the PTX text, counted from the end of any byte order mark.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// Its first byte.
    pub start: usize,
    /// The byte after its last.
    pub end: usize,
}

impl Span {
    /// Its bytes in `text`, which must be the text that was decoded.
    pub fn of(self, text: &[u8]) -> &[u8] {
        &text[self.start..self.end]
    }
}

/// Copies a part of the text, with some spans replaced. All else stays as it is, byte for byte.
pub struct Splice<'a> {
    text: &'a [u8],
    /// What has not been copied yet.
    rest: Span,
    out: Vec<u8>,
}

impl<'a> Splice<'a> {
    /// Starts a copy of `part` of `text`.
    pub fn new(text: &'a [u8], part: Span) -> Self {
        Self { text, rest: part, out: Vec::new() }
    }

    /// Puts `new` in the place of `span`, which must lie after every span that has been replaced so far.
    pub fn replace(&mut self, span: Span, new: &[u8]) {
        self.out.extend_from_slice(Span { end: span.start, ..self.rest }.of(self.text));
        self.out.extend_from_slice(new);
        self.rest.start = span.end;
    }

    /// The copy.
    pub fn finish(mut self) -> Vec<u8> {
        self.out.extend_from_slice(self.rest.of(self.text));
        self.out
    }
}
