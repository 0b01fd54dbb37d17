use launch_runtime::{kernels, launch};

kernels!(mod image = concat!(env!("FIXTURES"), "/images/relocatable.cubin"));

pub fn run(k: &image::Kernels) {
    _ = unsafe { launch!(k.axpy, grid = 1, block = 32) };
}

fn main() {}
