use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = #[cfg(false)] 4, block = 2 * #[cfg(false)] 16) };
}

fn main() {}
