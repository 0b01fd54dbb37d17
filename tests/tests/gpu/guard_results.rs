//! A right kernel gives the same bits with no guard, with one, and in a safe launch.

use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{Checks, LaunchError, Launched, Loader, launch};

use crate::gpu;

const SOURCE: &str = include_str!("../../kernels/guard/right.cu");

#[test]
#[ignore = "needs a GPU"]
fn a_guard_neither_stops_a_right_kernel_nor_changes_its_results() {
    let (gpu, mut rng, mut wrong) = (gpu(), fastrand::Rng::with_seed(1), Vec::new());
    let stream = gpu.context.default_stream();
    let input = stream.clone_htod(&Vec::from_iter((0..1024).map(|_| rng.u32(..)))).unwrap();
    let names =
        Vec::from_iter(SOURCE.lines().filter_map(|line| Some(line.strip_prefix("KERNEL(")?.split_once(')')?.0)));
    assert!(names.len() > 25);
    let results = |run: &dyn Fn(&mut CudaSlice<u32>) -> Result<Launched, LaunchError>| {
        let mut out = stream.alloc_zeros::<u32>(1024).unwrap();
        let is_guarded = run(&mut out).map_err(|error| error.to_string())?.checks().contains(Checks::GUARD);
        Ok::<_, String>((is_guarded, stream.clone_dtoh(&out).unwrap()))
    };
    for (build, ptx) in [
        ("plain", include_str!("../../kernels/guard/right.ptx")),
        ("-G", include_str!("../../kernels/guard/right-debug.ptx")),
    ] {
        let module = Loader::new(ptx).allow(Checks::DRY_RUN | Checks::STRICT).load_safe(&gpu.context).unwrap();
        for name in &names {
            let f = module.module().load_function(name).unwrap();
            let plain = results(&|out| unsafe { launch!(f, grid = 2, block = 64, args = (out, &input, 64)) });
            let guarded = results(&|out| unsafe {
                launch!(f, grid = 2, block = 64, checks = [guard], sync = true, args = (out, &input, 64))
            });
            let safe = results(&|out| {
                launch!(module.load_function(name)?, grid = 2, block = 64, sync = true, args = (out, &input, 64))
            });
            let expected = plain.unwrap().1;
            assert_ne!(expected, [0; 1024], "{name}");
            for (way, outcome) in [("guarded", guarded), ("safe", safe)] {
                let fault = match outcome {
                    Ok((true, words)) if words == expected => continue,
                    Ok((true, words)) => {
                        format!("{} words differ", (0..1024).filter(|&at| words[at] != expected[at]).count())
                    }
                    Ok((false, _)) => "no guard ran".to_owned(),
                    Err(message) => message,
                };
                wrong.push(format!("{name}, {build}, {way}: {fault}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
