//! Puts the stand-in driver in the place of libcuda, for this process.

use std::sync::{Arc, OnceLock};

use launch_runtime::cudarc::driver::sys::CUfunction;
use launch_runtime::cudarc::driver::{CudaContext, CudaFunction};
use libloading::Library;

/// The stand-in's GPUs, by ordinal.
#[derive(Clone, Copy)]
pub enum Device {
    Sm90,
    Sm86,
    Sm89,
    Sm80,
    Sm75,
    Future,
}

static DRIVER: OnceLock<Library> = OnceLock::new();

fn load(age: &str) -> &'static Library {
    // SAFETY: the stand-in runs no code when it is loaded.
    DRIVER.get_or_init(|| unsafe { Library::new(format!("{}/{age}/libcuda.so", env!("OUT_DIR"))) }.unwrap())
}

/// Makes this process's driver one from before CUDA 11.8. Call it before anything else.
pub fn use_old_driver() {
    load("old");
}

pub fn context(device: Device) -> Arc<CudaContext> {
    load("current");
    CudaContext::new(device as usize).unwrap()
}

/// A green context of 8 SMs on the same GPU as `primary`.
pub fn green_context(primary: &CudaContext) -> Arc<CudaContext> {
    let handle = primary.cu_ctx().map_addr(|address| address | 0x10);
    // SAFETY: that is the stand-in's handle for it.
    unsafe { CudaContext::from_raw_context(primary.ordinal(), primary.cu_device(), handle) }.unwrap()
}

/// Sets an attribute that cudarc may have no name for.
pub fn set_attribute(function: &CudaFunction, attribute: i32, value: i32) {
    type Set = unsafe extern "C" fn(CUfunction, i32, i32) -> u32;
    // SAFETY: this is the signature in `stand-in/src/function.rs`.
    assert_eq!(
        unsafe { load("current").get::<Set>("cuFuncSetAttribute").unwrap()(function.cu_function(), attribute, value) },
        0
    );
}

/// The calls that `work` makes on this thread: launches, waits, records, attributes, unloads and releases.
///
/// Reads of a kernel's attributes are left out. A plain function is read again whenever another test loads a module.
pub fn calls(work: impl FnOnce()) -> Vec<String> {
    all_calls(work).into_iter().filter(|line| !line.starts_with("get attribute")).collect()
}

fn all_calls(work: impl FnOnce()) -> Vec<String> {
    type Each = unsafe extern "C" fn(&mut Vec<String>, *const u8, usize);
    unsafe extern "C" fn push(lines: &mut Vec<String>, line: *const u8, length: usize) {
        // SAFETY: the stand-in passes a live string.
        lines.push(String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(line, length) }).into_owned());
    }
    let (driver, mut lines) = (load("current"), Vec::new());
    // SAFETY: these are the signatures in `stand-in/src/log.rs`.
    unsafe { driver.get::<extern "C" fn()>("stand_in_start_log") }.unwrap()();
    work();
    // SAFETY: as above.
    unsafe {
        driver.get::<unsafe extern "C" fn(&mut Vec<String>, Each)>("stand_in_end_log").unwrap()(&mut lines, push)
    };
    lines
}

/// The calls that `work` makes whose log lines start with `word`.
pub fn calls_to(word: &str, work: impl FnOnce()) -> Vec<String> {
    all_calls(work).into_iter().filter(|line| line.starts_with(word)).collect()
}

/// Runs `work` while the GPU finishes nothing that this thread launches.
pub fn held_back<R>(work: impl FnOnce() -> R) -> R {
    // SAFETY: this is the signature in `stand-in/src/clock.rs`.
    let hold = unsafe { load("current").get::<extern "C" fn(bool)>("stand_in_hold_back") }.unwrap();
    hold(true);
    let result = work();
    hold(false);
    result
}

/// Has this thread's next guarded launch report that thread 7 of block 0 wrote the 4 bytes just past its first buffer,
/// which has `bytes`, at the kernel's first access.
pub fn overrun_next(bytes: u64) {
    report_next(Overrun { site: 0, buffer: 0, bytes, thread: 7, block: 0 });
}

/// An access of the 4 bytes just past a buffer of `bytes`. `site` counts the kernel's checked accesses from 0.
pub struct Overrun {
    pub site: u64,
    pub buffer: u64,
    pub bytes: u64,
    pub thread: u64,
    pub block: u64,
}

/// Has this thread's next guarded launch report that access.
pub fn report_next(Overrun { site, buffer, bytes, thread, block }: Overrun) {
    const START: u64 = 1 << 20;
    let record: [u64; launch_guard::RECORD_WORDS] =
        [2, 0, site, START + bytes, 4, 0, buffer, START, bytes, thread, 0, 0, block, 0, 0];
    // SAFETY: this is the signature in `stand-in/src/guard.rs`.
    unsafe { load("current").get::<extern "C" fn(&[u64; 15])>("stand_in_report_next") }.unwrap()(&record);
}

/// Makes each context look as if it had been destroyed and created again.
pub fn renew_contexts() {
    // SAFETY: this is the signature in `stand-in/src/guard.rs`.
    unsafe { load("current").get::<extern "C" fn()>("stand_in_unmap_all") }.unwrap()();
}
