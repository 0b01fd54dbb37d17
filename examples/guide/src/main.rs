use launch_runtime::cudarc::driver::CudaContext;
use launch_runtime::{kernels, launch};

kernels!(#[safe] #[checks(threads)] mod kernels = "src/gather.cu");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = CudaContext::new(0)?;
    let (stream, kernels) = (context.default_stream(), kernels::load(&context)?);

    let n: usize = 1000;
    let table = stream.clone_htod(&[0.5f32; 100])?;
    let ids = stream.clone_htod(&Vec::from_iter((0..1000u32).map(|i| i / 10)))?;
    let mut out = stream.alloc_zeros::<f32>(n)?;
    launch!(kernels.gather, elements = n, block = 256, args = (&mut out, &table, &ids, 2.0f32, n))?;

    println!("{:?}", stream.clone_dtoh(&out)?);
    Ok(())
}
