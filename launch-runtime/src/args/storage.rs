//! The memory of a list of arguments, which each thread uses again and again.

use std::alloc::Layout;
use std::cell::Cell;
use std::mem::ManuallyDrop;

use bumpalo::Bump;

use super::erased::Arg;
use super::kernel_arg::KernelArg;

/// The arguments that a launch handles with no allocation.
pub(crate) const USUAL_LEN: usize = 32;

/// The most bytes of values whose memory a thread keeps.
const MOST_KEPT: usize = 32 << 10;

struct Storage {
    arguments: Vec<Arg>,
    /// What those point to.
    values: Bump,
    /// The next that the thread has to spare.
    next: Option<Box<Storage>>,
}

thread_local!(static SPARE: Cell<Option<Box<Storage>>> = const { Cell::new(None) });

/// Storage that goes back to its thread.
pub(super) struct Lent(ManuallyDrop<Box<Storage>>);

impl Lent {
    /// A value is copied, and what holds a buffer is kept.
    #[inline(always)]
    pub(super) fn push<'a, Form, A: KernelArg<'a, Form>>(&mut self, mut given: A) {
        let storage = &mut **self.0;
        if A::HOLDS_BUFFER {
            return storage.arguments.push(storage.values.alloc(given).erase().kept_in(&storage.values));
        }
        storage.arguments.push(given.erase().kept_in(&storage.values));
    }

    #[inline]
    pub(super) fn arguments(&self) -> &[Arg] {
        &self.0.arguments
    }

    #[inline]
    pub(super) fn new() -> Self {
        let take = |spare: &Cell<Option<Box<Storage>>>| {
            let mut storage = spare.take()?;
            spare.set(storage.next.take());
            Some(storage)
        };
        let new = || Storage {
            arguments: Vec::with_capacity(USUAL_LEN),
            values: Bump::with_capacity(64 * USUAL_LEN),
            next: None,
        };
        Self(ManuallyDrop::new(SPARE.try_with(take).ok().flatten().unwrap_or_else(|| Box::new(new()))))
    }
}

impl Drop for Lent {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: it is not used again.
        let mut storage = unsafe { ManuallyDrop::take(&mut self.0) };
        storage.arguments.clear();
        storage.values.reset();
        // Two are kept, for a list that is built while another is held.
        _ = SPARE.try_with(|spare| {
            let first = spare.take();
            if first.as_ref().is_some_and(|first| first.next.is_some()) || storage.values.allocated_bytes() > MOST_KEPT
            {
                return spare.set(first);
            }
            storage.next = first;
            spare.set(Some(storage));
        });
    }
}

impl Arg {
    /// With a copy of its value, if it is one.
    #[inline(always)]
    fn kept_in(mut self, values: &Bump) -> Self {
        if self.ty.buffer.is_none() {
            // SAFETY: the size and the alignment are those of a type. The value is still borrowed, and the copy
            // has room for it.
            unsafe {
                let copy = values.alloc_layout(Layout::from_size_align_unchecked(self.ty.size, self.ty.align)).as_ptr();
                copy.copy_from_nonoverlapping(self.at.data.cast(), self.ty.size);
                self.at.data = copy.cast();
            }
        }
        self
    }
}
