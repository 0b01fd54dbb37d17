//! Another project's use of the macros, through a crate that re-exports them. `scripts/check-install`
//! builds it outside the checkout, in each edition and with each CUDA version.

#![deny(warnings, clippy::pedantic)]

use std::error::Error;

use facade::cudarc::driver::{CudaContext, CudaFunction, CudaSlice, DeviceRepr};
use facade::{LaunchError, Launched, for_each, kernels, launch};

kernels!(#[strict] mod tour = "tour.ptx");

fn generic<T: DeviceRepr, const BLOCK: usize>(
    axpy: &CudaFunction,
    y: &mut CudaSlice<T>,
    x: &CudaSlice<T>,
    factor: T,
) -> Result<Launched, LaunchError> {
    unsafe { for_each!(axpy, y.len(), BLOCK; y, x, factor, y.len()) }
}

async fn later(tour: &tour::Kernels, y: &mut CudaSlice<f32>, x: &CudaSlice<f32>) -> Result<Launched, LaunchError> {
    let n = std::future::ready(y.len()).await;
    unsafe { launch!(tour.axpy, stream = y.stream(), elements = n, block = auto, tune = true, args = (y, x, 1f32, n)) }
}

/// The main job: with this `cfg`, the crate must not compile.
#[cfg(feature = "illegal")]
pub fn illegal_literal(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = (300, 300), block = (1024, 1024), target = sm_35) };
}

/// A function of its own, since rustc evaluates no constant in one that has a type error, as a literal's is.
#[cfg(feature = "illegal")]
pub fn illegal_constant(f: &CudaFunction) {
    const TILE: usize = 64;
    _ = unsafe { launch!(f, grid = (300, 300), block = (TILE, TILE), target = sm_35) };
}

/// Nor with this one.
#[cfg(feature = "fatbin")]
pub mod heavy {
    facade::kernels!(pub mod image = "lz4.fatbin");

    pub fn illegal(image: &image::Kernels) {
        _ = unsafe { facade::launch!(image.heavy, grid = 1, block = 512, target = sm_90) };
    }
}

#[cfg(feature = "cuda-source")]
kernels!(mod source = "kernels.cu");

#[cfg(feature = "halves")]
pub fn halves(f: &CudaFunction, y: &mut CudaSlice<half::bf16>) {
    _ = unsafe { launch!(f, grid = 1, block = 32, args = (y, half::f16::ONE)) };
}

fn main() -> Result<(), Box<dyn Error>> {
    assert_eq!(facade::tiles(1920, 1080)?.grid_dim, (120, 68, 1));
    assert!(facade::tiles(1920, -1).is_err());
    if let Err(error) = facade::gpu(0) {
        println!("checked the shapes, and launched nothing: {error}");
        return Ok(());
    }

    let context = CudaContext::new(0)?;
    let (stream, tour) = (context.default_stream(), tour::load(&context)?);
    let (mut y, x) = (stream.alloc_zeros::<f32>(1000)?, stream.alloc_zeros::<f32>(1000)?);
    assert_eq!(generic::<f32, 128>(tour.axpy.function(), &mut y, &x, 2.0)?.grid().x, 8);
    let mut closure =
        |n: usize| unsafe { launch!(tour.axpy, elements = n, block = 256, args = (&mut y, None, 0f32, n)) };
    assert!(closure(0)?.is_skipped());
    let mut waiting = std::task::Context::from_waker(std::task::Waker::noop());
    let polled = std::future::Future::poll(std::pin::pin!(later(&tour, &mut y, &x)), &mut waiting);
    assert!(matches!(polled, std::task::Poll::Ready(Ok(_))));
    println!("checked the shapes, and made its launches");
    Ok(())
}
