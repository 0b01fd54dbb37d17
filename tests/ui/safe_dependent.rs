use launch_runtime::{SafeFunction, launch};

pub fn run(f: &SafeFunction) {
    _ = launch!(f, grid = 1, block = 32, dependent = true);
}

fn main() {}
