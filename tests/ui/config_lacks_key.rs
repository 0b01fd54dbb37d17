use launch_runtime::launch_config;

pub fn run() {
    _ = launch_config!(grid = 1, block = auto, cluster = 2);
    _ = launch_config!(grid = 1);
}

fn main() {}
