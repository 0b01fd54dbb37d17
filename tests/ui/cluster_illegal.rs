use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = (4, 33), block = 32, cluster = (4, 2), target = sm_90) };
    _ = unsafe { launch!(f, grid = 16, block = 32, cluster = 16) };
    _ = unsafe { launch!(f, grid = 32, block = 32, cluster = 32, non_portable_cluster = true) };
    _ = unsafe { launch!(f, grid = 2, block = 32, cluster = 2, target = sm_80..) };
    _ = unsafe { launch!(f, elements = 96, block = 32, cluster = 2) };
}

fn main() {}
