use launch_runtime::{kernels, launch};

kernels!(mod image = concat!(env!("FIXTURES"), "/images/lz4.fatbin"));

pub fn run(k: &image::Kernels) {
    _ = unsafe { launch!(k.heavy, grid = 8, block = 512) };
    _ = unsafe { launch!(k.uneven, grid = 8, block = 1024, target = sm_75..=sm_89) };
    _ = unsafe { launch!(k.tiled, grid = 1, block = 32, shared = 57_000, target = sm_75..) };
    _ = unsafe { launch!(k.pairs, grid = 3, block = 32) };
    _ = unsafe { launch!(k.wide, grid = 1, block = 32, args = (0u8, [0i32; 500], 0i16)) };
    _ = unsafe { launch!(k.wide, grid = 1, block = 32, target = sm_90.., args = (0u8, [0i32; 900], 0i16)) };
}

fn main() {}
