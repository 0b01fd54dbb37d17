//! A stream of the program, through a `CudaContext` value that only this thread uses.
//!
//! cudarc's `device_ptr` is the one way to a buffer's address. It also makes the stream wait, and stores
//! any failure in the stream's `CudaContext`, where another thread can take it. And it skips the wait if
//! an error is stored there already. With a value of our own, no failure is lost, and an error stored on
//! purpose yields the address with no wait.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::Arc;

use cudarc::driver::sys::CUresult;
use cudarc::driver::{CudaContext, CudaStream, DriverError};

/// A proxy holds only copies of the handles, so it keeps neither the stream nor its context alive.
pub(crate) struct Proxy(ManuallyDrop<Arc<CudaStream>>);

/// The proxies that a thread keeps. With more streams it makes one now and then, which takes three small allocations.
const KEPT: usize = 32;

const MUTE: DriverError = DriverError(CUresult::CUDA_ERROR_NOT_READY);

thread_local!(static PROXIES: RefCell<Vec<Rc<Proxy>>> = const { RefCell::new(Vec::new()) });

impl Proxy {
    pub(crate) fn of(stream: &CudaStream) -> Result<Rc<Self>, DriverError> {
        let kept = PROXIES.try_with(|kept| kept.borrow().iter().find(|proxy| **proxy.0 == *stream).cloned());
        if let Ok(Some(proxy)) = kept {
            return Ok(proxy);
        }
        let context = stream.context();
        context.bind_to_thread()?;
        // SAFETY: the context is current, so cudarc cannot fail to bind it, and so does not drop the new
        // value. Nor does `Proxy`. Its handles are used only while a stream that has the same is borrowed.
        let proxy = Rc::new(Self(ManuallyDrop::new(unsafe {
            CudaContext::from_raw_context(context.ordinal(), context.cu_device(), context.cu_ctx())?
                .wrap_borrowed_stream(stream.cu_stream())
        })));
        _ = PROXIES.try_with(|kept| {
            let mut kept = kept.borrow_mut();
            kept.truncate(KEPT - 1);
            kept.insert(0, Rc::clone(&proxy));
        });
        Ok(proxy)
    }

    /// Runs `work`, which makes the stream wait, and reports any error that cudarc stores meanwhile.
    pub(crate) fn waiting<R>(&self, work: impl FnOnce(&CudaStream) -> R) -> Result<R, DriverError> {
        let result = work(&self.0);
        self.0.context().check_err().map(|()| result)
    }

    /// Runs `work` so that none of its waits reaches the driver, and reports any other error that cudarc stores.
    pub(crate) fn muted<R>(&self, work: impl FnOnce(&CudaStream) -> R) -> Result<R, DriverError> {
        self.0.context().record_err(Err::<(), _>(MUTE));
        let result = work(&self.0);
        match self.0.context().check_err() {
            Ok(()) | Err(MUTE) => Ok(result),
            Err(error) => Err(error),
        }
    }
}

impl Drop for Proxy {
    /// Frees the memory of the `CudaContext` without dropping it, which would destroy the context.
    fn drop(&mut self) {
        let context = Arc::clone(self.0.context());
        // SAFETY: the stream is not used again. It is a borrowed one, so the driver's stays.
        unsafe { ManuallyDrop::drop(&mut self.0) };
        std::mem::forget(Arc::try_unwrap(context));
    }
}
