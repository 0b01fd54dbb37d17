use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction, n: usize) {
    _ = unsafe { launch!(f, grid = (1, 65536), block = 32) };
    _ = unsafe { launch!(f, grid = 65536, block = 32, target = sm_20) };
    _ = unsafe { launch!(f, grid = (n, 70000), block = 32) };
    _ = unsafe { launch!(f, elements = 1 << 40, block = 256) };
    _ = unsafe { launch!(f, elements = 1 << 60, block = 256) };
}

fn main() {}
