use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

const WIDE: u32 = 2048;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = (1, 65536), block = 32, shared = 1 << 20, targt = sm_35) };
}

pub fn with_a_const(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = 1, block = WIDE, targt = sm_35) };
}

fn main() {}
