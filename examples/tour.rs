//! What is refused and why, what fits, and two real launches if there is a GPU.

use std::error::Error;

use launch_runtime::cudarc::driver::CudaContext;
use launch_runtime::{Dim3, ErrorKind, Target, Usage, gpu, kernels, launch, launch_config, occupancy};

kernels!(#[safe] mod tour = "kernels/tour.ptx");

fn main() -> Result<(), Box<dyn Error>> {
    shapes()?;
    short_buffer()?;
    match gpu(0) {
        Ok(gpu) => println!(
            "\nGPU 0 is {}, and holds {} threads at once.",
            gpu.capability,
            gpu.max_resident_threads().unwrap_or(0)
        ),
        Err(error) if error.kind() == ErrorKind::NoGpu => {
            println!("\nFound no GPU, so no kernel was launched ({error}).");
            return Ok(());
        }
        Err(error) => return Err(error.into()),
    }
    launches()
}

fn shapes() -> Result<(), Box<dyn Error>> {
    println!("A GT 730 (sm_35) reports a block of up to (1024, 1024, 64). Why does 1024 x 1024 fail?\n");
    // Written in the macro, these numbers would not compile. A variable is checked at run time.
    let side = 1024;
    let refusal = launch_config!(grid = (300, 300), block = (side, side), target = sm_35).err();
    println!("refused: {}\n", refusal.ok_or("a block of 1048576 threads was accepted")?);

    for config in [
        launch_config!(grid = (9600, 9600), block = (32, 32), target = sm_35)?,
        launch_config!(grid = (300, 300), block = (1024, 1), target = sm_35)?,
        launch_config!(elements = 1 << 32, block = 1024, target = sm_35..)?,
    ] {
        println!("accepted: grid {:?}, block {:?}", config.grid_dim, config.block_dim);
    }

    let fit = occupancy("sm_35".parse::<Target>()?.limits(), Usage::threads(1024));
    println!("\nEach of its SMs holds {} blocks of 1024, bound by {}.", fit.blocks_per_sm, fit.bound_by.name());
    Ok(())
}

/// `launch!` does this by itself, but its buffers need a GPU. So this asks the crates behind it, which
/// programs do not depend on.
fn short_buffer() -> Result<(), Box<dyn Error>> {
    use launch_dry_run::{Launch, Passed, Program};

    println!("\nThe driver accepts an axpy of 1000 elements where x has 999. The dry run follows its threads first.\n");
    let ptx = include_bytes!("kernels/tour.ptx");
    let axpy = Program::new(launch_ptx::Outline::read(ptx)?.decode(ptx, "axpy")?);
    let floats = |len: u64| Passed::Buffer { bytes: 4 * len, element_size: 4, phase: 0 };
    let (a, n) = (2f32.to_le_bytes(), 1000u64.to_le_bytes());
    let report = axpy.run(&Launch {
        grid: Dim3::new(4, 1, 1),
        block: Dim3::new(256, 1, 1),
        cluster: None,
        cooperative: false,
        shared: 0,
        arguments: &[floats(1000), floats(999), Passed::Bytes(&a), Passed::Bytes(&n)],
        items: &[],
    });
    let fault = report.fault.ok_or("a short buffer was accepted")?;
    println!("refused: {}", fault.violation());
    Ok(())
}

fn launches() -> Result<(), Box<dyn Error>> {
    let context = CudaContext::new(0)?;
    let (stream, tour) = (context.default_stream(), tour::load(&context)?);
    let (width, height) = (1000u32, 700u32);
    let host: Vec<f32> = (0..width * height).map(|i| i as f32).collect();
    let (x, n) = (stream.clone_htod(&host)?, host.len());

    let mut y = stream.clone_htod(&vec![1.0f32; n])?;
    let launched = launch!(tour.axpy, elements = n, block = 256, args = (&mut y, &x, 2.0f32, n))?;
    assert!(stream.clone_dtoh(&y)?.into_iter().eq(host.iter().map(|x| 2.0 * x + 1.0)));
    println!("1-D axpy: grid {}, block {}: all {n} results equal the CPU's", launched.grid(), launched.block());

    let short = x.slice(..n - 1);
    let outcome = launch!(tour.axpy, elements = n, block = 256, dry_run = true, args = (&mut y, &short, 2.0f32, n));
    println!("refused: {}", outcome.err().ok_or("a short view was accepted")?);

    // With the dry run off, the guard stops the same access on the GPU.
    let outcome =
        launch!(tour.axpy, elements = n, block = 256, dry_run = false, sync = true, args = (&mut y, &short, 2.0f32, n));
    println!("{}", outcome.err().ok_or("the guard let an overrun through")?);

    let launched =
        launch!(tour.transpose, elements = (width, height), block = auto, args = (&mut y, &x, width, height))?;
    let columns = (0..width as usize).flat_map(|column| host[column..].iter().step_by(width as usize).copied());
    assert!(stream.clone_dtoh(&y)?.into_iter().eq(columns));
    println!("2-D transpose: grid {}, block {}: all {n} results equal the CPU's", launched.grid(), launched.block());
    Ok(())
}
