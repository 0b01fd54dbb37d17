use launch_runtime::{kernels, launch};

kernels!(mod image = concat!(env!("FIXTURES"), "/images/sm_90.cubin"));

pub fn run(k: &image::Kernels) {
    _ = unsafe { launch!(k.heavy, grid = 8, block = 512) };
}

fn main() {}
