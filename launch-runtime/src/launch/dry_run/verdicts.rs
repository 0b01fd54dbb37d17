//! Each thread's memo of what the check `threads` has made of its launches.

use std::cell::{OnceCell, RefCell};
use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::sync::Arc;

use cudarc::driver::DriverError;
use foldhash::HashMap;
use launch_core::{Dim3, Violation};
use launch_dry_run::{ArgumentFilter, Verdict};

use super::inputs::Inputs;
use super::memo::{MOST_BYTES, MOST_KERNELS, Subject};
use crate::kernel::image::Image;

/// One launch, and what has been worked out about it so far.
#[derive(Default)]
pub(super) struct Remembered {
    pub(super) inputs: Inputs,
    pub(super) verdict: OnceCell<Option<Verdict>>,
    /// The findings of the verdict, with their fixes.
    pub(super) violations: OnceCell<Vec<Violation>>,
    /// The block to offer if the dry run refuses that of `auto`.
    pub(super) passing_block: OnceCell<Option<Dim3>>,
}

struct Launches {
    filters: Vec<ArgumentFilter>,
    seen: HashMap<Inputs, Rc<Remembered>>,
}

#[derive(Default)]
struct Memo {
    /// The inputs of the latest launch. The next launch uses their memory again.
    inputs: Inputs,
    /// `None` for a kernel whose PTX cannot be decoded.
    kernels: HashMap<Subject, Option<Launches>>,
    /// About the memory that all their launches take.
    bytes: usize,
}

thread_local!(static MEMO: RefCell<Memo> = RefCell::default());

/// What is remembered of a launch of a kernel of `image`, or `None` if that kernel cannot be followed. `read` writes
/// the launch's inputs, given the kernel's filters.
pub(super) fn recall(
    subject: Subject,
    image: impl Fn() -> Option<Arc<Image>>,
    read: impl Fn(&mut Inputs, &mut [ArgumentFilter]) -> Result<(), DriverError>,
) -> Result<Option<Rc<Remembered>>, DriverError> {
    let find = |memo: &mut Memo| {
        if memo.kernels.len() > MOST_KERNELS || memo.bytes > MOST_BYTES {
            *memo = Memo::default();
        }
        let launches = match memo.kernels.entry(subject) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let Some(image) = image() else { return Ok(None) };
                let filters = image.threads(subject.entry.position).map(|threads| threads.filters());
                new.insert(filters.map(|filters| Launches { filters, seen: HashMap::default() }))
            }
        };
        let Some(Launches { filters, seen }) = launches else { return Ok(None) };
        read(&mut memo.inputs, filters)?;
        if let Some(known) = seen.get(&memo.inputs) {
            return Ok(Some(Rc::clone(known)));
        }
        let new = Rc::new(Remembered { inputs: memo.inputs.clone(), ..Remembered::default() });
        memo.bytes +=
            size_of::<Remembered>() + 2 * (size_of_val(&new.inputs.key[..]) + size_of_val(&new.inputs.lengths[..]));
        seen.insert(new.inputs.clone(), Rc::clone(&new));
        Ok(Some(new))
    };
    // A thread that is exiting has no memo, nor has a launch from within a `device_ptr` that `read` calls.
    let remembered = MEMO.try_with(|memo| memo.try_borrow_mut().map(|mut memo| find(&mut memo)).ok());
    remembered.ok().flatten().unwrap_or_else(|| find(&mut Memo::default()))
}
