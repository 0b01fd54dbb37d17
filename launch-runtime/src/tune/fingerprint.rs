//! Recognises a launch whose tuned block has already passed the checks.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use launch_core::__private::{Extent, Key};

use crate::args::erased::Arg;
use crate::launch::site::Site;

/// A hash of a launch's sizes and the lengths of its buffers. Launches of one class have the same keys. Their values
/// are left out, so that one which changes with each launch does not cost a dry run each time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Fingerprint(u64);

impl Fingerprint {
    pub(super) fn of(site: &Site<'_>) -> Self {
        let mut hasher = FixedState::default().build_hasher();
        let sizes = [Key::Grid, Key::Elements, Key::Shared].into_iter().filter_map(|key| site.request.size(key));
        sizes.flat_map(Extent::axes).for_each(|axis| hasher.write_u64(axis));
        site.args.iter().filter_map(Arg::buffer).for_each(|buffer| hasher.write_usize(buffer.len()));
        Self(hasher.finish())
    }
}
