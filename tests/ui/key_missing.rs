use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, block = 32) };
    _ = unsafe { launch!(f, grid = 1) };
}

fn main() {}
