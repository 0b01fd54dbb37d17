//! Streams, events and memory, which are only numbers. Those of streams and memory tell their context.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Code, INVALID_VALUE, SUCCESS, clock, device, give};

static NEXT: AtomicUsize = AtomicUsize::new(0x100);
static CAPTURING: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

/// An address has its device's ordinal from this bit on.
const OWNER_BIT: u32 = 40;
const MANAGED: usize = 0xff;

/// The context of `stream`, as [`device::current_context`] gives it.
pub(crate) fn context_of(stream: usize) -> usize {
    // Below are the legacy and the per-thread default stream.
    if stream < 0x100 { device::current_context() } else { stream & 0xff }
}

/// The thread's own default stream, which is the one blocking stream here.
const PER_THREAD: usize = 2;
const CAPTURE_IMPLICIT: Code = 906;

thread_local!(static IS_BLOCKING_CAPTURE: Cell<bool> = const { Cell::new(false) });

/// A query that names the legacy default stream ends the capture of a blocking stream.
#[cfg(not(old_driver))]
pub(crate) fn note_query(stream: usize) {
    if stream < PER_THREAD && IS_BLOCKING_CAPTURE.get() {
        log!("capture ended");
    }
}

macro_rules! makers {
    ($($name:ident = $tag:expr),+) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(out: *mut usize) -> Code {
            unsafe { give(out, NEXT.fetch_add(0x100, Ordering::Relaxed) | $tag) }
        }
    )+};
}

macro_rules! no_ops {
    ($($name:ident),+) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $name() -> Code {
            SUCCESS
        }
    )+};
}

// The C calling convention lets these ignore the arguments that they have no use for.
makers!(cuStreamCreate = device::current_context(), cuMemAllocManaged = MANAGED << OWNER_BIT);
makers!(cuMemAlloc_v2 = device::current() << OWNER_BIT, cuMemAllocAsync = device::current() << OWNER_BIT);
no_ops!(cuStreamAttachMemAsync, cuEventSynchronize);
no_ops!(
    cuMemFreeAsync,
    cuMemFree_v2,
    cuMemsetD8Async,
    cuMemcpyHtoDAsync_v2,
    cuMemcpyDtoHAsync_v2,
    cuThreadExchangeStreamCaptureMode
);

#[unsafe(no_mangle)]
pub extern "C" fn cuStreamDestroy_v2(stream: usize) -> Code {
    log!("destroy stream={stream}");
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn cuStreamSynchronize(stream: usize) -> Code {
    log!("synchronize stream={stream}");
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn cuStreamWaitEvent(stream: usize, event: usize, _: u32) -> Code {
    log!("wait stream={stream} event={event}");
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn cuEventRecord(event: usize, stream: usize) -> Code {
    log!("record stream={stream} event={event}");
    if event & clock::TIMED != 0 {
        clock::record(event);
    }
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn cuStreamBeginCapture_v2(stream: usize, _: u32) -> Code {
    IS_BLOCKING_CAPTURE.set(stream == PER_THREAD);
    CAPTURING.lock().unwrap().insert(stream);
    SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuStreamEndCapture(stream: usize, graph: *mut usize) -> Code {
    IS_BLOCKING_CAPTURE.set(false);
    CAPTURING.lock().unwrap().remove(&stream);
    unsafe { give(graph, 0) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuStreamIsCapturing(stream: usize, out: *mut u32) -> Code {
    if stream < PER_THREAD && IS_BLOCKING_CAPTURE.get() {
        return CAPTURE_IMPLICIT;
    }
    unsafe { give(out, u32::from(CAPTURING.lock().unwrap().contains(&stream))) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuEventCreate(out: *mut usize, flags: u32) -> Code {
    const DISABLE_TIMING: u32 = 2;
    const INTERPROCESS: u32 = 4;
    if flags & (INTERPROCESS | DISABLE_TIMING) == INTERPROCESS {
        return INVALID_VALUE;
    }
    let timed = if flags & DISABLE_TIMING == 0 { clock::TIMED } else { 0 };
    unsafe { give(out, NEXT.fetch_add(0x100, Ordering::Relaxed) | timed) }
}

/// GPU 1 has peer access to GPU 2, and no other to any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuPointerGetAttribute(out: *mut usize, _: u32, address: usize) -> Code {
    match (device::current(), address >> OWNER_BIT) {
        (current, owner) if current != owner && owner != MANAGED && (current, owner) != (1, 2) => INVALID_VALUE,
        _ => unsafe { give(out, address) },
    }
}

#[cfg(not(old_driver))]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuStreamGetGreenCtx(stream: usize, out: *mut usize) -> Code {
    note_query(stream);
    unsafe { give(out, if stream == PER_THREAD { 0 } else { context_of(stream) & device::GREEN }) }
}

#[cfg(not(old_driver))]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuGreenCtxGetDevResource(_: usize, resource: *mut u8) -> Code {
    unsafe { give(resource.add(96).cast(), device::GREEN_SMS) }
}
