//! The settled blocks that each thread has lately launched with, so that it takes no lock to do so again.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use launch_core::__private::{Choice, Extent, Request};
use launch_core::Dim3;

use crate::args::erased::Arg;
use crate::driver::entry_points::Driver;
use crate::kernel::loaded::Identity;
use crate::launch::site::Site;

const SLOTS: usize = 64;

/// A hash of a launch's kernel, its sizes and the lengths of its buffers. Its values are left out, so that one
/// which changes with each launch costs no dry run each time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Fingerprint(u64);

struct Recent {
    fingerprint: Fingerprint,
    identity: Identity,
    block: Dim3,
}

thread_local!(static RECENT: RefCell<[Option<Recent>; SLOTS]> = const { RefCell::new([const { None }; SLOTS]) });

impl Fingerprint {
    #[inline]
    pub(super) fn of(site: &Site<'_>) -> Self {
        let Request { grid, elements, shared, cluster, cooperative, .. } = &site.request;
        let mut hasher = FixedState::default().build_hasher();
        let sizes = [
            if let Choice::Sized(grid) = grid { Some(grid) } else { None },
            elements.as_ref(),
            shared.as_ref(),
            cluster.as_ref(),
        ];
        let rest = [matches!(grid, Choice::Auto), *cooperative, site.extras().shared.is_some()];
        let present = sizes.map(|size| size.is_some()).into_iter().chain(rest);
        hasher.write_usize(site.callee.function.cu_function().addr());
        hasher.write_u64(present.fold(0, |word, bit| word << 1 | u64::from(bit)));
        sizes.into_iter().flatten().flat_map(Extent::axes).for_each(|axis| hasher.write_u64(axis));
        site.args.iter().filter_map(Arg::buffer).for_each(|buffer| hasher.write_usize(buffer.len()));
        Self(hasher.finish())
    }

    /// The block that this thread has launched `site` with, if it still knows.
    #[inline]
    pub(super) fn recall(self, driver: &Driver, site: &Site<'_>) -> Option<Dim3> {
        let find = |slots: &RefCell<[Option<Recent>; SLOTS]>| {
            let slots = slots.borrow();
            let recent = slots[self.0 as usize % SLOTS].as_ref()?;
            (recent.fingerprint == self && recent.identity.is_of(driver, site.callee.function)).then_some(recent.block)
        };
        RECENT.try_with(find).ok()?
    }

    pub(super) fn remember(self, identity: &Identity, block: Dim3) {
        let recent = Recent { fingerprint: self, identity: identity.clone(), block };
        _ = RECENT.try_with(|slots| slots.borrow_mut()[self.0 as usize % SLOTS] = Some(recent));
    }
}
