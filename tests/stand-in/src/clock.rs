//! Time on the GPU, for each thread. A kernel with `.pragma "fastest X, Y, Z"` takes longer with any other block.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::Mutex;

use crate::{Code, SUCCESS, give};

/// The bit of an event that has timing.
pub(crate) const TIMED: usize = 1;
const NOT_READY: Code = 600;

thread_local! {
    static MILLISECONDS: Cell<f64> = const { Cell::new(0.0) };
    static NOISE: Cell<u32> = const { Cell::new(1) };
    /// The events that have not passed, while the GPU is held back.
    static AHEAD: RefCell<Option<Vec<usize>>> = const { RefCell::new(None) };
}

static RECORDED: Mutex<BTreeMap<usize, f64>> = Mutex::new(BTreeMap::new());

/// Each doubling or halving away from `fastest` costs a tenth, and there is up to 1% of noise.
pub(crate) fn run(block: [c_int; 3], fastest: &[c_int]) {
    let steps: u32 = block.iter().zip(fastest).map(|(ours, best)| ours.ilog2().abs_diff(best.ilog2())).sum();
    NOISE.set(NOISE.get().wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    MILLISECONDS
        .set(MILLISECONDS.get() + 1.0 + 0.1 * f64::from(steps) + 0.01 * f64::from(NOISE.get()) / f64::from(u32::MAX));
}

pub(crate) fn record(event: usize) {
    RECORDED.lock().unwrap().insert(event, MILLISECONDS.get());
    AHEAD.with_borrow_mut(|ahead| ahead.as_mut().map(|ahead| ahead.push(event)));
}

#[unsafe(no_mangle)]
pub extern "C" fn stand_in_hold_back(is_held: bool) {
    AHEAD.set(is_held.then(Vec::new));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuEventElapsedTime(out: *mut f32, start: usize, end: usize) -> Code {
    log!("read events");
    if AHEAD.with_borrow(|ahead| ahead.as_ref().is_some_and(|ahead| ahead.contains(&end))) {
        return NOT_READY;
    }
    let recorded = RECORDED.lock().unwrap();
    unsafe { give(out, (recorded[&end] - recorded[&start]) as f32) }
}

#[unsafe(no_mangle)]
pub extern "C" fn cuEventDestroy_v2(event: usize) -> Code {
    if event & TIMED != 0 {
        log!("destroy event");
        RECORDED.lock().unwrap().remove(&event);
    }
    SUCCESS
}
