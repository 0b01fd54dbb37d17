use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction, n: usize) {
    _ = unsafe { launch!(f, grid = 1, block = (2048, n)) };
    _ = unsafe { launch!(f, grid = 1, block = (64, 32, n)) };
}

fn main() {}
