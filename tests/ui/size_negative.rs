use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = -1, block = (32, 16 - 32)) };
    _ = unsafe { launch!(f, elements = -5, block = 32, shared = -1) };
}

fn main() {}
