use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = 1, block = 32, shared = |block| block.x as f32) };
}

fn main() {}
