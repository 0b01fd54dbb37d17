use launch_runtime::cudarc::driver::sys::CUlaunchAttribute;
use launch_runtime::{SafeFunction, launch};

pub fn run(f: &SafeFunction, raw: CUlaunchAttribute) {
    _ = launch!(f, grid = 1, block = 32, attributes = [raw]);
}

fn main() {}
