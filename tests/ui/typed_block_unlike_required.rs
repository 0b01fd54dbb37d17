use launch_runtime::{kernels, launch};

kernels!(pub mod ptx = concat!(env!("FIXTURES"), "/directives.ptx"));

pub fn run(k: &ptx::Kernels, n: usize) {
    _ = unsafe { launch!(k.exactly_128, grid = 4, block = 256) };
    _ = unsafe { launch!(k.exactly_16x8x2, grid = 4, block = (n, 16)) };
    _ = unsafe { launch!(k.plain, grid = 4) };
}

fn main() {}
