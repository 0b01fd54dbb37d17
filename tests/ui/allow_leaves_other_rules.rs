use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{kernels, launch};

kernels!(#[checks(strict, allow(written_borrow))] mod ptx = concat!(env!("FIXTURES"), "/slips.ptx"));

pub fn run(k: &ptx::Kernels, y: &CudaSlice<f64>) {
    _ = unsafe { launch!(k.waiting, grid = 1, block = (4, 8), allow = [unused_axis], args = (y,)) };
}

fn main() {}
