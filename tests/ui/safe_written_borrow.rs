use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{kernels, launch};

kernels!(#[safe] mod ptx = concat!(env!("FIXTURES"), "/guard/faults.ptx"));

pub fn run(k: &ptx::Kernels, out: &CudaSlice<f32>, at: &CudaSlice<i32>) {
    _ = launch!(k.scatter, grid = 1, block = 128, args = (out, at));
}

fn main() {}
