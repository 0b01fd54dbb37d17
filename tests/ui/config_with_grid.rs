use launch_runtime::cudarc::driver::{CudaFunction, LaunchConfig};
use launch_runtime::launch;

pub fn run(f: &CudaFunction, config: LaunchConfig) {
    _ = unsafe { launch!(f, config = config, grid = 4) };
    _ = unsafe { launch!(f, shared = 16, config = config) };
    _ = unsafe { launch!(f, config = 256) };
}

fn main() {}
