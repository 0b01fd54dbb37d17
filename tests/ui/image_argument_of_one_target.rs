use launch_runtime::{kernels, launch};

kernels!(mod image = concat!(env!("FIXTURES"), "/images/lz4.fatbin"));

pub fn run(k: &image::Kernels) {
    _ = unsafe { launch!(k.wide, grid = 1, block = 32, target = sm_80..=sm_90, args = (0u8, [0i32; 500], 0i16)) };
}

fn main() {}
