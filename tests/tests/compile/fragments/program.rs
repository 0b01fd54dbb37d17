//! The program around the generated cases. It prints what the driver sees of each pair of launches.

#![allow(unused)]

use launch_runtime::cudarc::driver::{CudaFunction, CudaStream};
use launch_runtime::{LaunchError, Launched, launch};
use launch_tests::stand_in::{Device, calls_to, context};

const TWO: i64 = 2;
const FIVE: i64 = 5;

macro_rules! as_expr {
    ($value:expr) => {
        $value
    };
}

macro_rules! tripled {
    ($($token:tt)*) => { 3 * $($token)* };
}

fn same(value: i64) -> i64 {
    value
}

fn with_variables(
    f: &CudaFunction,
    stream: &&std::sync::Arc<CudaStream>,
    grid: &(i64, i64),
    block: &i64,
    shared: &i64,
    &cooperative: &bool,
    &(first, second): &(i64, i64),
) -> Result<Launched, LaunchError> {
    unsafe {
        launch!(
            f,
            stream = stream,
            grid = grid,
            block = block,
            shared = shared,
            cooperative = cooperative,
            args = (first, second)
        )
    }
}

fn seen(work: impl FnOnce() -> Result<Launched, LaunchError>) -> String {
    calls_to("launch", || _ = work().unwrap()).remove(0)
}

fn main() {
    let context = context(Device::Sm90);
    let ptx = ".version 8.0\n.target sm_90\n.address_size 64\n\
               .visible .entry even(.param .u64 a, .param .u64 b) { ret; }\n\
               .visible .entry odd(.param .u64 a, .param .u64 b) { ret; }\n";
    let module = context.load_module(launch_runtime::cudarc::nvrtc::Ptx::from_src(ptx)).unwrap();
    let kernels = ["even", "odd"].map(|name| module.load_function(name).unwrap());
    let streams = [(); 2].map(|()| context.new_stream().unwrap());
    let (four, seven) = (4i64, 7i64);
    for [inside, outside] in [/* cases */] {
        println!("{inside}\t{outside}");
    }
}
