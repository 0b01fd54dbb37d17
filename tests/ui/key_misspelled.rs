use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction, n: usize) {
    _ = unsafe { launch!(f, elemnts = n, block_dim = 32) };
}

fn main() {}
