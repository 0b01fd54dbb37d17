//! A printout with its spacing evened out, so that a label is found however it was wrapped or indented.

pub(super) struct Text {
    /// The words as written, with one space or one line break between them.
    pub(super) written: String,
    /// `written` in lower case, with spaces for its line breaks. Offsets are the same in both.
    pub(super) flat: String,
    /// The offset at which each line of the original printout starts.
    line_starts: Vec<usize>,
}

impl Text {
    pub(super) fn new(printout: &str) -> Self {
        let (mut written, mut line_starts) = (String::new(), Vec::new());
        for line in printout.lines().flat_map(|line| line.split('\r')) {
            line_starts.push(written.len());
            let words = line.split_whitespace().collect::<Vec<_>>().join(" ");
            if !words.is_empty() {
                written += &words;
                written.push('\n');
            }
        }
        Self { flat: written.to_ascii_lowercase().replace('\n', " "), written, line_starts }
    }

    /// The line of the original that `offset` is on, from 1.
    pub(super) fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The text from `offset` to the end of its line, up to 120 bytes. No value is longer.
    pub(super) fn rest_of_line(&self, offset: usize) -> &str {
        let rest = &self.written[offset..self.written.floor_char_boundary(offset + 120)];
        rest.split('\n').next().unwrap_or(rest)
    }
}
