//! A driver from before CUDA 11.8, which lacks the symbols for clusters, names and parameters.
#![cfg(target_os = "linux")]

use launch_runtime::{Rule, kernels, launch};
use launch_tests::stand_in::{Device, calls_to, context, use_old_driver};
use launch_tests::{kernel, refused};

kernels!(mod zoo = "kernels/zoo.ptx");

#[test]
fn only_the_check_of_arguments_is_skipped() {
    use_old_driver();
    let context = context(Device::Sm90);
    let (f, stream) = (kernel(&context, "f32", ".maxntid 256", ""), context.default_stream());
    let launches = calls_to("launch", || unsafe {
        launch!(f, stream = stream, grid = 1, block = 256, shared = 65536, args = (1f64,)).unwrap();
        launch!(f, stream = stream, grid = auto, block = auto, cooperative = true, args = (1f64,)).unwrap();
    });
    assert_eq!(launches.len(), 2);

    let error = unsafe { launch!(f, stream = stream, grid = 1, block = 512, args = (1f32,)) }.unwrap_err();
    assert_eq!((error.kernel(), error.violations()[0].rule()), (None, Rule::LaunchBounds));
    let clustered = unsafe {
        launch!(f, stream = stream, grid = 2, block = 1, cluster = 2, non_portable_cluster = true, args = (1f32,))
    };
    refused(clustered, Rule::ClusterUnsupported, 2, 0);

    // The PTX tells what the driver cannot.
    let (zoo, mut list) = (zoo::load(&context).unwrap(), launch_runtime::Args::new());
    list.push(1f64);
    refused(
        unsafe { launch!(zoo.prints, stream = stream, grid = 1, block = 1, args = list) },
        Rule::ArgumentSize,
        8,
        4,
    );
    let known = launch_tests::known_kernel(&context, "", ".reqntid 128", "");
    let error = unsafe { launch!(known, grid = 1, block = 64) }.unwrap_err();
    assert_eq!((error.kernel(), error.violations()[0].rule()), (Some("k"), Rule::RequiredBlock));
}
