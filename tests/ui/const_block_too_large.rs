use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

const TILE: usize = 64;
const SQUARE: (u8, i64) = (64, 64);

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = (10, 10), block = (TILE, TILE), target = sm_35) };
    _ = unsafe { launch!(f, grid = 1, block = (1, 1, TILE * 2)) };
    _ = unsafe { launch!(f, grid = 1, block = SQUARE) };
}

fn main() {}
