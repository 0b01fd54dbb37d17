use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

struct Tile;

impl Tile {
    const LEN: u16 = 128 * 128;
}

pub fn run(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = 1, block = 32, shared = Tile::LEN as usize * size_of::<f64>(), target = sm_75) };
}

fn main() {}
