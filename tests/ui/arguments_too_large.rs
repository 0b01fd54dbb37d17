use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction, table: &[u8; 4576]) {
    _ = unsafe { launch!(f, grid = 1, block = 32, target = sm_61, args = (table,)) };
}

fn main() {}
