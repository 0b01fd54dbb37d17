use launch_runtime::cudarc::driver::CudaContext;
use launch_runtime::{kernels, launch};

kernels!(mod ptx = "kernels/missing.ptx");
kernels!(mod other1 = concat!(env!("NO_SUCH_FOLDER"), "/k.ptx"));
kernels!(mod other2 = PATH);

fn main() {
    let k = ptx::load(&CudaContext::new(0).unwrap()).unwrap();
    _ = unsafe { launch!(k.axpy, grid = 1, block = 32) };
}
