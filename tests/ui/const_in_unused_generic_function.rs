use launch_runtime::cudarc::driver::{CudaFunction, CudaSlice, DeviceRepr};
use launch_runtime::launch;

const BLOCK: usize = 2048;

pub fn run<T: DeviceRepr>(f: &CudaFunction, y: &mut CudaSlice<T>, value: T) {
    _ = unsafe { launch!(f, elements = y.len(), block = BLOCK, args = (y, value)) };
}

fn main() {}
