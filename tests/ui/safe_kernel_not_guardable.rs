use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{kernels, launch};

kernels!(#[safe] mod ptx = concat!(env!("FIXTURES"), "/guard/faults.ptx"));

pub fn run(k: &ptx::Kernels, out: &mut CudaSlice<f32>, at: &CudaSlice<i32>, x: &CudaSlice<f32>) {
    _ = launch!(k.copy_bulk, grid = 1, block = 128, args = (out, at, x));
}

fn main() {}
