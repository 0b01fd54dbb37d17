use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{kernels, launch};

kernels!(pub mod ptx = concat!(env!("FIXTURES"), "/directives.ptx"));

pub fn run(k: &ptx::Kernels, y: &mut CudaSlice<f32>, x: &CudaSlice<f32>, n: usize) {
    _ = unsafe { launch!(k.axpy, elements = n, block = 256, args = (y, x, 2.0, n)) };
    _ = unsafe { launch!(k.count, elements = n, block = 256, args = (y, n)) };
    _ = unsafe { launch!(k.wide, grid = 1, block = 1, args = (1.0f32, [0u32; 4])) };
}

fn main() {}
