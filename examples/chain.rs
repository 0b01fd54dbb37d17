//! A chain of dependent launches, captured in a graph. It needs sm_90 or later.
//!
//! A safe launch can be neither dependent nor captured, so these need `unsafe`.

use std::error::Error;

use launch_runtime::cudarc::driver::CudaContext;
use launch_runtime::cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use launch_runtime::{gpu, kernels, launch};

kernels!(#[strict] mod chain = "kernels/chain.ptx");

const LINKS: usize = 20;
const REPLAYS: usize = 3;
const ROUNDS: u32 = 100;

fn main() -> Result<(), Box<dyn Error>> {
    gpu(0)?;
    let context = CudaContext::new(0)?;
    // SAFETY: the program has one stream. A capture cannot wait for the events that cudarc records before it.
    unsafe { context.disable_event_tracking() };
    let (stream, chain, n) = (context.new_stream()?, chain::load(&context)?, 10_000);
    let mut values = stream.alloc_zeros::<u32>(n)?;

    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
    for _ in 0..LINKS {
        // SAFETY: the buffer has `n` elements, and the kernel waits for the link before it touches them.
        unsafe {
            launch!(
                chain.advance,
                stream = stream,
                elements = n,
                block = 256,
                dependent = true,
                args = (&mut values, ROUNDS, n)
            )
        }?;
    }
    let graph = stream.end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)?;
    let graph = graph.ok_or("the capture is empty")?;
    (0..REPLAYS).try_for_each(|_| graph.launch())?;

    let stir = |start: u32| (0..ROUNDS).fold(start, |value, _| value.wrapping_mul(1_664_525).wrapping_add(value >> 7));
    let expected = |salt: u32| (0..LINKS * REPLAYS).fold(0u32, |value, _| stir(value.wrapping_add(salt)));
    assert!(stream.clone_dtoh(&values)?.into_iter().eq((0..).map(stir).map(expected).take(n)));
    println!("{REPLAYS} replays of {LINKS} dependent launches: all {n} results equal the CPU's");
    Ok(())
}
