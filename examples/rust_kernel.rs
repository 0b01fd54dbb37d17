//! A kernel that is written in Rust, in `kernels/rust_kernels.rs`, and takes a slice.

use std::error::Error;

use launch_runtime::cudarc::driver::CudaContext;
use launch_runtime::{gpu, kernels, launch};

kernels!(#[safe] mod rust_kernels = "kernels/rust_kernels.ptx");

fn main() -> Result<(), Box<dyn Error>> {
    gpu(0)?;
    let context = CudaContext::new(0)?;
    let (stream, kernels) = (context.default_stream(), rust_kernels::load(&context)?);
    let host: Vec<f32> = (0..1000u16).map(f32::from).collect();
    let (x, mut y) = (stream.clone_htod(&host)?, stream.clone_htod(&vec![1.0f32; host.len()])?);

    // The kernel's `&[f32]` is one parameter, made of a pointer and a length.
    launch!(kernels.axpy, elements = x.len(), block = 256, args = (&mut y, (&x, x.len()), 2.0f32))?;

    assert!(stream.clone_dtoh(&y)?.into_iter().eq(host.iter().map(|x| 2.0 * x + 1.0)));
    println!("axpy in Rust: all {} results equal the CPU's", host.len());
    Ok(())
}
