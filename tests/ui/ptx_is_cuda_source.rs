use launch_runtime::cudarc::driver::CudaContext;
use launch_runtime::{kernels, launch};

kernels!(mod ptx = concat!(env!("FIXTURES"), "/bad/source.cuh"));

fn main() {
    let k = ptx::load(&CudaContext::new(0).unwrap()).unwrap();
    _ = unsafe { launch!(k.axpy, grid = 1, block = 32) };
}
