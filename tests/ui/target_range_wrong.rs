use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = 1, block = 32, target = sm_90..=sm_75) };
    _ = unsafe { launch!(f, grid = 1, block = 32, target = [sm_75..sm_90, ..=sm_90]) };
    _ = unsafe { launch!(f, grid = 1, block = 32, target = []) };
}

fn main() {}
