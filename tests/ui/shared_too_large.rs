use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = 1, block = 32, shared = 81920, target = sm_75) };
    _ = unsafe { launch!(f, grid = 1, block = 32, shared = 132 * 1024, target = sm_80..) };
}

fn main() {}
