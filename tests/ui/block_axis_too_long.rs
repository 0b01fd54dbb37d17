use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction, n: usize) {
    _ = unsafe { launch!(f, grid = 1, block = (1, 1, 256)) };
    _ = unsafe { launch!(f, elements = n, block = 32768) };
}

fn main() {}
