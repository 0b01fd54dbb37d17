use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

const OLD: launch_runtime::Targets = launch_runtime::targets!(sm_11, sm_75..);

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = 1, block = 1024, target = OLD) };
}

fn main() {}
