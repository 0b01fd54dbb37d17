//! Loads and unloads modules.

use std::ffi::{CStr, c_char};
use std::sync::Mutex;

use crate::function::Function;
use crate::{Code, NOT_FOUND, SUCCESS, give};

pub struct Module(Vec<*mut Function>);

/// The addresses of unloaded kernels. The last is the next to be used, as with the real driver.
static FREE: Mutex<Vec<usize>> = Mutex::new(Vec::new());

const INVALID_PTX: Code = 218;
const UNSUPPORTED_PTX_VERSION: Code = 222;

/// The text at `image`, the PTX of a fatbin that is not compressed, or the text that a test has appended to a cubin.
unsafe fn ptx_within<'a>(image: *const c_char) -> &'a CStr {
    let text = unsafe { CStr::from_ptr(image) };
    if text.to_bytes().starts_with(b"\x7fELF") {
        // A cubin ends with its program headers or its section headers. The ELF header has the start of each table,
        // then the size and the number of its entries.
        let end_of_table = |start: usize, entries: usize| unsafe {
            let [size, count] = image.add(entries).cast::<[u16; 2]>().read_unaligned().map(usize::from);
            image.add(start).cast::<usize>().read_unaligned() + size * count
        };
        return unsafe { CStr::from_ptr(image.add(end_of_table(32, 54).max(end_of_table(40, 58)))) };
    }
    if !text.to_bytes().starts_with(&[0x50, 0xed, 0x55, 0xba]) {
        return text;
    }
    let members = unsafe {
        std::slice::from_raw_parts(image.add(16).cast::<u8>(), image.add(8).cast::<usize>().read_unaligned())
    };
    let start = members.windows(9).rposition(|window| window == b"\n.version");
    start.and_then(|start| CStr::from_bytes_until_nul(&members[start..]).ok()).unwrap_or(text)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuModuleLoadData(out: *mut *mut Module, text: *const c_char) -> Code {
    log!("load");
    let text = unsafe { ptx_within(text) }.to_string_lossy();
    if text.contains(".version 99") {
        return UNSUPPORTED_PTX_VERSION;
    }
    if !text.is_ascii() {
        return crate::INVALID_VALUE;
    }
    if text.contains(".target sm_90") && crate::device::DEVICES[crate::device::current()].capability < 90 {
        return INVALID_PTX;
    }
    let place = |function| match FREE.lock().unwrap().pop() {
        Some(address) => {
            // SAFETY: the address is that of a leaked box whose kernel is unloaded.
            unsafe { *(address as *mut Function) = function };
            address as *mut Function
        }
        None => Box::into_raw(Box::new(function)),
    };
    let module = Box::into_raw(Box::new(Module(Vec::new())));
    let functions = text.split(".entry ").skip(1).map(|entry| Function::parse(entry, module.addr())).map(place);
    unsafe {
        (*module).0 = functions.collect();
        give(out, module)
    }
}

/// Only so that a program links.
#[unsafe(no_mangle)]
pub extern "C" fn cuModuleLoad() -> Code {
    NOT_FOUND
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuModuleUnload(module: *mut Module) -> Code {
    log!("unload");
    let Module(functions) = *unsafe { Box::from_raw(module) };
    FREE.lock().unwrap().extend(functions.into_iter().map(|function| function as usize));
    SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuModuleGetFunction(out: *mut *mut Function, module: &Module, name: *const c_char) -> Code {
    let name = unsafe { CStr::from_ptr(name) };
    match module.0.iter().find(|&&function| unsafe { &*function }.name == name) {
        Some(&function) => unsafe { give(out, function) },
        None => NOT_FOUND,
    }
}
