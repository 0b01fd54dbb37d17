use launch_runtime::{kernels, launch};

kernels!(pub mod ptx = concat!(env!("FIXTURES"), "/directives.ptx"));

const TILE: usize = 32;

pub fn run(k: &ptx::Kernels) {
    _ = unsafe { launch!(k.at_most_256, grid = 4, block = 512) };
    _ = unsafe { launch!(k.at_most_256, grid = 4, block = (TILE, TILE)) };
    _ = unsafe { launch!(k.at_most_256, grid = 4, block = (64, 64)) };
}

fn main() {}
