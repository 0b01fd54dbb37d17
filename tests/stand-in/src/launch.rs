//! Launches, which are logged with the bytes of their arguments.

use std::ffi::c_int;

use crate::function::Function;
use crate::stream::context_of;
use crate::{COOPERATIVE_TOO_LARGE, Code, INVALID_HANDLE, INVALID_VALUE, SUCCESS, clock, device, log};

/// `CUlaunchConfig`.
#[repr(C)]
pub struct Config {
    grid: [c_int; 3],
    block: [c_int; 3],
    shared: c_int,
    stream: usize,
    attributes: *const Attribute,
    attribute_count: u32,
}

/// `CUlaunchAttribute`.
#[repr(C, align(8))]
pub struct Attribute {
    id: u32,
    padding: u32,
    value: [c_int; 16],
}

type Table = *const *const u8;

/// Whether a driver takes these sizes of any kernel that allows so many threads.
#[inline(always)]
fn is_in_range(function: &Function, grid: [c_int; 3], block: [c_int; 3]) -> bool {
    let past_one = |size: c_int| (size as u32).wrapping_sub(1);
    grid[0] > 0
        && past_one(grid[1]) < 65535
        && past_one(grid[2]) < 65535
        && (past_one(block[0]) | past_one(block[1])) < 1024
        && past_one(block[2]) < 64
        && block[0] * block[1] * block[2] <= function.max_threads
}

#[inline(always)]
fn is_at_home(function: &Function, stream: usize) -> bool {
    context_of(stream) & !device::GREEN == function.device
}

/// Why a driver would refuse the launch, clusters of the launch's own aside.
fn refusal(function: &Function, config: &Config, mode: &str) -> Option<Code> {
    let Config { grid, block, shared, stream, attribute_count, .. } = *config;
    if !is_at_home(function, stream) {
        return Some(INVALID_HANDLE);
    }
    let (required, own_cluster) = (&function.required_block, &function.required_cluster);
    let is_legal = is_in_range(function, grid, block)
        && (required.is_empty() || *required == block || block == [1; 3])
        && (0..=function.most_shared()).contains(&shared)
        && (function.grid_counts_clusters || grid.iter().zip(own_cluster).all(|(grid, cluster)| grid % cluster == 0))
        && (!function.needs_cluster || !own_cluster.is_empty() || attribute_count > 0);
    if !is_legal {
        return Some(INVALID_VALUE);
    }
    let resident = || i64::from(function.blocks_per_sm(block.iter().product(), shared) * sms(function, stream));
    (mode.starts_with(" cooperative") && grid.map(i64::from).iter().product::<i64>() > resident())
        .then_some(COOPERATIVE_TOO_LARGE)
}

fn sms(function: &Function, stream: usize) -> c_int {
    if context_of(stream) & device::GREEN == 0 { device::DEVICES[function.device].sms } else { device::GREEN_SMS }
}

#[inline(never)]
unsafe fn launch(function: &Function, config: &Config, table: Table, mode: &str) -> Code {
    if let Some(code) = refusal(function, config, mode) {
        log!("refused");
        return code;
    }
    let Config { grid, block, shared, stream, .. } = config;
    if function.is_guarded {
        unsafe { crate::guard::run(table.add(function.parameters.len() - 1).read().cast()) };
    }
    clock::run(*block, &function.fastest);
    let bytes = |(at, &size): (usize, &usize)| unsafe { std::slice::from_raw_parts(*table.add(at), size) };
    let arguments = || function.parameters.iter().enumerate().map(bytes).collect::<Vec<_>>();
    log!("launch {:?} {grid:?} {block:?} shared={shared} stream={stream}{mode} {:?}", function.name, arguments());
    SUCCESS
}

