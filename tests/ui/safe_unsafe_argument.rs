use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{SafeFunction, launch};

pub fn run(f: &SafeFunction, y: &mut CudaSlice<f32>, n: *const usize) {
    _ = launch!(f, grid = 1, block = 32, args = (y, n.read()));
}

fn main() {}
