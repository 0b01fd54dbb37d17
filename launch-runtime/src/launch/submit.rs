//! The third step: waits for the buffers, launches, and tells the buffers, as cudarc's builder does.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::{null_mut, slice_from_raw_parts_mut};

use cudarc::driver::sys::{CUdeviceptr, CUevent_flags, CUstream};
use cudarc::driver::{CudaStream, DriverError, LaunchArgs, LaunchConfig, PushKernelArg, result};

use super::route::{Ordering, Route, access_foreign, is_native, peek};
use super::site::Site;
use crate::args::erased::{Access, After, Arg, Buffer};
use crate::args::storage::USUAL_LEN;
use crate::driver::code::Code;
use crate::driver::config::{Dispatch, for_cudarc};
use crate::driver::entry_points::{ArgumentTable, Driver};
use crate::driver::proxy::Proxy;
use crate::error::failure::{Failure, Outcome, Reported};
use crate::extras::Extras;

/// Room for the driver's table, and for what its pointers to buffers point to.
struct Room<'a> {
    table: *mut *mut c_void,
    accesses: *mut Access<'a>,
}

/// A launch that has passed every check, on a kernel that is ready for it.
pub(super) struct Submission<'a> {
    pub(super) driver: &'static Driver,
    pub(super) site: &'a Site<'a>,
    pub(super) route: Route<'a>,
    pub(super) ordering: Ordering,
    pub(super) dispatch: &'a Dispatch,
}

/// Submits a launch whose buffers need no check and no wait, in one pass over them. Any other gives
/// `None`, with no effect.
///
/// # Safety
///
/// As for `launch!`.
#[inline(always)]
pub(super) unsafe fn if_unordered(
    driver: &Driver,
    site: &Site<'_>,
    route: Route<'_>,
    dispatch: &Dispatch,
) -> Option<Outcome> {
    let (Some(stream), args, mut at) = (route.stream, site.args, 0) else { return None };
    if args.len() > USUAL_LEN || stream.context().is_managing_stream_synchronization() {
        return None;
    }
    let mut table = [const { MaybeUninit::<*mut c_void>::uninit() }; USUAL_LEN];
    let mut addresses = [const { MaybeUninit::<CUdeviceptr>::uninit() }; USUAL_LEN];
    let first_address = &raw mut addresses as *mut CUdeviceptr;
    while at < args.len() {
        table[at] = MaybeUninit::new(match args[at].buffer() {
            None => args[at].at.data,
            // SAFETY: there is an address for each argument.
            Some(buffer) if is_native(stream, buffer) => unsafe {
                *first_address.add(at) = buffer.access(stream).address;
                first_address.add(at) as *mut c_void
            },
            Some(_) => return None,
        });
        at += 1;
    }
    if let Err(error) = stream.context().bind_to_thread() {
        return Some(Err(error.into()));
    }
    // SAFETY: the table has a pointer to the bytes of each argument; the rest is the caller's promise.
    Some(unsafe { start(driver, site, dispatch, stream.cu_stream(), &raw mut table as ArgumentTable) })
}

/// # Safety
///
/// As for `cuLaunchKernel`.
#[inline(always)]
unsafe fn start(
    driver: &Driver,
    site: &Site<'_>,
    dispatch: &Dispatch,
    stream: CUstream,
    table: ArgumentTable,
) -> Outcome {
    if site.extras.is_some() {
        // SAFETY: by the caller's promise.
        return unsafe { start_with_extras(driver, site, dispatch, stream, table) };
    }
    // SAFETY: by the caller's promise.
    match unsafe { driver.launch(site.callee.function, dispatch, stream, table) } {
        Ok(()) => Ok(()),
        Err(code) => Err(refused(code, dispatch)),
    }
}

/// # Safety
///
/// As for `cuLaunchKernelEx`. The context of `stream` is current.
#[cold]
#[inline(never)]
unsafe fn start_with_extras(
    driver: &Driver,
    site: &Site<'_>,
    dispatch: &Dispatch,
    stream: CUstream,
    table: ArgumentTable,
) -> Outcome {
    let Extras { attributes, stopwatch, .. } = site.extras();
    // SAFETY: by the caller's promise.
    let launch = || unsafe { driver.launch_with(site.callee.function, dispatch, attributes, stream, table) };
    // SAFETY: by the caller's promise. A stopwatch is made for the stream of its site.
    stopwatch
        .map_or_else(launch, |stopwatch| unsafe { stopwatch.time(stream, launch) })
        .map_err(|code| refused(code, dispatch))
}

#[cold]
#[inline(never)]
fn refused(error: impl Into<Reported>, dispatch: &Dispatch) -> Box<Failure> {
    Box::new(Failure::Refused { error: error.into(), dispatch: *dispatch })
}

