use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, elements = 1000, block = 256, tune = true) };
}

fn main() {}
