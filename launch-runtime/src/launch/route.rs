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
use crate::kernel::loaded::Home;

/// Where a launch goes.
#[derive(Clone, Copy)]
pub(crate) struct Route<'a> {
    /// `None` is the default stream of the kernel's context, for no arguments.
    pub(crate) stream: Option<&'a CudaStream>,
}

/// How the buffers of a launch come to wait and record as with cudarc's builder.
///
/// The builder asks whether the stream's `CudaContext` value tracks events, whereas `device_ptr` asks
/// the buffer's, and a program may have several values for one context.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ordering {
    /// Neither would wait.
    Needless,
    /// `device_ptr` makes each wait that the builder would, and the rest of its waits are muted.
    ByProxy,
    /// `device_ptr` would skip a wait.
    ByBuilder,
}

impl<'a> Route<'a> {
    /// The stream that was named, or else the one that all buffers share.
    #[inline(always)]
    pub(crate) fn of(site: &Site<'a>) -> Result<Self, StreamFault> {
        let (None, mut rest @ [_, ..]) = (site.stream, site.args) else { return Ok(Self { stream: site.stream }) };
        let mut shared = None::<&CudaStream>;
        while let [arg, others @ ..] = rest {
            rest = others;
            let Some(buffer) = arg.buffer() else { continue };
            match (shared, buffer.stream) {
                (None, own) => shared = Some(own),
                (Some(first), own) if std::ptr::eq(first, own) || first == own => {}
                _ => return Err(StreamFault::Several),
            }
        }
        if shared.is_some() { Ok(Self { stream: shared }) } else { Err(StreamFault::NoBuffer) }
    }

    /// The driver's handle. That of a default stream means the current context's.
    #[inline]
    pub(super) fn handle(self) -> CUstream {
        self.stream.map_or(null_mut(), CudaStream::cu_stream)
    }

    /// Makes its context current, and reports any error that cudarc has stored there.
    #[inline(always)]
    pub(super) fn bind(self, function: &CudaFunction) -> Result<(), DriverError> {
        match self.stream {
            Some(stream) => stream.context().bind_to_thread(),
            // A function does not expose its context, but reading an attribute through cudarc binds it.
            None => function.num_regs().map(drop),
        }
    }

    #[inline(always)]
    pub(super) fn is_in(self, home: Home) -> bool {
        !matches!(self.stream, Some(stream) if stream.context().cu_ctx() as usize != home.context)
    }

    /// The SMs of its context, if that is a green one.
    pub(super) fn green_sms(self, driver: &Driver, function: &CudaFunction) -> Result<Option<u32>, DriverError> {
        self.bind(function)?;
        // SAFETY: the stream is borrowed, and its context is current.
        Ok(unsafe { driver.green_sms(self.handle()) })
    }

    /// A green context runs the kernels of its GPU's primary context, and the reverse.
    pub(super) fn check_kernel(self, driver: &Driver, site: &Site<'_>, home: Home) -> Outcome {
        let is_green = |route: Self| route.green_sms(driver, site.callee.function).map(|sms| sms.is_some());
        let is_same_gpu = self.stream.is_some_and(|stream| stream.context().cu_device() == home.device);
        if self.is_in(home) || (is_same_gpu && (is_green(self)? || is_green(Self { stream: None })?)) {
            return Ok(());
        }
        Err(StreamFault::ForeignStream { named: site.stream.is_some() }.into())
    }

    #[inline(always)]
    pub(super) fn check_buffers(self, driver: &Driver, site: &Site<'_>) -> Outcome<Ordering> {
        let Some(stream) = self.stream else { return Ok(Ordering::Needless) };
        let (context, mut rest) = (stream.context(), site.args);
        let usual = if context.is_managing_stream_synchronization() { Ordering::ByProxy } else { Ordering::Needless };
        while let [arg, others @ ..] = rest {
            rest = others;
            let Some(buffer) = arg.buffer() else { continue };
            if !is_native(stream, buffer) {
                return check_each_buffer(driver, stream, site.args);
            }
        }
        Ok(usual)
    }
}

