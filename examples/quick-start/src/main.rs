use launch_runtime::cudarc::driver::CudaContext;
use launch_runtime::{kernels, launch};

kernels!(#[safe] mod kernels = "src/kernels.cu");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    launch_runtime::gpu(0)?; // With no driver, this returns an error where cudarc would panic.
    let context = CudaContext::new(0)?;
    let (stream, kernels) = (context.default_stream(), kernels::load(&context)?);

    let x = stream.clone_htod(&[1.0f32, 2.0, 3.0])?;
    let mut y = stream.alloc_zeros::<f32>(x.len())?;
    launch!(kernels.apply, elements = x.len(), block = 256, args = (&mut y, &x, x.len()))?;

    println!("{:?}", stream.clone_dtoh(&y)?); // [3.0, 5.0, 7.0]
    Ok(())
}
