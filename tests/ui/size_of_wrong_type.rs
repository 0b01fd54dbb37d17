use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction, scale: f32, four: (u32, u32, u32, u32)) {
    _ = unsafe { launch!(f, grid = scale, block = (32, scale)) };
    _ = unsafe { launch!(f, grid = four, block = 32) };
}

fn main() {}
