//! A kernel that NVRTC compiles at run time. `Loader` keeps its PTX, so that launches are checked against that.
//!
//! This one needs the toolkit's NVRTC library as well as a GPU.

use std::error::Error;

use launch_runtime::cudarc::driver::CudaContext;
use launch_runtime::cudarc::nvrtc::compile_ptx;
use launch_runtime::{Checks, Loader, gpu, launch};

const SOURCE: &str = r#"
extern "C" __global__ void scale(float *values, float factor, size_t n) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < n) values[i] *= factor;
}
"#;

fn main() -> Result<(), Box<dyn Error>> {
    gpu(0)?;
    let context = CudaContext::new(0)?;
    let module = Loader::from(compile_ptx(SOURCE)?).checks(Checks::DRY_RUN).load_safe(&context)?;
    let (stream, scale) = (context.default_stream(), module.load_function("scale")?);
    let host: Vec<f32> = (0..100_003).map(|i| i as f32).collect();
    let (mut values, n) = (stream.clone_htod(&host)?, host.len());

    let launched = launch!(scale, elements = n, block = auto, args = (&mut values, 0.5f32, n))?;
    assert!(stream.clone_dtoh(&values)?.into_iter().eq(host.iter().map(|value| value * 0.5)));
    println!("scale: all {n} results equal the CPU's (checks that ran: {})", launched.checks());

    let outcome = launch!(scale, elements = n, block = auto, args = (&mut values, 2i32, n));
    println!("with an integer: {}", outcome.err().ok_or("an integer passed for a float")?);

    let outcome = launch!(scale, elements = n + 1, block = auto, args = (&mut values, 0.5f32, n + 1));
    println!("with one element too many: {}", outcome.err().ok_or("an overrun was accepted")?);
    Ok(())
}
