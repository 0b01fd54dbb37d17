use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = (300, 300), block = (1024, 1024), target = sm_35) };
    _ = unsafe { launch!(f, grid = 1, block = (64, 64)) };
}

fn main() {}