impl<'a> Submission<'a> {
    /// # Safety
    ///
    /// As for `launch!`.
    pub(super) unsafe fn submit(&self) -> Outcome {
        if let Err(error) = self.route.bind(self.site.callee.function) {
            return Err(error.into());
        }
        let Some(stream) = self.route.stream else {
            // SAFETY: a kernel of no parameters reads no table.
            return unsafe { start(self.driver, self.site, self.dispatch, self.route.handle(), null_mut()) };
        };
        let mut table = MaybeUninit::<[*mut c_void; USUAL_LEN]>::uninit();
        let mut accesses = MaybeUninit::<[Access<'a>; USUAL_LEN]>::uninit();
        let room = Room { table: &raw mut table as _, accesses: &raw mut accesses as _ };
        // SAFETY: by the caller's promise, and there is room for each argument.
        unsafe {
            match self.ordering {
                _ if self.site.args.len() > USUAL_LEN => self.with_many(stream),
                Ordering::Needless => self.in_order(stream, None, room),
                _ => self.with_events(stream, room),
            }
        }
    }

    /// # Safety
    ///
    /// As for `launch!`. The context of `stream` is current.
    #[cold]
    unsafe fn with_many(&self, stream: &'a CudaStream) -> Outcome {
        let (mut table, mut accesses) =
            (Vec::with_capacity(self.site.args.len()), Vec::with_capacity(self.site.args.len()));
        // SAFETY: by the caller's promise, and there is room for each argument.
        unsafe { self.with_events(stream, Room { table: table.as_mut_ptr(), accesses: accesses.as_mut_ptr() }) }
    }

    /// # Safety
    ///
    /// As for [`Self::in_order`].
    unsafe fn with_events(&self, stream: &'a CudaStream, room: Room<'a>) -> Outcome {
        if self.ordering == Ordering::ByBuilder {
            let has_foreign = self.site.args.iter().filter_map(Arg::buffer).any(|buffer| buffer.ty.is_foreign());
            if !self.dispatch.is_extended() && self.site.extras.is_none() && !has_foreign {
                // SAFETY: by the caller's promise.
                return unsafe { self.by_builder(stream) };
            }
            self.wait_by_builder(stream)?;
        }
        // SAFETY: by the caller's promise.
        unsafe { self.in_order(stream, Some(&*Proxy::of(stream)?), room) }
    }

    /// With no `proxy`, no buffer waits or records. The loops index, as iterators are slow in a debug build.
    ///
    /// # Safety
    ///
    /// As for `launch!`. The context of `stream` is current, and there is `room` for each argument.
    #[inline(always)]
    unsafe fn in_order(&self, stream: &'a CudaStream, proxy: Option<&Proxy>, room: Room<'a>) -> Outcome {
        let (args, mut at, mut buffers) = (self.site.args, 0, 0);
        // SAFETY: by the caller's promise.
        let (table, accesses) = unsafe {
            (
                &mut *slice_from_raw_parts_mut(room.table as *mut MaybeUninit<_>, args.len()),
                &mut *slice_from_raw_parts_mut(room.accesses as *mut MaybeUninit<_>, args.len()),
            )
        };
        while at < args.len() {
            let pointer = match args[at].buffer() {
                Some(buffer) => {
                    let access: &mut Access<'_> = accesses[buffers].write(match proxy {
                        None => buffer.access(stream),
                        Some(proxy) => self.ordered(stream, proxy, buffer)?,
                    });
                    buffers += 1;
                    &raw mut access.address as *mut c_void
                }
                None => args[at].at.data,
            };
            table[at] = MaybeUninit::new(pointer);
            at += 1;
        }
        // SAFETY: the table has a pointer to the bytes of each argument; the rest is the caller's promise.
        let outcome = unsafe { start(self.driver, self.site, self.dispatch, stream.cu_stream(), &raw mut *table as _) };
        if let (Some(_), Ok(())) = (proxy, &outcome) {
            // SAFETY: that many were written.
            for access in unsafe { accesses[..buffers].assume_init_ref() } {
                match access.after {
                    // SAFETY: the event belongs to a buffer that is still borrowed, and to the stream's context.
                    After::Record(event) => unsafe { result::event::record(event.cu_event(), stream.cu_stream()) }?,
                    After::Synchronize => stream.synchronize()?,
                    After::Nothing => {}
                }
            }
        }
        outcome
    }

    /// The address of `buffer` once `stream` waits for it, with the event that the builder would record.
    fn ordered(&self, stream: &CudaStream, proxy: &Proxy, buffer: Buffer<'a>) -> Result<Access<'a>, DriverError> {
        if buffer.ty.is_foreign() {
            return access_foreign(stream, buffer);
        }
        if !buffer.ty.always_waits && !stream.context().is_managing_stream_synchronization() {
            return Ok(Access { after: After::Nothing, ..peek(stream, buffer)? });
        }
        match self.ordering {
            Ordering::ByBuilder => peek(stream, buffer),
            _ => proxy.waiting(|stream| buffer.access(stream)),
        }
    }

    /// # Safety
    ///
    /// As for `launch!`.
    #[cold]
    unsafe fn by_builder(&self, stream: &CudaStream) -> Outcome {
        let Dispatch { shape, cooperative, .. } = *self.dispatch;
        let config = for_cudarc(shape);
        // SAFETY: by the caller's promise.
        let launch = |builder: &mut LaunchArgs<'_>| unsafe {
            if cooperative { builder.launch_cooperative(config) } else { builder.launch(config) }
        };
        let outcome = self.with_builder(stream, launch);
        outcome.map(drop).map_err(|error| refused(error, self.dispatch))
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
                // SAFETY: the builder keeps only the address of the value, which is not null.
                None => _ = builder.arg(unsafe { &*arg.at.data.cast::<[u8; 0]>() }),
            }
        }
        work(&mut builder)
    }
}
