//! Asks about graph captures, and works beside them.

use std::ffi::c_uint;

use cudarc::driver::CudaStream;

use super::code::Code;
use super::entry_points::Driver;

/// `CU_STREAM_CAPTURE_MODE_RELAXED`.
const RELAXED: c_uint = 2;

impl Driver {
    /// Whether what is launched on `stream` goes into a graph. If the driver cannot tell, it is taken to.
    pub(crate) fn is_capturing(&self, stream: &CudaStream) -> bool {
        let mut status = 0;
        // SAFETY: the stream is borrowed, and the driver writes one enum. The null stream is never captured.
        let mut ask = |is_capturing: unsafe extern "C" fn(_, _) -> Code| unsafe {
            is_capturing(stream.cu_stream(), &raw mut status)
        };
        !stream.cu_stream().is_null() && (self.is_capturing.map(&mut ask) != Some(Code(0)) || status != 0)
    }

    /// Runs `work` so that its calls about events, memory and modules cannot end a capture.
    pub(crate) fn beside_captures<R>(&self, work: impl FnOnce() -> R) -> R {
        let mut mode = RELAXED;
        // SAFETY: the driver swaps one enum with the thread's.
        let mut exchange =
            || self.exchange_capture_mode.is_some_and(|exchange| unsafe { exchange(&raw mut mode) } == Code(0));
        let is_exchanged = exchange();
        let result = work();
        _ = is_exchanged && exchange();
        result
    }
}
