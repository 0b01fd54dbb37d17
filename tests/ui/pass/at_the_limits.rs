#![deny(warnings)]

use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

const TILE: usize = 32;

pub fn run(f: &CudaFunction, n: usize) {
    _ = unsafe { launch!(f, grid = (300, 300), block = (1024, 1), target = sm_35) };
    _ = unsafe { launch!(f, grid = (2147483647, 65535, 65535), block = (TILE, TILE), target = sm_30..) };
    _ = unsafe { launch!(f, grid = 1, block = (16, n, 64), shared = 227 * 1024, target = [sm_90a, sm_100f]) };
    _ = unsafe { launch!(f, elements = 0, block = 32, target = compute_80) };
    _ = unsafe { launch!(f, grid = 16, block = 32, cluster = 16, non_portable_cluster = n > 0) };
    _ = unsafe { launch!(f, grid = 1, block = 32, cluster = 1, cooperative = n > 0, target = sm_35) };
}

fn main() {}
