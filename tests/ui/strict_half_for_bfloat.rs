use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{kernels, launch};

kernels!(#[strict] mod ptx = concat!(env!("FIXTURES"), "/slips.ptx"));

pub fn run(k: &ptx::Kernels, y: &mut CudaSlice<half::f16>) {
    _ = unsafe { launch!(k.square_pairs, grid = 1, block = 32, args = (y,)) };
}

fn main() {}
