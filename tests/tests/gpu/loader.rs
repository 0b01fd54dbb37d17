//! `Loader`, with what only a real driver and NVRTC can give it.

use launch_runtime::cudarc::nvrtc::{CompileOptions, Ptx, compile_ptx_with_opts};
use launch_runtime::{Checks, Loader, Rule, launch};
use launch_tests::refused;

use crate::gpu;

/// The source of `sm_90.cubin`.
const SOURCE: &str = include_str!("../../kernels/images/resources.cu");

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_is_checked_whenever_the_loader_has_its_ptx() {
    let (gpu, path) = (gpu(), format!("{}/images/sm_90.cubin", env!("FIXTURES")));
    let options = CompileOptions { arch: Some("compute_90"), ..CompileOptions::default() };
    let (ptx, both) = (compile_ptx_with_opts(SOURCE, options).unwrap(), Checks::DRY_RUN | Checks::STRICT);
    let (stream, cubin) = (gpu.context.default_stream(), std::fs::read(&path).unwrap());
    for (loader, expected) in [
        (Loader::from(ptx.clone()), both),
        (Loader::new(&cubin).source(&ptx), both),
        (Loader::from(Ptx::from_file(&path)).source(&ptx), both),
        (Loader::new(&cubin), Checks::NONE),
        (Loader::from(Ptx::from_binary(cubin.clone())).source(&ptx), Checks::NONE),
    ] {
        let axpy = loader.checks(both).load(&gpu.context).unwrap().load_function("axpy").unwrap();
        let (x, mut y) = (stream.clone_htod(&[1f32, 2.0, 3.0]).unwrap(), stream.alloc_zeros::<f32>(3).unwrap());
        let launched = unsafe { launch!(axpy, grid = 1, block = 32, args = (&mut y, &x, 2f32, 3)) }.unwrap();
        assert_eq!((launched.checks(), stream.clone_dtoh(&y).unwrap()), (expected, vec![2.0, 4.0, 6.0]));
        if expected == both {
            let outcome = unsafe { launch!(axpy, grid = 1, block = 32, args = (&mut y, &x, 2f32, 4)) };
            refused(outcome, Rule::BufferOverrun, 16, 12);
        }
    }
}
