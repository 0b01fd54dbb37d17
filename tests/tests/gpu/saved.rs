//! The images that `kernels!` makes of a `.cu` file. The fatbin is joined from one for each target.

use launch_runtime::{Checks, Rule, kernels, launch};

use crate::gpu;

include!("../../kernels/saved/modules.rs");

#[test]
#[ignore = "needs a GPU"]
fn saved_ptx_and_a_joined_fatbin_run_and_know_their_lines() {
    let gpu = gpu();
    let (ptx, fatbin) = (ptx::load(&gpu.context).unwrap(), fatbin::load(&gpu.context).unwrap());
    let stream = gpu.context.default_stream();
    for (scale, block) in [(ptx.scale.function(), ptx::THREADS), (fatbin.scale.function(), fatbin::THREADS)] {
        let mut y = stream.clone_htod(&[2f32; 1000]).unwrap();
        let mut run =
            |n: usize| unsafe { launch!(scale, elements = n, block = block, dry_run = true, args = (&mut y, n)) };
        assert!(run(1000).unwrap().checks().contains(Checks::DRY_RUN));
        let error = run(1001).unwrap_err();
        assert_eq!(error.violations()[0].rule(), Rule::BufferOverrun);
        assert!(error.to_string().contains("scale.cu:6"), "{error}");
        assert_eq!(stream.clone_dtoh(&y).unwrap(), [6f32; 1000]);
    }
}
