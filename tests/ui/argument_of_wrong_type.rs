use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction, host: Vec<f32>, text: String) {
    _ = unsafe { launch!(f, grid = 1, block = 32, args = (1u32, host, &text)) };
    _ = unsafe { launch!(f, grid = 1, block = 32, args = 5u32) };
}

fn main() {}
