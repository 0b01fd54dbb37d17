use launch_runtime::{kernels, launch};

kernels!(mod image = concat!(env!("FIXTURES"), "/images/lz4.fatbin"));

pub fn run(k: &image::Kernels) {
    _ = unsafe { launch!(k.uneven, grid = 8, block = 1024, target = sm_75..) };
}

fn main() {}
