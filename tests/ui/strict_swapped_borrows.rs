use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{kernels, launch};

kernels!(#[strict] mod ptx = concat!(env!("FIXTURES"), "/slips.ptx"));

pub fn run(k: &ptx::Kernels, y: &mut CudaSlice<f32>, x: &CudaSlice<f32>) {
    _ = unsafe { launch!(k.scale, grid = 1, block = 32, args = (x, y, 2f32, 32)) };
}

fn main() {}
