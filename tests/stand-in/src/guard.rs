//! Mapped host memory, and a guarded kernel that reports a bad access on request.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Mutex;

use crate::{Code, NOT_FOUND, SUCCESS, give};

static MAPPED: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

const ALREADY_REGISTERED: Code = 712;

/// The words of a record. The second is the launch's tag.
type Record = [u64; 15];

thread_local!(static NEXT_REPORT: Cell<Option<Record>> = const { Cell::new(None) });

#[unsafe(no_mangle)]
pub extern "C" fn cuMemHostRegister_v2(start: usize) -> Code {
    if MAPPED.lock().unwrap().insert(start) { SUCCESS } else { ALREADY_REGISTERED }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuMemHostGetDevicePointer_v2(out: *mut usize, start: usize) -> Code {
    unsafe { give(out, start) }
}

/// It answers only for the type of memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuPointerGetAttributes(_: u32, _: *const i32, out: &*mut u32, address: usize) -> Code {
    unsafe { give(*out, MAPPED.lock().unwrap().contains(&address).into()) }
}

#[unsafe(no_mangle)]
pub extern "C" fn cuModuleGetGlobal_v2() -> Code {
    NOT_FOUND
}

/// Unmaps all memory, as destroying each context would.
#[unsafe(no_mangle)]
pub extern "C" fn stand_in_unmap_all() {
    MAPPED.lock().unwrap().clear();
}

/// Has this thread's next guarded launch write `record`.
#[unsafe(no_mangle)]
pub extern "C" fn stand_in_report_next(record: &Record) {
    NEXT_REPORT.set(Some(*record));
}

/// Runs a guarded kernel, whose `table` starts with the address of its record, its id and its tag.
pub(crate) unsafe fn run(table: *const [u64; 3]) {
    let Some(mut record) = NEXT_REPORT.take() else { return };
    let [address, _, tag] = unsafe { *table };
    record[1] = tag;
    unsafe { *(address as *mut Record) = record };
}
