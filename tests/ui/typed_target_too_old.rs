use launch_runtime::{kernels, launch};

kernels!(pub mod ptx = concat!(env!("FIXTURES"), "/directives.ptx"));

pub fn run(k: &ptx::Kernels) {
    _ = unsafe { launch!(k.pairs, grid = 2, block = 32, target = sm_75..) };
}

fn main() {}
