use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

const SIDE: f32 = 32.0;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = 1, block = SIDE) };
}

fn main() {}
