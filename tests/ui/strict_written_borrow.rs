use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{kernels, launch};

kernels!(#[strict] mod ptx = concat!(env!("FIXTURES"), "/slips.ptx"));

pub fn run(k: &ptx::Kernels, y: &CudaSlice<f32>) {
    _ = unsafe { launch!(k.waiting, grid = 1, block = 32, args = (y,)) };
}

fn main() {}
