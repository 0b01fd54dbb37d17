//! The third step: waits for the buffers, launches, and tells the buffers, as cudarc's builder does.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use cudarc::driver::sys::{CUdeviceptr, CUevent_flags};
use cudarc::driver::{CudaStream, DriverError, LaunchArgs, LaunchConfig, PushKernelArg, result};

use super::route::{Ordering, Route, peek};
use super::site::Site;
use crate::args::erased::{Access, Buffer};
use crate::args::list::USUAL_LEN;
use crate::driver::code::Code;
use crate::driver::config::Dispatch;
use crate::driver::entry_points::Driver;
use crate::driver::proxy::Proxy;
use crate::error::failure::Failure;

/// What the driver reads for `None`.
static NULL: CUdeviceptr = 0;

/// A launch that has passed every check, on a kernel that is ready for it.
pub(super) struct Submission<'a> {
    pub(super) driver: &'static Driver,
    pub(super) site: &'a Site<'a>,
    pub(super) route: Route<'a>,
    pub(super) ordering: Ordering,
    pub(super) dispatch: Dispatch,
}

impl Submission<'_> {
    /// # Safety
    ///
    /// As for `launch!`.
    #[inline]
    pub(super) unsafe fn submit(&self) -> Result<(), Failure> {
        let count = self.site.args.len();
        self.route.bind(self.site.callee.function)?;
        // SAFETY: by the caller's promise. There is room for each argument.
        unsafe {
            if count <= USUAL_LEN {
                self.submit_with(
                    &mut [const { MaybeUninit::uninit() }; USUAL_LEN],
                    &mut [const { MaybeUninit::uninit() }; USUAL_LEN],
                )
            } else {
                self.submit_with(&mut Box::new_uninit_slice(count), &mut Box::new_uninit_slice(count))
            }
        }
    }

    /// # Safety
    ///
    /// As for `launch!`. The context of the route is current, and both slices have room for each argument.
    #[inline(always)]
    unsafe fn submit_with(
        &self,
        table: &mut [MaybeUninit<*mut c_void>],
        accesses: &mut [MaybeUninit<Access>],
    ) -> Result<(), Failure> {
        let Some(stream) = self.route.stream else {
            // SAFETY: a kernel of no parameters reads no table.
            return unsafe { self.start(null_mut()) };
        };
        let proxy = match self.ordering {
            Ordering::Needless => None,
            // SAFETY: by the caller's promise.
            Ordering::ByBuilder if !self.dispatch.is_extended() => return unsafe { self.by_builder(stream) },
            Ordering::ByBuilder => self.wait_by_builder(stream).map(|()| Some(Proxy::of(stream)))?.transpose()?,
            Ordering::ByProxy => Some(Proxy::of(stream)?),
        };
        let (args, mut unused, mut buffers) = (self.site.args, accesses.iter_mut(), 0);
        for (arg, pointer) in args.iter().zip(&mut *table) {
            pointer.write(match (arg.buffer(), &proxy) {
                (None, _) if arg.ty.buffer.is_some() => (&raw const NULL).cast_mut().cast(),
                (None, _) => arg.data,
                (Some(buffer), proxy) => {
                    let access = match proxy {
                        None => buffer.access(stream),
                        Some(proxy) => self.ordered(stream, proxy, buffer)?,
                    };
                    buffers += 1;
                    unused.next().map_or(null_mut(), |slot| (&raw mut slot.write(access).address).cast())
                }
            });
        }
        // SAFETY: the table has a pointer to the bytes of each argument; the rest is the caller's promise.
        unsafe { self.start(if args.is_empty() { null_mut() } else { table.as_mut_ptr().cast() }) }?;
        if proxy.is_some() {
            // SAFETY: that many were written.
            for access in
                unsafe { accesses[..buffers].assume_init_ref() }.iter().filter(|access| !access.event.is_null())
            {
                // SAFETY: the event belongs to a buffer that is still borrowed, and to the stream's context.
                unsafe { result::event::record(access.event, stream.cu_stream()) }?;
            }
        }
        Ok(())
    }

    /// The address of `buffer` once `stream` waits for it, with the event that the builder would record.
    fn ordered(&self, stream: &CudaStream, proxy: &Proxy, buffer: Buffer<'_>) -> Result<Access, DriverError> {
        if !buffer.ty.is_unified && !stream.context().is_managing_stream_synchronization() {
            return Ok(Access { event: null_mut(), ..peek(stream, buffer)? });
        }
        match self.ordering {
            Ordering::ByBuilder => peek(stream, buffer),
            _ => proxy.waiting(|stream| buffer.access(stream)),
        }
    }

    /// # Safety
    ///
    /// As for `cuLaunchKernel`.
    #[inline]
    unsafe fn start(&self, table: *mut *mut c_void) -> Result<(), Failure> {
        // SAFETY: by the caller's promise.
        let outcome =
            unsafe { self.driver.launch(self.site.callee.function, &self.dispatch, self.route.handle(), table) };
        outcome.map_err(|code| Failure::Refused { error: code.into(), dispatch: self.dispatch })
    }

    /// # Safety
    ///
    /// As for `launch!`.
    #[cold]
    unsafe fn by_builder(&self, stream: &CudaStream) -> Result<(), Failure> {
        let Dispatch { shape, cooperative, .. } = self.dispatch;
        let config =
            LaunchConfig { grid_dim: shape.grid.into(), block_dim: shape.block.into(), shared_mem_bytes: shape.shared };
        // SAFETY: by the caller's promise.
        let launch = |builder: &mut LaunchArgs<'_>| unsafe {
            if cooperative { builder.launch_cooperative(config) } else { builder.launch(config) }
        };
        let outcome = self.with_builder(stream, launch);
        outcome.map(drop).map_err(|error| Failure::Refused { error: error.into(), dispatch: self.dispatch })
    }

    /// The builder's waits, for a launch that it cannot make. It creates an event between its waits and
    /// its launch if asked to, and the driver refuses an interprocess event that has timing.
    #[cold]
    fn wait_by_builder(&self, stream: &CudaStream) -> Result<(), DriverError> {
        let nothing = LaunchConfig { grid_dim: (0, 0, 0), block_dim: (0, 0, 0), shared_mem_bytes: 0 };
        // SAFETY: the builder stops before the launch, and no driver would run an empty grid.
        let wait = |builder: &mut LaunchArgs<'_>| unsafe {
            builder.record_kernel_launch(CUevent_flags::CU_EVENT_INTERPROCESS).launch(nothing)
        };
        match self.with_builder(stream, wait) {
            Err(error) if Code::from(error) != Code::INVALID_VALUE => Err(error),
            _ => Ok(()),
        }
    }

    fn with_builder<R>(&self, stream: &CudaStream, work: impl FnOnce(&mut LaunchArgs<'_>) -> R) -> R {
        let (mut held, mut builder) = (Vec::new(), stream.launch_builder(self.site.callee.function));
        for arg in self.site.args {
            match arg.buffer() {
                // SAFETY: `held` outlives the last use of the builder.
                Some(buffer) => held.extend(unsafe { buffer.push(&mut builder) }),
                None if arg.ty.buffer.is_some() => _ = builder.arg(&NULL),
                // SAFETY: the builder keeps only the address of the value, which is not null.
                None => _ = builder.arg(unsafe { &*arg.data.cast::<[u8; 0]>() }),
            }
        }
        work(&mut builder)
    }
}
