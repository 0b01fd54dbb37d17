//! A tiled matrix multiply from a `.cu` file, with a tuple for its struct.

use std::error::Error;

use launch_runtime::cudarc::driver::CudaContext;
use launch_runtime::{gpu, kernels, launch};

kernels!(#[safe] mod linalg = "kernels/matmul.ptx");

/// At 32, the build fails: the kernel's `__launch_bounds__` allow 256 threads.
const TILE: usize = 16;

fn main() -> Result<(), Box<dyn Error>> {
    gpu(0)?;
    let context = CudaContext::new(0)?;
    let (stream, linalg) = (context.default_stream(), linalg::load(&context)?);

    // Small integers keep every sum exact, in whatever order it is taken.
    let (m, n, k) = (301, 203, 157);
    let a: Vec<f32> = (0..m * k).map(|i| (i % 7) as f32 - 3.0).collect();
    let b: Vec<f32> = (0..k * n).map(|i| (i % 5) as f32 - 2.0).collect();
    let (a_gpu, b_gpu, mut c) = (stream.clone_htod(&a)?, stream.clone_htod(&b)?, stream.alloc_zeros::<f32>(m * n)?);
    // The kernel takes `struct Dims { unsigned m, n, k; }`.
    let dims = (u32::try_from(m)?, u32::try_from(n)?, u32::try_from(k)?);

    let launched = launch!(
        linalg.tiled_matmul,
        elements = (n, m),
        block = (TILE, TILE),
        target = sm_52..,
        args = (&mut c, &a_gpu, &b_gpu, dims)
    )?;

    let product = (0..m * n).map(|at| (0..k).map(|i| a[at / n * k + i] * b[i * n + at % n]).sum::<f32>());
    assert!(stream.clone_dtoh(&c)?.into_iter().eq(product));
    println!("matmul {m} x {k} x {n}: grid {}, all {} results equal the CPU's", launched.grid(), m * n);
    Ok(())
}
