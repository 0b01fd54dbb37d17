use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{kernels, launch};

kernels!(#[strict] mod ptx = concat!(env!("FIXTURES"), "/slips.ptx"));

pub fn run(k: &ptx::Kernels, y: &mut CudaSlice<f32>) {
    _ = unsafe { launch!(k.scale, grid = 1, block = 32, dependent = true, args = (y, None, 2f32, 0)) };
}

fn main() {}
