use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{kernels, launch};

kernels!(#[strict] mod ptx = concat!(env!("FIXTURES"), "/slips.ptx"));

pub fn run(k: &ptx::Kernels, y: &mut CudaSlice<f32>) {
    _ = unsafe { launch!(k.waiting, grid = 4, block = (16, 16), args = (y,)) };
    _ = unsafe { launch!(k.waiting, elements = (64, 64), block = 64, args = (y,)) };
}

fn main() {}
