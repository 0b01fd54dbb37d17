use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, elements = (1000, 1000), grid = (31, 31), block = (32, 32)) };
}

fn main() {}
