//! Chooses the stream of a launch, and checks that the kernel and the buffers can use it.

use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::sys::CUstream;
use cudarc::driver::{CudaFunction, CudaStream, DriverError};

use super::site::Site;
use crate::args::erased::{Access, After, Arg, Buffer};
use crate::driver::entry_points::Driver;
use crate::driver::proxy::Proxy;
use crate::error::failure::{Outcome, StreamFault};
use crate::kernel::loaded::KernelContext;

/// The stream that a launch goes to.
#[derive(Clone, Copy)]
pub(crate) struct Route<'a> {
    /// `None` for a launch with no `stream` and no arguments, which goes to the default stream of the kernel's context.
    pub(crate) stream: Option<&'a CudaStream>,
}

/// Who makes the stream wait for a launch's buffers.
///
/// A program may have several `CudaContext` values for one context. cudarc's builder waits if the stream's value
/// tracks events, whereas `device_ptr` waits if the buffer's does. `launch!` must wait exactly when the builder would.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Waiter {
    /// Neither would wait.
    Nobody,
    /// `device_ptr` makes each wait that the builder would. Any other wait of its own is muted.
    DevicePtr,
    /// `device_ptr` would skip a wait, and only the builder can reach that event.
    Builder,
}

impl<'a> Route<'a> {
    /// The stream that was named, or else the one that all buffers share.
    #[inline(always)]
    pub(crate) fn of(site: &Site<'a>) -> Result<Self, StreamFault> {
        let (None, [_, ..]) = (site.stream, site.args) else { return Ok(Self { stream: site.stream }) };
        let mut shared = None::<&CudaStream>;
        for arg in site.args {
            let Some(buffer) = arg.buffer() else { continue };
            match (shared, buffer.stream) {
                (None, own) => shared = Some(own),
                (Some(first), own) if std::ptr::eq(first, own) || first == own => {}
                _ => return Err(StreamFault::Several),
            }
        }
        if shared.is_some() { Ok(Self { stream: shared }) } else { Err(StreamFault::NoBuffer) }
    }

    /// The driver's handle of the stream. Null is the default stream of whichever context is current.
    #[inline]
    pub(super) fn handle(self) -> CUstream {
        self.stream.map_or(null_mut(), CudaStream::cu_stream)
    }

    /// A number that tells the stream from other live ones. Default streams share a handle, and differ by context.
    pub(super) fn id(self) -> usize {
        self.stream
            .map_or(0, |stream| stream.cu_stream() as usize ^ (stream.context().cu_ctx() as usize).rotate_left(32))
    }

    /// Makes the stream's context current, and reports any error that cudarc has stored there.
    #[inline(always)]
    pub(super) fn bind(self, function: &CudaFunction) -> Result<(), DriverError> {
        match self.stream {
            Some(stream) => stream.context().bind_to_thread(),
            // A function does not expose its context, but reading an attribute through cudarc binds it.
            None => function.num_regs().map(drop),
        }
    }

    /// The SMs of the stream's context, if it is a green context.
    pub(super) fn green_sms(self, driver: &Driver, function: &CudaFunction) -> Result<Option<u32>, DriverError> {
        self.bind(function)?;
        // SAFETY: the stream is borrowed, and its context is current.
        Ok(unsafe { driver.green_sms(self.handle()) })
    }

    /// Checks that the stream is of the kernel's `context`. A green context also runs the kernels of its GPU's primary
    /// context, and the reverse.
    #[inline(always)]
    pub(super) fn check_kernel(self, driver: &Driver, site: &Site<'_>, context: &KernelContext) -> Outcome {
        let Some(stream) = self.stream else { return Ok(()) };
        let is_green = |route: Self| route.green_sms(driver, site.callee.function).map(|sms| sms.is_some());
        if stream.context().cu_ctx() == context.handle
            || (stream.context().cu_device() == context.device && (is_green(self)? || is_green(Self { stream: None })?))
        {
            return Ok(());
        }
        Err(StreamFault::ForeignStream { named: site.stream.is_some() }.into())
    }

    /// Checks that the stream can use each buffer, and finds who must wait for them.
    pub(super) fn check_buffers(self, driver: &Driver, mut args: &[Arg]) -> Outcome<Waiter> {
        let Some(stream) = self.stream else { return Ok(Waiter::Nobody) };
        let context = stream.context();
        let mut waiter = if context.is_managing_stream_synchronization() { Waiter::DevicePtr } else { Waiter::Nobody };
        while let [arg, rest @ ..] = args {
            args = rest;
            let Some(buffer) = arg.buffer() else { continue };
            let own = buffer.stream.context();
            // Device memory of the stream's own `CudaContext` value is always right.
            if !buffer.ty.always_waits && (&raw const *buffer.stream == stream || Arc::ptr_eq(own, context)) {
                continue;
            }
            let access = peek(buffer, stream)?;
            waiter = waiter.max(Waiter::DevicePtr);
            if let (After::Record(event), true) = (access.after, builder_waits(buffer, stream)) {
                // The builder would launch, and then fail to record the event.
                if event.context() != context {
                    return Err(StreamFault::ForeignBuffer.into());
                }
                if !device_ptr_waits(buffer) {
                    waiter = Waiter::Builder;
                }
            }
            if own.cu_device() != context.cu_device() && buffer.len() > 0 {
                context.bind_to_thread()?;
                if !driver.can_reach(access.address) {
                    return Err(StreamFault::UnreachableBuffer.into());
                }
            }
        }
        Ok(waiter)
    }
}

/// Whether cudarc's builder makes `stream` wait for `buffer`.
pub(super) fn builder_waits(buffer: Buffer<'_>, stream: &CudaStream) -> bool {
    buffer.ty.always_waits || stream.context().is_managing_stream_synchronization()
}

/// Whether `device_ptr` makes any stream wait for `buffer`.
pub(super) fn device_ptr_waits(buffer: Buffer<'_>) -> bool {
    builder_waits(buffer, buffer.stream)
}

/// What `device_ptr` gives for `buffer`, without its waits. It fails for unified memory that `stream` may not use.
///
/// A program's own type does make its waits. It gets the real stream and never a proxy, since it may keep that
/// stream's context, or launch. Binding reports any error that it has stored, and undoes any change of context.
#[inline(always)]
pub(super) fn peek<'a>(buffer: Buffer<'a>, stream: &CudaStream) -> Result<Access<'a>, DriverError> {
    if !device_ptr_waits(buffer) {
        Ok(buffer.access(stream))
    } else if buffer.ty.is_foreign() {
        stream.context().bind_to_thread()?;
        let access = buffer.access(stream);
        stream.context().bind_to_thread().map(|()| access)
    } else {
        Proxy::of(stream)?.muted(|muted| buffer.access(muted))
    }
}
