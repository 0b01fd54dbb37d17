use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{kernels, launch};

kernels!(pub mod ptx = concat!(env!("FIXTURES"), "/directives.ptx"));

pub fn run(k: &ptx::Kernels, y: &mut CudaSlice<f32>, x: &CudaSlice<f32>, n: usize) {
    _ = unsafe { launch!(k.axpy, elements = n, block = 256, args = (y, x, 2, n)) };
    _ = unsafe { launch!(k.count, elements = n, block = 256, args = (y, &1.0f32)) };
    _ = unsafe { launch!(k.wide, grid = 1, block = 1, args = (x, [0u32; 3])) };
}

fn main() {}
