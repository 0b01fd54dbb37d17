use launch_runtime::{kernels, launch};

kernels!(pub mod ptx = concat!(env!("FIXTURES"), "/directives.ptx"));

pub fn run(k: &ptx::Kernels) {
    _ = unsafe { launch!(k.static_40k, grid = 1, block = 32, shared = 64 * 1024, target = sm_90..) };
}

fn main() {}
