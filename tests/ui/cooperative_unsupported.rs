use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = auto, block = 32, cooperative = true, target = sm_52..) };
    _ = unsafe { launch!(f, grid = 1, block = 32, cooperative = 1) };
}

fn main() {}
