//! The scanner's throughput at 5 MB and at 50 MB, which are equal if it is linear.

use std::hint::black_box;

use launch_tests::race::{nanoseconds_each, race};
use launch_tests::scratch::repeated_ptx;

fn main() {
    for (name, source) in
        [("plain", include_str!("../kernels/zoo.ptx")), ("debug", include_str!("../kernels/zoo-debug.ptx"))]
    {
        let texts = [5, 50].map(|megabytes| repeated_ptx(source, megabytes * 1_000_000 / source.len()));
        let [small, large] = race(10, |size| {
            let text = texts[size].as_bytes();
            text.len() as f64 * 1e3 / nanoseconds_each(1, |_| _ = black_box(launch_ptx::scan(text).unwrap()))
        });
        println!(
            "{name}: {:.0} MB/s at 5 MB, {:.0} at 50 MB, ratio {}",
            small.median(),
            large.median(),
            large.over(&small)
        );
    }
}
