//! Each thread's history of the dry runs of each kernel.
//!
//! Threads share nothing here, so a verdict depends only on the launches of its own thread.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use cudarc::driver::DriverError;
use foldhash::HashMap;
use launch_core::__private::Allowed;
use launch_dry_run::{ArgumentFilter, Gap, History};

use super::inputs::Inputs;
use crate::error::failure::{Failure, Outcome};
use crate::kernel::image::Image;
use crate::kernel::registry::EntryId;

/// Past this, which is some 5,000 launches of five arguments, all launches are forgotten.
pub(super) const MOST_BYTES: usize = 1 << 20;

/// Past this, all kernels are. A program that keeps loading new images would otherwise leak memory.
pub(super) const MOST_KERNELS: usize = 4096;

/// What one history is of. A launch that passes with a rule allowed says nothing of one that has the rule.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Subject {
    pub(super) entry: EntryId,
    /// As `Allowed::rule_bits` gives them.
    pub(super) allowed_rules: u64,
}

#[derive(Default)]
struct Memo {
    /// The inputs of the latest launch. The next launch uses their memory again.
    inputs: Inputs,
    /// `None` for a kernel whose PTX cannot be decoded.
    histories: HashMap<Subject, Option<History>>,
    /// The sum of [`History::bytes`].
    bytes: usize,
}

thread_local!(static MEMO: RefCell<Memo> = RefCell::default());

/// Checks a launch of a kernel of `image`, and tells whether it could. `read` writes its inputs, given
/// [`History::filters`]. If threads are followed, `gaps` gets what could not be.
pub(super) fn check(
    subject: Subject,
    gaps: &RefCell<Vec<Gap>>,
    image: impl Fn() -> Option<Arc<Image>>,
    read: impl Fn(&mut Inputs, &mut [ArgumentFilter]) -> Result<(), DriverError>,
) -> Outcome<bool> {
    let Subject { entry, allowed_rules } = subject;
    let start = |program: &_| History::new(program).allowing(Allowed::of_rule_bits(allowed_rules));
    let decide = |memo: &mut Memo| -> Outcome<bool> {
        memo.make_room();
        let history = match memo.histories.entry(subject) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => match image() {
                Some(image) => new.insert(image.program(entry.position).map(start)),
                None => return Ok(false),
            },
        };
        let Some(history) = history else { return Ok(false) };
        read(&mut memo.inputs, history.filters())?;
        if history.has_passed(&memo.inputs.key, &memo.inputs.lengths) {
            return Ok(true);
        }
        let before = history.bytes();
        let report = image().and_then(|image| {
            let program = image.program(entry.position)?;
            memo.inputs.with_launch(|launch| history.run(program, launch, &memo.inputs.key))
        });
        memo.bytes += history.bytes() - before;
        let Some(report) = report else { return Ok(false) };
        gaps.replace(report.gaps);
        report.fault.map_or(Ok(true), |fault| Err(Failure::Illegal(vec![fault.violation()]).into()))
    };
    // A thread that is exiting has no memo, nor has a launch from within a `device_ptr` that `read` calls.
    let remembered = MEMO.try_with(|memo| memo.try_borrow_mut().map(|mut memo| decide(&mut memo)).ok());
    remembered.ok().flatten().unwrap_or_else(|| decide(&mut Memo::default()))
}

impl Memo {
    fn make_room(&mut self) {
        if self.histories.len() > MOST_KERNELS {
            *self = Self::default();
        } else if self.bytes > MOST_BYTES {
            self.histories.values_mut().flatten().for_each(History::forget_launches);
            self.bytes = 0;
        }
    }
}
