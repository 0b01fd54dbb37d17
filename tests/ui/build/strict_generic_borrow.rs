use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{kernels, launch};

kernels!(#[strict] mod ptx = concat!(env!("FIXTURES"), "/slips.ptx"));

pub fn run<T>(k: &ptx::Kernels, y: &CudaSlice<T>) {
    _ = unsafe { launch!(k.waiting, grid = 1, block = 32, args = (y,)) };
}

fn main() {
    std::hint::black_box(run::<f32> as fn(_, _));
}
