//! The memory of a list of arguments, which each thread uses again and again.

use std::cell::Cell;
use std::mem::{ManuallyDrop, MaybeUninit};

use super::erased::Arg;

type Word = MaybeUninit<u64>;

/// The arguments that a launch handles with no allocation.
pub(crate) const USUAL_LEN: usize = 32;

/// The most words of values whose memory a thread keeps.
const MOST_KEPT: usize = 4096;

struct Storage {
    arguments: Vec<Arg>,
    /// The bytes of the values, each in whole words.
    values: Vec<Word>,
    /// The next that the thread has to spare.
    next: Option<Box<Storage>>,
}

thread_local!(static SPARE: Cell<Option<Box<Storage>>> = const { Cell::new(None) });

/// Storage that goes back to its thread.
pub(super) struct Lent(ManuallyDrop<Box<Storage>>);

impl Lent {
    /// A value is copied.
    #[inline(always)]
    pub(super) fn push(&mut self, mut argument: Arg) {
        let storage = &mut **self.0;
        if argument.ty.buffer.is_none() {
            let (start, words) = (storage.values.len(), argument.ty.size.div_ceil(size_of::<Word>()));
            if words > storage.values.capacity() - start {
                storage.grow(words);
            }
            // SAFETY: the value is still borrowed, there is room for its bytes, and any bytes are a `Word`.
            unsafe {
                let copy = storage.values.as_mut_ptr().add(start).cast::<u8>();
                copy.copy_from_nonoverlapping(argument.at.data.cast(), argument.ty.size);
                storage.values.set_len(start + words);
                argument.at.data = copy.cast();
            }
        }
        storage.arguments.push(argument);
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
            values: Vec::with_capacity(2 * USUAL_LEN),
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
        storage.values.clear();
        // Two are kept, for a list that is built while another is held.
        _ = SPARE.try_with(|spare| {
            let first = spare.take();
            if first.as_ref().is_some_and(|first| first.next.is_some()) || storage.values.capacity() > MOST_KEPT {
                return spare.set(first);
            }
            storage.next = first;
            spare.set(Some(storage));
        });
    }
}

impl Storage {
    /// Makes room for `words` more, and points the arguments to where their values have moved.
    #[cold]
    fn grow(&mut self, words: usize) {
        self.values.reserve(words);
        let mut next = self.values.as_mut_ptr();
        for argument in self.arguments.iter_mut().filter(|argument| argument.ty.buffer.is_none()) {
            argument.at.data = next.cast();
            next = next.wrapping_add(argument.ty.size.div_ceil(size_of::<Word>()));
        }
    }
}
