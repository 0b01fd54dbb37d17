use launch_runtime::{kernels, launch};

kernels!(mod image = concat!(env!("FIXTURES"), "/images/lz4.fatbin"));

pub fn run(k: &image::Kernels) {
    _ = unsafe { launch!(k.pairs, grid = 3, block = 32, target = sm_80..=sm_90) };
}

fn main() {}
