use launch_runtime::{kernels, launch};

kernels!(mod image = concat!(env!("FIXTURES"), "/images/zstd.fatbin"));

pub fn run(k: &image::Kernels) {
    _ = unsafe { launch!(k.heavy, grid = 1, block = 32, target = sm_75..) };
}

fn main() {}
