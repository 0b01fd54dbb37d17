//! Each thread's memo of launches that were followed.

use std::cell::RefCell;

use cudarc::driver::DriverError;
use foldhash::HashMap;
use launch_core::Violation;

use super::inputs::Inputs;
use crate::error::failure::{Failure, Outcome};

/// Past this, which is some 6,000 launches of five arguments, the memo starts anew.
const MOST_BYTES: usize = 1 << 20;

type Verdict = Option<Box<Violation>>;

#[derive(Default)]
struct Memo {
    /// Those of the latest launch, whose memory the next uses again.
    inputs: Inputs,
    verdicts: HashMap<Inputs, Verdict>,
    /// What the rows of `verdicts` take.
    bytes: usize,
}

thread_local!(static MEMO: RefCell<Memo> = RefCell::default());

/// The verdict on the inputs that `read` writes, by `follow` unless it is remembered.
#[inline]
pub(super) fn verdict(
    read: impl Fn(&mut Inputs) -> Result<(), DriverError>,
    follow: impl Fn(&Inputs) -> Option<Violation>,
) -> Outcome {
    let decide = |memo: &mut Memo| -> Outcome {
        read(&mut memo.inputs)?;
        match memo.verdicts.get(&memo.inputs) {
            Some(verdict) => outcome(verdict),
            None => memo.insert(follow(&memo.inputs).map(Box::new)),
        }
    };
    // A thread that is exiting has no memo, nor has a launch from within a `device_ptr` that `read` calls.
    let remembered = MEMO.try_with(|memo| memo.try_borrow_mut().map(|mut memo| decide(&mut memo)).ok());
    remembered.ok().flatten().unwrap_or_else(|| decide(&mut Memo::default()))
}

#[inline]
fn outcome(verdict: &Verdict) -> Outcome {
    match verdict {
        Some(violation) => Err(Failure::Illegal(vec![**violation]).into()),
        None => Ok(()),
    }
}

impl Memo {
    #[cold]
    fn insert(&mut self, verdict: Verdict) -> Outcome {
        let bytes = size_of::<(Inputs, Verdict)>() + self.inputs.bytes() + verdict.as_deref().map_or(0, size_of_val);
        if self.bytes + bytes > MOST_BYTES {
            self.verdicts.clear();
            self.bytes = 0;
        }
        self.bytes += bytes;
        outcome(self.verdicts.entry(self.inputs.clone()).or_insert(verdict))
    }
}
