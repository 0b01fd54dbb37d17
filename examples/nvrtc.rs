//! A kernel that NVRTC compiles at run time. Its launch is checked against what the driver knows of it.
//!
//! This one needs the toolkit's NVRTC library as well as a GPU.

use std::error::Error;

use launch_runtime::cudarc::driver::CudaContext;
use launch_runtime::cudarc::nvrtc::compile_ptx;
use launch_runtime::{gpu, launch};

const SOURCE: &str = r#"
extern "C" __global__ void scale(float *values, float factor, size_t n) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < n) values[i] *= factor;
}
"#;

fn main() -> Result<(), Box<dyn Error>> {
    gpu(0)?;
    let context = CudaContext::new(0)?;
    let (stream, scale) =
        (context.default_stream(), context.load_module(compile_ptx(SOURCE)?)?.load_function("scale")?);
    let host: Vec<f32> = (0..100_003).map(|i| i as f32).collect();
    let (mut values, n) = (stream.clone_htod(&host)?, host.len());

    // SAFETY: the buffer has `n` floats.
    unsafe { launch!(scale, elements = n, block = auto, args = (&mut values, 0.5f32, n)) }?;
    assert!(stream.clone_dtoh(&values)?.into_iter().eq(host.iter().map(|value| value * 0.5)));
    println!("scale: all {n} results equal the CPU's");

    // SAFETY: as above. The `f64` is the mistake on show: an older driver would compute garbage from it.
    match unsafe { launch!(scale, elements = n, block = auto, args = (&mut values, 0.5f64, n)) } {
        Err(error) => println!("with an f64: {error}"),
        Ok(_) => println!("with an f64: launched, since a driver before CUDA 12.4 cannot tell a parameter's size"),
    }
    Ok(())
}
