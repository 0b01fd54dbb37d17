use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{kernels, launch};

kernels!(#[strict] mod ptx = concat!(env!("FIXTURES"), "/slips.ptx"));

pub fn run(k: &ptx::Kernels, y: &mut CudaSlice<f32>, z: &mut CudaSlice<i32>) {
    _ = unsafe { launch!(k.carved, grid = 1, block = 32, args = (y, z, None, None)) };
}

fn main() {}
