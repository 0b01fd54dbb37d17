use launch_runtime::cudarc::driver::CudaContext;
use launch_runtime::{kernels, launch};

kernels!(mod ptx = concat!(env!("FIXTURES"), "/zoo.ptx") { scale = "scale", prints = "bounded" });
kernels!(mod other1 = concat!(env!("FIXTURES"), "/triton-softmax.ptx") { softmax = "softmax" });

fn main() {
    let k = ptx::load(&CudaContext::new(0).unwrap()).unwrap();
    _ = unsafe { launch!(k.axpy, grid = 1, block = 32) };
}
