//! Tests on a real GPU of sm_90: `cargo test -p launch-tests --test gpu -- --ignored`.

mod capture;
mod contexts;
mod differential;
mod dry_run;
mod guard;
mod guard_host;
mod guard_replay;
mod guard_results;
mod images;
mod instructions;
mod loader;
mod rare_keys;
mod results;
mod safe;
mod saved;
mod scanner;
mod tuning;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use launch_runtime::cudarc::driver::CudaContext;
use launch_runtime::kernels;

kernels!(mod work = "kernels/work.ptx");
kernels!(mod cubin = "kernels/images/sm_90.cubin");
kernels!(mod lz4 = "kernels/images/lz4.fatbin");
kernels!(mod zstd = "kernels/images/zstd.fatbin");
kernels!(#[strict] mod shapes = "kernels/shapes.ptx");
kernels!(#[strict] mod chain = "../examples/kernels/chain.ptx");
kernels!(mod directives = "kernels/directives.ptx");

/// The GPU, for one test at a time: loading a module would end another test's capture.
struct Turn {
    context: Arc<CudaContext>,
    _alone: MutexGuard<'static, ()>,
}

fn gpu() -> Turn {
    static TURN: Mutex<()> = Mutex::new(());
    let _alone = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    launch_runtime::gpu(0).unwrap();
    Turn { context: CudaContext::new(0).unwrap(), _alone }
}
