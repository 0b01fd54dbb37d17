//! Times a launch between two events, which are read later. It never waits, and keeps no context alive.

use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::{Arc, Weak};
use std::task::Poll;

use cudarc::driver::sys::{CUevent, CUstream};
use cudarc::driver::{CudaContext, CudaStream};

use super::code::Code;
use super::entry_points::Driver;

pub(crate) struct Stopwatch {
    driver: &'static Driver,
    /// The events are destroyed with their context, so they are not touched once it may be gone.
    context: Weak<CudaContext>,
    /// The start and the end. Each is null until it is created.
    events: [Cell<CUevent>; 2],
    has_run: Cell<bool>,
}

// SAFETY: any thread may use an event.
unsafe impl Send for Stopwatch {}

impl Stopwatch {
    pub(crate) fn new(driver: &'static Driver, stream: &CudaStream) -> Self {
        let events = [const { Cell::new(null_mut()) }; 2];
        Self { driver, context: Arc::downgrade(stream.context()), events, has_run: Cell::new(false) }
    }

    /// Runs `launch`, whether or not it can be timed.
    ///
    /// # Safety
    ///
    /// `stream` is the one that the stopwatch was made for, and its context is current.
    pub(crate) unsafe fn time(&self, stream: CUstream, launch: impl FnOnce() -> Result<(), Code>) -> Result<(), Code> {
        let Some((create, record)) = self.driver.create_event.zip(self.driver.record_event) else { return launch() };
        // SAFETY: by the caller's promise. The driver writes one handle, or leaves it null.
        let exists = |event: &Cell<CUevent>| !event.get().is_null() || unsafe { create(event.as_ptr(), 0) } == Code(0);
        // SAFETY: the event exists, in the context of the stream.
        let mark = |at: usize| unsafe { record(self.events[at].get(), stream) } == Code(0);
        let has_started = self.driver.beside_captures(|| self.events.iter().all(exists)) && mark(0);
        let outcome = launch();
        self.has_run.set(has_started && outcome.is_ok() && mark(1));
        outcome
    }

    /// The microseconds that the launch took, or `None` if that will never be known.
    pub(crate) fn read(&self) -> Poll<Option<f64>> {
        let (Some(_alive), Some(elapsed), true) =
            (self.context.upgrade(), self.driver.elapsed_time, self.has_run.get())
        else {
            return Poll::Ready(None);
        };
        let mut milliseconds = 0.0;
        // SAFETY: both events exist, and the driver writes one `float`.
        let ask = || unsafe { elapsed(&raw mut milliseconds, self.events[0].get(), self.events[1].get()) };
        match self.driver.beside_captures(ask) {
            Code::NOT_READY => Poll::Pending,
            code => Poll::Ready(code.result().ok().map(|()| f64::from(milliseconds) * 1e3)),
        }
    }
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        let Some((_alive, destroy)) = self.context.upgrade().zip(self.driver.destroy_event) else { return };
        for event in self.events.iter().map(Cell::get).filter(|event| !event.is_null()) {
            // SAFETY: the event exists and is not used again. The driver frees it once it has passed.
            self.driver.beside_captures(|| unsafe { destroy(event) });
        }
    }
}
