#![forbid(unsafe_code)]

use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{LaunchError, Launched, SafeFunction, kernels, launch};

kernels!(#[strict] pub mod ptx = concat!(env!("FIXTURES"), "/slips.ptx"));
kernels!(#[safe] pub mod safe = concat!(env!("FIXTURES"), "/slips.ptx"));

pub fn typed(k: &safe::Kernels, y: &mut CudaSlice<f32>) -> Result<Launched, LaunchError> {
    launch!(k.scale, elements = y.len(), block = auto, tune = true, args = (y, None, 2f32, 0))
}

pub fn by_name(f: &SafeFunction, y: &mut CudaSlice<[f32; 3]>) -> Result<Launched, LaunchError> {
    launch!(f, elements = y.len(), block = 256, args = (y, y.len()))
}

fn main() {}
