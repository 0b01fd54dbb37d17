use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{kernels, launch};

kernels!(#[safe] mod ptx = concat!(env!("FIXTURES"), "/guard/structs.ptx"));

pub fn run(k: &ptx::Kernels, plane: &mut CudaSlice<f64>) {
    _ = launch!(k.increment_guarded, grid = 1, block = 32, args = ((plane, 17i32, 17i32),));
}

fn main() {}
