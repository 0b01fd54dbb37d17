//! The rules of `launch-core` against recorded answers, known cases and seeded properties.

mod accesses;
mod cases;
mod fixes;
mod recorded;
mod sizes;
mod table;

use launch_core::__private::{Bounds, Case, Choice, Extent, KernelFacts, Request};
use launch_runtime::{Gpu, Target};

fn target(name: &str) -> Target {
    name.parse().unwrap()
}

fn gpu(name: &str, sms: u32) -> Gpu {
    let mut gpu = Gpu::of_target(target(name));
    gpu.sms = Some(sms);
    gpu
}

fn sized(grid: [u64; 3], block: [u64; 3]) -> Request {
    Request { grid: Choice::Sized(Extent::new(grid)), block: Choice::Sized(Extent::new(block)), ..Request::NONE }
}

/// The launch as `launch!` judges it on `gpu`.
fn judge(request: Request, gpu: Gpu, kernel: KernelFacts) -> Case {
    Case::new(request, Bounds::of_gpu(&gpu, &kernel), kernel).with_auto_block(&[gpu], None).with_resident_on(&[gpu])
}
