use launch_runtime::{kernels, launch};

kernels!(mod image = concat!(env!("FIXTURES"), "/images/lz4.fatbin"));

pub fn run(k: &image::Kernels) {
    _ = unsafe { launch!(k.tiled, grid = 1, block = 32, shared = 60_000, target = sm_75..) };
}

fn main() {}
