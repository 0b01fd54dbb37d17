use launch_runtime::launch_config;

const LARGE: u32 = 65536;

pub fn run() {
    _ = launch_config!(elements = 0, block = 32);
    _ = launch_config!(grid = 1, block = 32, shared = 49153);
    _ = launch_config!(grid = 1, block = 32, shared = LARGE);
}

fn main() {}
