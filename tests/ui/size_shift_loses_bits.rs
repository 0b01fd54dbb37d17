use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = (3 << 7) / 2u8, block = 32) };
}

fn main() {}
