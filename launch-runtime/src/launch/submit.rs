//! The third step: waits for the buffers' events, launches, and records those events, as cudarc's builder does.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use cudarc::driver::sys::CUevent_flags;
use cudarc::driver::{CudaFunction, CudaStream, DriverError, LaunchArgs, LaunchConfig, PushKernelArg, result};

use super::check::Checked;
use super::route::{Waiter, builder_waits, device_ptr_waits, peek};
use crate::args::erased::{Access, After, Arg, Buffer};
use crate::args::structs::{parameters, write_addresses};
use crate::driver::code::Code;
use crate::driver::config::{Dispatch, for_cudarc};
use crate::driver::entry_points::Driver;
use crate::driver::proxy::Proxy;
use crate::error::failure::{DriverFailure, Failure, Outcome};
use crate::extras::Extras;

/// A launch that has passed every check, on a `function` that is ready for it.
pub(super) struct Submission<'a> {
    pub(super) driver: &'a Driver,
    pub(super) function: &'a CudaFunction,
    pub(super) args: &'a [Arg],
    /// The last parameter of a guarded `function`.
    pub(super) guard_table: Option<&'a [u64]>,
    pub(super) extras: &'a Extras<'a>,
    pub(super) checked: &'a Checked<'a>,
}

impl<'a> Submission<'a> {
    /// # Safety
    ///
    /// As for `launch!`.
    pub(super) unsafe fn submit(&self) -> Outcome {
        let (Checked { route, waiter, .. }, dispatch) = (self.checked, &self.checked.shape.dispatch);
        route.bind(self.function)?;
        if let (Waiter::Builder, Some(stream)) = (waiter, route.stream) {
            if self.builder_can_launch() {
                // SAFETY: by the caller's promise.
                return unsafe { self.launch_by_builder(stream) };
            }
            self.wait_by_builder(stream)?;
        }

        let (args, mut at, mut buffers) = (self.args, 0, 0);
        let (mut on_stack, mut on_heap);
        let (accesses, table): (&mut [MaybeUninit<Access<'a>>], &mut [MaybeUninit<*mut c_void>]) = if args.len() <= 32 {
            on_stack = ([const { MaybeUninit::uninit() }; 32], [const { MaybeUninit::uninit() }; 33]);
            (&mut on_stack.0, &mut on_stack.1)
        } else {
            on_heap = (Box::new_uninit_slice(args.len()), Box::new_uninit_slice(args.len() + 1));
            (&mut on_heap.0, &mut on_heap.1)
        };
        let first_access = &raw mut *accesses as *mut Access<'a>;
        // An iterator would be slow in a debug build.
        while at < args.len() {
            table[at] = MaybeUninit::new(match (args[at].buffer(), route.stream) {
                // SAFETY: there is room for an access for each argument.
                (Some(buffer), Some(stream)) => unsafe {
                    let access = first_access.add(buffers);
                    *access = if let Waiter::Nobody = waiter {
                        buffer.access(stream)
                    } else {
                        self.wait_for(buffer, stream)?
                    };
                    buffers += 1;
                    &raw mut (*access).address as *mut c_void
                },
                _ => args[at].at.data,
            });
            at += 1;
        }

        if self.has_structs() {
            // SAFETY: the loop has written a pointer to the bytes of each argument.
            unsafe { write_addresses(args, table[..args.len()].assume_init_ref()) };
        }

        if let Some(words) = self.guard_table {
            table[parameters(args).len()] = MaybeUninit::new(words.as_ptr().cast_mut().cast());
        }

        let (stream, Extras { attributes, stopwatch, .. }) = (route.handle(), self.extras);
        // SAFETY: the table has a pointer to the bytes of each argument; the rest is the caller's promise.
        let mut launch =
            || unsafe { self.driver.launch(self.function, dispatch, attributes, stream, &raw mut *table as _) };
        match stopwatch {
            // SAFETY: a stopwatch is made for the stream of its site, whose context is current.
            Some(stopwatch) => unsafe { stopwatch.time(stream, launch) },
            None => launch(),
        }
        .map_err(|code| self.refused(code))?;

        if let Waiter::Nobody = waiter {
            return Ok(());
        }
        // SAFETY: that many were written.
        for access in unsafe { accesses[..buffers].assume_init_ref() } {
            match (access.after, route.stream) {
                // SAFETY: the event belongs to a buffer that is still borrowed, and to the stream's context.
                (After::Record(event), _) => unsafe { result::event::record(event.cu_event(), stream) }?,
                (After::Synchronize, Some(stream)) => stream.synchronize()?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Makes `stream` wait for `buffer` if the builder would, and gives its address and the event to record.
    fn wait_for(&self, buffer: Buffer<'a>, stream: &CudaStream) -> Result<Access<'a>, DriverError> {
        match (builder_waits(buffer, stream), self.checked.waiter) {
            (false, _) => Ok(Access { after: After::Nothing, ..peek(buffer, stream)? }),
            (true, Waiter::DevicePtr) if !buffer.ty.is_foreign() && device_ptr_waits(buffer) => {
                Proxy::of(stream)?.waiting(|proxy| buffer.access(proxy))
            }
            (true, _) => peek(buffer, stream),
        }
    }

    fn refused(&self, error: impl Into<DriverFailure>) -> Box<Failure> {
        Box::new(Failure::Refused { error: error.into(), dispatch: self.checked.shape.dispatch })
    }

    /// If it can, it should: `compute-sanitizer` reports the failing call of [`Self::wait_by_builder`].
    fn builder_can_launch(&self) -> bool {
        let has_foreign = self.args.iter().filter_map(Arg::buffer).any(|buffer| buffer.ty.is_foreign());
        let Extras { attributes, stopwatch, .. } = self.extras;
        let is_plain = !self.checked.shape.dispatch.is_extended() && attributes.is_empty() && stopwatch.is_none();
        is_plain && !has_foreign && !self.has_structs() && self.guard_table.is_none()
    }

    #[inline(always)]
    fn has_structs(&self) -> bool {
        parameters(self.args).len() < self.args.len()
    }

    /// # Safety
    ///
    /// As for `launch!`.
    unsafe fn launch_by_builder(&self, stream: &CudaStream) -> Outcome {
        let Dispatch { shape, cooperative, .. } = self.checked.shape.dispatch;
        // SAFETY: by the caller's promise.
        let launch = |builder: &mut LaunchArgs<'_>| unsafe {
            if cooperative { builder.launch_cooperative(for_cudarc(shape)) } else { builder.launch(for_cudarc(shape)) }
        };
        self.with_builder(stream, launch).map(drop).map_err(|error| self.refused(error))
    }

    /// Has the builder make its waits and then stop. Asked to time a launch, it creates an event between its waits
    /// and the launch. The driver refuses to create this one, since an interprocess event cannot have timing.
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

    /// Runs `work` on cudarc's builder, with all the arguments pushed.
    fn with_builder<R>(&self, stream: &CudaStream, work: impl FnOnce(&mut LaunchArgs<'_>) -> R) -> R {
        let (mut views, mut builder) = (Vec::new(), stream.launch_builder(self.function));
        for arg in self.args {
            match arg.buffer() {
                // SAFETY: `views` outlives the last use of the builder.
                Some(buffer) => views.extend(unsafe { buffer.push(&mut builder) }),
                // SAFETY: the builder keeps only the address of the value, which is not null.
                None => _ = builder.arg(unsafe { &*arg.at.data.cast::<[u8; 0]>() }),
            }
        }
        work(&mut builder)
    }
}
