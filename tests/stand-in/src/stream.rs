//! Streams, events and memory, which are only numbers.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Code, SUCCESS, give};

static NEXT: AtomicUsize = AtomicUsize::new(0x100);
static CAPTURING: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

macro_rules! makers {
    ($($name:ident),+) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(out: *mut usize) -> Code {
            unsafe { give(out, NEXT.fetch_add(0x100, Ordering::Relaxed)) }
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
makers!(cuStreamCreate, cuEventCreate, cuMemAlloc_v2, cuMemAllocAsync, cuMemAllocManaged);
no_ops!(cuStreamDestroy_v2, cuStreamSynchronize, cuStreamAttachMemAsync, cuEventDestroy_v2, cuEventSynchronize);
no_ops!(cuCtxDestroy_v2, cuMemFreeAsync, cuMemFree_v2, cuMemsetD8Async, cuThreadExchangeStreamCaptureMode);

#[unsafe(no_mangle)]
pub extern "C" fn cuStreamWaitEvent(stream: usize, event: usize, _: u32) -> Code {
    log!("wait stream={stream} event={event}");
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn cuEventRecord(event: usize, stream: usize) -> Code {
    log!("record stream={stream} event={event}");
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn cuStreamBeginCapture_v2(stream: usize, _: u32) -> Code {
    CAPTURING.lock().unwrap().insert(stream);
    SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuStreamEndCapture(stream: usize, graph: *mut usize) -> Code {
    CAPTURING.lock().unwrap().remove(&stream);
    unsafe { give(graph, 0) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuStreamIsCapturing(stream: usize, out: *mut u32) -> Code {
    unsafe { give(out, u32::from(CAPTURING.lock().unwrap().contains(&stream))) }
}
