//! A kernel's attributes, read from its PTX. `.maxnreg` gives its registers. Without that it has 8, or 128 if it is guarded.

use std::ffi::{CStr, CString, c_int};
use std::sync::atomic::{AtomicI32, Ordering};

use crate::device::{self, DEVICES};
use crate::{Code, INVALID_VALUE, SUCCESS, give};

pub struct Function {
    /// No two kernels have it at one address, unless their PTX has `.pragma "twin"`.
    pub(crate) name: &'static CStr,
    pub(crate) module: usize,
    pub(crate) device: usize,
    pub(crate) parameters: Vec<usize>,
    pub(crate) required_block: Vec<c_int>,
    dynamic_shared: AtomicI32,
    registers: c_int,
    pub(crate) max_threads: c_int,
    static_shared: c_int,
    pub(crate) required_cluster: Vec<c_int>,
    pub(crate) needs_cluster: bool,
    pub(crate) grid_counts_clusters: bool,
    pub(crate) is_guarded: bool,
    pub(crate) fastest: Vec<c_int>,
    /// Whether it is guarded or timed, requires a block or a cluster, or has too much static shared memory for any launch.
    pub(crate) has_demands: bool,
    #[cfg_attr(old_driver, expect(dead_code))]
    max_cluster: c_int,
    non_portable: AtomicI32,
    shared_mode: AtomicI32,
    carveout: AtomicI32,
}

/// The numbers after `directive`, filled up to three with ones; none if it is absent.
fn numbers(text: &str, directive: &str) -> Vec<c_int> {
    let Some((_, rest)) = text.split_once(directive) else { return Vec::new() };
    let found = rest
        .split([' ', ',', '\n', '\r', ']', '"'])
        .filter(|word| !word.is_empty())
        .map_while(|word| word.parse().ok());
    found.chain([1; 3]).take(3).collect()
}

fn parameter_size(declaration: &str) -> usize {
    let bits = declaration.split_whitespace().find_map(|word| word.strip_prefix('.')?.get(1..)?.parse::<usize>().ok());
    bits.unwrap() / 8 * numbers(declaration, "[").first().map_or(1, |&length| length as usize)
}

impl Function {
    /// Reads what follows `.entry `.
    pub(crate) fn parse(text: &str, module: usize) -> Self {
        let (name, rest) = text.split_once('(').unwrap();
        let (parameters, rest) = rest.split_once(')').unwrap();
        let (header, body) = rest.split_once('{').unwrap();
        let is_guarded = parameters.contains("guard_table");
        let registers = numbers(header, ".maxnreg").first().copied().unwrap_or(if is_guarded { 128 } else { 8 });
        let by_registers = 65536 / ((registers + 7) / 8 * 256) / 4 * 4 * 32;
        let declared = numbers(header, ".maxntid").into_iter().reduce(|a, b| a * b);
        let static_shared = body.split_once(".shared .align").map_or(0, |(_, rest)| numbers(rest, "[")[0]);
        let is_twin = header.contains("twin");
        Self {
            name: if is_twin { c"k" } else { Box::leak(CString::new(name.trim()).unwrap().into_boxed_c_str()) },
            module: if is_twin { 1 } else { module },
            device: device::current(),
            parameters: parameters.split(".param ").skip(1).map(parameter_size).collect(),
            required_block: numbers(header, ".reqntid"),
            dynamic_shared: AtomicI32::new((49152 - static_shared).max(0)),
            registers,
            max_threads: declared.unwrap_or(1024).min(by_registers).min(1024),
            static_shared,
            required_cluster: numbers(header, ".reqnctapercluster"),
            needs_cluster: header.contains(".explicitcluster"),
            grid_counts_clusters: header.contains(".blocksareclusters"),
            is_guarded,
            fastest: numbers(header, "fastest"),
            has_demands: is_guarded
                || header.contains("fastest")
                || header.contains(".req")
                || header.contains(".explicitcluster")
                || static_shared > 49152,
            max_cluster: numbers(header, ".maxclusterrank").first().copied().unwrap_or(16),
            non_portable: AtomicI32::new(0),
            shared_mode: AtomicI32::new(0),
            carveout: AtomicI32::new(-1),
        }
    }

    /// The most dynamic shared memory that it takes as it is.
    pub(crate) fn most_shared(&self) -> c_int {
        match self.shared_mode.load(Ordering::Relaxed) {
            0 => self.dynamic_shared.load(Ordering::Relaxed),
            1 => 49152 - self.static_shared,
            2 => DEVICES[self.device].shared_optin() - self.static_shared,
            _ => 500_000 - self.static_shared,
        }
    }

    pub(crate) fn blocks_per_sm(&self, threads: c_int, shared: c_int) -> c_int {
        let device = &DEVICES[self.device];
        if shared > self.most_shared() {
            return 0;
        }
        let by_shared = device.shared_per_sm / (shared + self.static_shared + device.reserved()).max(1);
        (device.threads_per_sm / 32 / ((threads + 31) / 32)).min(device.blocks_per_sm).min(by_shared)
    }

    #[cfg(not(old_driver))]
    pub(crate) fn largest_cluster(&self) -> c_int {
        if self.non_portable.load(Ordering::Relaxed) == 0 { 8 } else { 16 }
    }

    #[cfg(not(old_driver))]
    pub(crate) fn allows_cluster(&self, blocks: c_int) -> bool {
        blocks <= self.largest_cluster().min(self.max_cluster)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuFuncGetAttribute(out: *mut c_int, attribute: c_int, function: &Function) -> Code {
    log!("get attribute {attribute}");
    let value = match attribute {
        0 => function.max_threads,
        1 => function.static_shared,
        4 => function.registers,
        8 => function.dynamic_shared.load(Ordering::Relaxed),
        9 => function.carveout.load(Ordering::Relaxed),
        _ if cfg!(old_driver) => return INVALID_VALUE,
        10 => function.needs_cluster.into(),
        14 => function.non_portable.load(Ordering::Relaxed),
        17 => function.shared_mode.load(Ordering::Relaxed),
        11..=13 => function.required_cluster.get(attribute as usize - 11).copied().unwrap_or(0),
        _ => return INVALID_VALUE,
    };
    unsafe { give(out, value) }
}

#[unsafe(no_mangle)]
pub extern "C" fn cuFuncSetAttribute(function: &Function, attribute: c_int, value: c_int) -> Code {
    log!("set attribute {attribute} to {value}");
    match attribute {
        8 if value + function.static_shared <= DEVICES[function.device].shared_optin() => &function.dynamic_shared,
        9 => &function.carveout,
        17 if !cfg!(old_driver) => &function.shared_mode,
        14 if !cfg!(old_driver) => &function.non_portable,
        _ => return INVALID_VALUE,
    }
    .store(value, Ordering::Relaxed);
    SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    out: *mut c_int,
    function: &Function,
    threads: c_int,
    shared: usize,
) -> Code {
    unsafe { give(out, function.blocks_per_sm(threads, shared as c_int)) }
}

#[cfg(not(old_driver))]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuFuncGetName(out: *mut *const std::ffi::c_char, function: &Function) -> Code {
    unsafe { give(out, function.name.as_ptr()) }
}

#[cfg(not(old_driver))]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuFuncGetParamInfo(
    function: &Function,
    index: usize,
    _: *mut usize,
    size: *mut usize,
) -> Code {
    function.parameters.get(index).map_or(INVALID_VALUE, |&bytes| unsafe { give(size, bytes) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuFuncGetModule(out: *mut usize, function: &Function) -> Code {
    unsafe { give(out, function.module) }
}
