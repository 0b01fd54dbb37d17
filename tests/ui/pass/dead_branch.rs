use launch_runtime::launch_config;

fn block<const N: usize>() -> u32 {
    let config = if N <= 1024 { launch_config!(grid = 1, block = runtime(N)) } else { launch_config!(grid = 1, block = 1024) };
    config.unwrap().block_dim.0
}

fn main() {
    assert_eq!((block::<64>(), block::<4096>()), (64, 1024));
}
