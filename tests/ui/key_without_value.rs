use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid: 1, block: 32) };
    _ = unsafe { launch!(f, 1, 32) };
    _ = unsafe { launch!(grid = 1, block = 32) };
}

fn main() {}
