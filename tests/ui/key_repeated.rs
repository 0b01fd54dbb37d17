use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction, n: usize) {
    _ = unsafe { launch!(f, grid = 1, block = 32, grid = n) };
}

fn main() {}
