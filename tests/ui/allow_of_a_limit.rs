use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction, n: u32) {
    _ = unsafe { launch!(f, grid = 1, block = n, allow = [threads_per_block]) };
}

fn main() {}