macro_rules! plain_launches {
    ($($name:ident = $mode:literal),+) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            function: &Function,
            grid_x: c_int, grid_y: c_int, grid_z: c_int,
            block_x: c_int, block_y: c_int, block_z: c_int,
            shared: c_int,
            stream: usize,
            table: Table,
        ) -> Code {
            #[cold]
            #[inline(never)]
            unsafe extern "C" fn by_all_rules(
                function: &Function,
                grid_x: c_int, grid_y: c_int, grid_z: c_int,
                block_x: c_int, block_y: c_int, block_z: c_int,
                shared: c_int,
                stream: usize,
                table: Table,
            ) -> Code {
                let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
                let config = Config { grid, block, shared, stream, attributes: std::ptr::null(), attribute_count: 0 };
                unsafe { launch(function, &config, table, $mode) }
            }
            // Benchmarks time this too, so a row of blocks is spared the rules that cannot concern it.
            let is_row = grid_y == 1 && grid_z == 1 && block_y == 1 && block_z == 1 && shared == 0;
            if $mode.is_empty() && is_row && !function.has_demands && !log::is_on()
                && is_in_range(function, [grid_x, 1, 1], [block_x, 1, 1])
            {
                return if is_at_home(function, stream) { SUCCESS } else { INVALID_HANDLE };
            }
            unsafe { by_all_rules(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, table) }
        }
    )+};
}

plain_launches!(cuLaunchKernel = "", cuLaunchCooperativeKernel = " cooperative");

#[cfg(not(old_driver))]
mod clusters {
    use super::{Code, Config, Function, Table, c_int, launch, sms};
    use crate::{INVALID_CLUSTER_SIZE, give};

    impl Config {
        fn attribute(&self, id: u32) -> Option<&[c_int]> {
            // SAFETY: a config points to that many attributes.
            let attributes = unsafe { std::slice::from_raw_parts(self.attributes, self.attribute_count as usize) };
            attributes.iter().find(|attribute| attribute.id == id).map(|attribute| &attribute.value[..3])
        }

        fn cluster(&self) -> &[c_int] {
            self.attribute(4).unwrap_or(&[1; 3])
        }

        /// The blocks of its cluster, if the driver accepts that.
        fn cluster_blocks(&self, function: &Function) -> Option<c_int> {
            let divides = function.grid_counts_clusters
                || self.grid.iter().zip(self.cluster()).all(|(grid, cluster)| grid % cluster == 0);
            Some(self.cluster().iter().product()).filter(|&blocks| divides && function.allows_cluster(blocks))
        }
    }

    #[unsafe(no_mangle)]
    pub unsafe extern "C" fn cuLaunchKernelEx(config: &Config, function: &Function, table: Table) -> Code {
        if config.cluster_blocks(function).is_none() {
            log!("refused");
            return INVALID_CLUSTER_SIZE;
        }
        let cooperative = if config.attribute(2).is_some_and(|value| value[0] != 0) { " cooperative" } else { "" };
        if !crate::log::is_on() {
            return unsafe { launch(function, config, table, cooperative) };
        }
        let named = |id, name| config.attribute(id).map_or(String::new(), |value| format!(" {name}={}", value[0]));
        let (dependent, priority) = (named(6, "dependent"), named(8, "priority"));
        unsafe {
            launch(
                function,
                config,
                table,
                &format!("{cooperative} cluster={:?}{dependent}{priority}", config.cluster()),
            )
        }
    }

    #[unsafe(no_mangle)]
    pub unsafe extern "C" fn cuOccupancyMaxActiveClusters(
        out: *mut c_int,
        function: &Function,
        config: &Config,
    ) -> Code {
        crate::stream::note_query(config.stream);
        let per_sm = function.blocks_per_sm(config.block.iter().product(), config.shared).min(8);
        let resident = per_sm * sms(function, config.stream);
        config.cluster_blocks(function).map_or(INVALID_CLUSTER_SIZE, |blocks| unsafe { give(out, resident / blocks) })
    }

    #[unsafe(no_mangle)]
    pub unsafe extern "C" fn cuOccupancyMaxPotentialClusterSize(
        out: *mut c_int,
        function: &Function,
        config: &Config,
    ) -> Code {
        crate::stream::note_query(config.stream);
        config
            .cluster_blocks(function)
            .map_or(INVALID_CLUSTER_SIZE, |_| unsafe { give(out, function.largest_cluster()) })
    }
}
