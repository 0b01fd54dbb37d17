use std::ops::Deref;

use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run<const ROWS: usize>(f: impl Deref<Target = CudaFunction>) {
    _ = unsafe { launch!(f, grid = ROWS, block = 2048) };
}

fn main() {}
