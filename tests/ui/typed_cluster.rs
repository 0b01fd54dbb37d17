use launch_runtime::{kernels, launch};

kernels!(pub mod ptx = concat!(env!("FIXTURES"), "/directives.ptx"));

pub fn run(k: &ptx::Kernels) {
    _ = unsafe { launch!(k.pairs, grid = 3, block = 32) };
    _ = unsafe { launch!(k.pairs, grid = 4, block = 32, cluster = 4) };
    _ = unsafe { launch!(k.any_cluster, grid = 4, block = 32) };
    _ = unsafe { launch!(k.small_clusters, grid = 8, block = 32, cluster = 8) };
}

fn main() {}
