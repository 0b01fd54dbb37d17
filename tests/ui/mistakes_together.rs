use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

const WIDE: u32 = 2048;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = (1, 65536), block = WIDE, shared = 1 << 20, targt = sm_35) };
}

fn main() {}