/// Whether `buffer` is device memory of the very `CudaContext` value of `stream`. It then needs no check,
/// and waits if that value tracks events.
#[inline(always)]
pub(super) fn is_native(stream: &CudaStream, buffer: Buffer<'_>) -> bool {
    !buffer.ty.always_waits
        && (std::ptr::eq(buffer.stream, stream) || Arc::ptr_eq(buffer.stream.context(), stream.context()))
}

/// Whether `device_ptr` makes a stream wait for `buffer`.
pub(super) fn waits_by_itself(buffer: Buffer<'_>) -> bool {
    buffer.ty.always_waits || buffer.stream.context().is_managing_stream_synchronization()
}

/// What `device_ptr` gives for `buffer`, with no effect on any stream. It fails for unified memory that
/// `stream` may not use. A foreign type gets the stream itself, since it may not expect a wait to fail.
pub(super) fn peek<'a>(stream: &CudaStream, buffer: Buffer<'a>) -> Result<Access<'a>, DriverError> {
    match buffer.ty.is_foreign() {
        true => access_foreign(stream, buffer),
        false => Proxy::of(stream)?.muted(|muted| buffer.access(muted)),
    }
}

/// Calls the `device_ptr` of a program's own type, which may keep its stream's context or launch, and so never gets a
/// proxy. Binding reports any error that it has stored, and undoes any change of the current context.
pub(super) fn access_foreign<'a>(stream: &CudaStream, buffer: Buffer<'a>) -> Result<Access<'a>, DriverError> {
    stream.context().bind_to_thread()?;
    let access = buffer.access(stream);
    stream.context().bind_to_thread().map(|()| access)
}

/// Runs `work` with a stream on which `device_ptr` has no effect for any of `args`.
#[inline]
pub(super) fn peeking<R>(
    stream: &CudaStream,
    args: &[Arg],
    work: impl FnOnce(&CudaStream) -> R,
) -> Result<R, DriverError> {
    let may_wait = stream.context().is_managing_stream_synchronization()
        || args.iter().filter_map(Arg::buffer).any(|buffer| !is_native(stream, buffer));
    if may_wait { Proxy::of(stream)?.muted(work) } else { Ok(work(stream)) }
}

/// For a launch with a buffer that is unified, foreign, or of another `CudaContext` value than `stream`.
#[cold]
#[inline(never)]
fn check_each_buffer(driver: &Driver, stream: &CudaStream, args: &[Arg]) -> Outcome<Ordering> {
    let mut each = args.iter().filter_map(Arg::buffer).map(|buffer| check_buffer(driver, stream, buffer));
    each.try_fold(Ordering::Needless, |all, one| Ok(all.max(one?)))
}

fn check_buffer(driver: &Driver, stream: &CudaStream, buffer: Buffer<'_>) -> Outcome<Ordering> {
    let (context, own, access) = (stream.context(), buffer.stream, peek(stream, buffer)?);
    let event_context = if let After::Record(event) = access.after { Some(event.context()) } else { None };
    let must_wait = event_context.is_some() && (buffer.ty.always_waits || context.is_managing_stream_synchronization());
    // The builder launches, and then fails to record the event.
    if must_wait && event_context != Some(context) {
        return Err(StreamFault::ForeignBuffer.into());
    }
    if own.context().cu_device() != context.cu_device() && buffer.len() > 0 {
        context.bind_to_thread()?;
        if !driver.can_reach(access.address) {
            return Err(StreamFault::UnreachableBuffer.into());
        }
    }
    Ok(match (must_wait, waits_by_itself(buffer)) {
        (true, false) => Ordering::ByBuilder,
        (false, false) => Ordering::Needless,
        (_, true) => Ordering::ByProxy,
    })
}
