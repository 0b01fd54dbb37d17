//! The calls of each thread, for a test to read.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};

static ANYONE_LISTENS: AtomicBool = AtomicBool::new(false);

thread_local!(static LINES: RefCell<Option<Vec<String>>> = const { RefCell::new(None) });

#[inline(always)]
pub(crate) fn is_on() -> bool {
    ANYONE_LISTENS.load(Ordering::Relaxed)
}

pub(crate) fn write(line: String) {
    _ = LINES.try_with(|lines| lines.borrow_mut().as_mut().map(|lines| lines.push(line)));
}

#[unsafe(no_mangle)]
pub extern "C" fn stand_in_start_log() {
    ANYONE_LISTENS.store(true, Ordering::Relaxed);
    LINES.set(Some(Vec::new()));
}

/// Ends the log, and calls `each` with `state` and each line.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stand_in_end_log(state: *mut (), each: unsafe extern "C" fn(*mut (), *const u8, usize)) {
    for line in LINES.take().unwrap_or_default() {
        // SAFETY: the line outlives the call.
        unsafe { each(state, line.as_ptr(), line.len()) };
    }
}
