use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = 1, block = 32, checks = ["strict", Checks::GUARD, element_type, warn]) };
}

fn main() {}
