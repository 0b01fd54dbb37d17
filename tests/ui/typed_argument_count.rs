use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{kernels, launch};

kernels!(pub mod ptx = concat!(env!("FIXTURES"), "/directives.ptx"));

pub fn run(k: &ptx::Kernels, y: &mut CudaSlice<f32>, x: &CudaSlice<f32>, n: usize) {
    _ = unsafe { launch!(k.axpy, elements = n, block = 256, args = (y, x, n)) };
    _ = unsafe { launch!(k.count, grid = 1, block = 1) };
    _ = unsafe { launch!(k.plain, grid = 1, block = 1, args = (n,)) };
}

fn main() {}
