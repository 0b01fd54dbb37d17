use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!("axpy", grid = 1, block = 32) };
    _ = unsafe { launch!(f, stream = f, grid = 1, block = 32) };
}

fn main() {}
