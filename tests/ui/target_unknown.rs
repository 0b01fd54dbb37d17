use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = 1, block = 32, target = sm_91) };
    _ = unsafe { launch!(f, grid = 1, block = 32, target = [sm35, sm_80a, hopper]) };
    _ = unsafe { launch!(f, grid = 1, block = 32, target = "sm_90") };
}

fn main() {}
