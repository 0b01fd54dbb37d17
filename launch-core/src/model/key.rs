//! The keys of `launch!`.

/// A key of `launch!` that an error can blame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each is named for its key")]
pub enum Key {
    Grid,
    Elements,
    Block,
    Shared,
    Target,
    Stream,
    Args,
    Cluster,
    NonPortableCluster,
    Cooperative,
}

impl Key {
    /// The key as it is written.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Grid => "grid",
            Self::Elements => "elements",
            Self::Block => "block",
            Self::Shared => "shared",
            Self::Target => "target",
            Self::Stream => "stream",
            Self::Args => "args",
            Self::Cluster => "cluster",
            Self::NonPortableCluster => "non_portable_cluster",
            Self::Cooperative => "cooperative",
        }
    }
}

/// The part of a call that a violation blames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The key.
    pub key: Key,
    /// The axis or the argument within its value, unless the whole value is at fault.
    pub item: Option<usize>,
}
