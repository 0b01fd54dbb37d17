use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

const ROWS: i32 = -3;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = (1, ROWS), block = const { 1024 + 1 }) };
}

fn main() {}
