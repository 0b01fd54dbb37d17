//! A reduction with dynamic shared memory, on as many blocks as the GPU holds.

use std::error::Error;

use launch_runtime::cudarc::driver::CudaContext;
use launch_runtime::{gpu, kernels, launch};

kernels!(#[safe] mod reduce = "kernels/reduce.ptx");

const BLOCK: usize = 512;

fn main() -> Result<(), Box<dyn Error>> {
    gpu(0)?;
    let context = CudaContext::new(0)?;
    let (stream, reduce) = (context.default_stream(), reduce::load(&context)?);
    let host: Vec<u32> = (0..10_000_019u32).map(|i| i.wrapping_mul(2_654_435_761)).collect();
    let (values, mut total) = (stream.clone_htod(&host)?, stream.alloc_zeros::<u64>(1)?);

    let launched = launch!(
        reduce.sum,
        grid = auto,
        elements = values.len(),
        block = BLOCK,
        shared = BLOCK * size_of::<u64>(),
        args = (&mut total, &values, values.len()),
    )?;

    let expected: u64 = host.iter().copied().map(u64::from).sum();
    assert_eq!(stream.clone_dtoh(&total)?, [expected]);
    println!("sum of {} values: grid {}, {expected} equals the CPU's", host.len(), launched.grid());
    Ok(())
}
