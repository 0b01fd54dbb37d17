use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction, #[allow(non_snake_case)] N: u32) {
    _ = unsafe { launch!(f, grid = 1, block = N) };
}

fn main() {}
