//! Right launches of the kernels of `changing_scalars.cu`, as a loop makes them.

use launch_runtime::Dim3;

use crate::recorded::{Recorded, arguments};

pub const PTX: &str = include_str!("../kernels/dry-run/changing_scalars.ptx");

/// The kernels, each with the name of the argument that changes in a loop of a fixed size.
pub const KERNELS: [[&str; 2]; 6] =
    [["adam", "step"], ["gemm", "alpha"], ["heat", "dt"], ["dropout", "seed"], ["sample", "seed"], ["mc", "seed"]];

/// A launch of `kernel` with the `size`th of its sizes, and `scalar` for the argument that changes.
pub fn launch(kernel: &'static str, size: u32, scalar: u64) -> Recorded {
    let (n, side) = (1_000_003 + 7 * size, 1001 + size);
    let (line, square) = (|threads| Dim3::new(threads, 1, 1), |side| Dim3::new(side, side, 1));
    let floats = |buffers: usize, length: u32| format!("&mut [f32; {length}], ").repeat(buffers);
    let (grid, block, list) = match kernel {
        "adam" => (line(528), line(256), format!("{} {n}i32, 0.001f32, {scalar}u64", floats(4, n))),
        "dropout" => (line(528), line(256), format!("{} {n}i32, 0.1f32, {scalar}u64", floats(2, n))),
        "sample" => (line(n.div_ceil(256)), line(256), format!("{} {n}i32, {scalar}u64", floats(2, n))),
        "gemm" => (square(side.div_ceil(32)), square(32), format!("{} {side}i32, {scalar}f32", floats(3, side * side))),
        "heat" => (square(side.div_ceil(16)), square(16), format!("{} {side}i32, {scalar}f32", floats(2, side * side))),
        "mc" => (line(128), line(256), format!("{} {side}i32, {scalar}u64", floats(1, 128 * 256))),
        _ => panic!("changing_scalars.cu has no `{kernel}`"),
    };
    let (ptx, arguments) = ("changing_scalars.ptx", arguments(&list));
    Recorded { ptx, kernel, grid, block, shared: 0, arguments, slip: "none", is_clean: true, depends_on_data: false }
}
