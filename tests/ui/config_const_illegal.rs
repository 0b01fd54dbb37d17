use launch_runtime::cudarc::driver::{CudaFunction, LaunchConfig};
use launch_runtime::launch;

const WIDE: LaunchConfig = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (64, 64, 1), shared_mem_bytes: 0 };

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, config = WIDE) };
}

fn main() {}
