use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = 1.5, block = "32") };
    _ = unsafe { launch!(f, grid = (1, true), block = 2f32) };
}

fn main() {}
