//! Lists of kernels, cut to a size that suits a message.

use std::fmt;

use launch_ptx::{Entry, Shortened};

use super::Name;

const MOST_LISTED: usize = 8;
const MOST_DESCRIBED: usize = 1000;

/// Both forms of the name, for a list to choose from.
impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.signature() {
            Some(signature) => write!(f, "{}, or {}", Shortened(&signature), Shortened(self.0)),
            None => Shortened(self.0).fmt(f),
        }
    }
}

/// The first few of some kernels, each on a new line, and the number of the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choices {
    listed: Vec<String>,
    rest: usize,
}

impl Choices {
    /// All of `entries`, each with what `describe` gives.
    pub fn described(entries: &[Entry], describe: impl Fn(&Entry) -> Option<String>) -> Self {
        let line = |entry: &Entry| {
            let name = Name(&entry.name);
            describe(entry).map_or_else(|| name.to_string(), |words| format!("{name}  {words}"))
        };
        let listed: Vec<_> = entries.iter().take(MOST_DESCRIBED).map(line).collect();
        Self { rest: entries.len() - listed.len(), listed }
    }

    pub(crate) fn first_of<'m>(mut entries: impl ExactSizeIterator<Item = &'m Entry>) -> Self {
        let listed = entries.by_ref().take(MOST_LISTED).map(|entry| Name(&entry.name).to_string()).collect();
        Self { listed, rest: entries.len() }
    }

    /// The kernels whose names are most like `typed`.
    pub(crate) fn nearest(entries: &[Entry], typed: &str) -> Self {
        let typed = Shortened(typed).to_string();
        let likeness = |entry: &Entry| {
            let names = Name(&entry.name).path().into_iter().chain([entry.name.clone()]);
            names.map(|name| strsim::sorensen_dice(&typed, &Shortened(&name).to_string())).fold(0.0, f64::max)
        };
        let mut ranked: Vec<(f64, &Entry)> = entries.iter().map(|entry| (likeness(entry), entry)).collect();
        ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        Self::first_of(ranked.into_iter().map(|(_, entry)| entry))
    }
}

impl fmt::Display for Choices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.listed.iter().try_for_each(|choice| write!(f, "\n  {choice}"))?;
        if self.rest > 0 { write!(f, "\n  and {} more", self.rest) } else { Ok(()) }
    }
}
