//! Launches a kernel that `build.rs` compiled. The launch is checked against the code for each target.

use std::error::Error;

use launch_runtime::cudarc::driver::CudaContext;
use launch_runtime::{gpu, kernels, launch};

kernels!(#[strict] mod image = concat!(env!("OUT_DIR"), "/image.fatbin"));

fn main() -> Result<(), Box<dyn Error>> {
    if let Err(error) = gpu(0) {
        println!("The launch compiled, and was not run: {error}");
        return Ok(());
    }
    let context = CudaContext::new(0)?;
    let (stream, image) = (context.default_stream(), image::load(&context)?);
    let (width, height) = (1920u32, 1080u32);
    let host: Vec<u8> = (0..=u8::MAX).cycle().take((width * height).try_into()?).collect();
    let mut pixels = stream.clone_htod(&host)?;

    // SAFETY: the buffer has `width * height` bytes.
    unsafe {
        launch!(
            image.image_invert,
            elements = (width, height),
            block = auto,
            target = sm_75..,
            args = (&mut pixels, width, height)
        )
    }?;

    assert!(stream.clone_dtoh(&pixels)?.into_iter().eq(host.iter().map(|pixel| !pixel)));
    println!("invert: all {} pixels equal the CPU's", host.len());
    Ok(())
}
