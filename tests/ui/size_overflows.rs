use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = u128::MAX, block = 32) };
}

pub fn literals(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = 1, block = (4294967296, 4294967296, 1)) };
    _ = unsafe { launch!(f, grid = 1 << 100 << 100, block = 200u8 + 100) };
    _ = unsafe { launch!(f, grid = 1 / 0, block = 340282366920938463463374607431768211456) };
}

fn main() {}
