use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{SafeFunction, launch};

pub fn run(f: &SafeFunction, flags: &mut CudaSlice<bool>, maybe: Option<&mut CudaSlice<char>>) {
    _ = launch!(f, grid = 1, block = 32, args = (flags, 32));
    _ = launch!(f, grid = 1, block = 32, args = ((maybe, 32),));
}

fn main() {}
