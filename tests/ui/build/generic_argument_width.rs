use launch_runtime::cudarc::driver::DeviceRepr;
use launch_runtime::{kernels, launch};

kernels!(mod ptx = concat!(env!("FIXTURES"), "/directives.ptx"));

fn run<T: DeviceRepr>(k: &ptx::Kernels, n: T) {
    _ = unsafe { launch!(k.count, grid = 1, block = 32, args = (None, n)) };
}

fn main() {
    std::hint::black_box(run::<usize> as fn(&ptx::Kernels, usize));
}
