//! What is refused at run time, and what the error tells.

use std::error::Error;

use launch_runtime::cudarc::driver::DriverError;
use launch_runtime::cudarc::driver::sys::CUresult;
use launch_runtime::{ErrorKind, Owner, Rule, launch};
use launch_tests::stand_in::{Device, calls, calls_to, context, set_attribute};
use launch_tests::{kernel, refused, violation};

#[test]
fn an_error_names_the_kernel_the_site_and_the_violation() {
    let (f, side) = (kernel(&context(Device::Sm90), "", "", ""), 1024);
    let (error, line) = (unsafe { launch!(f, grid = 1, block = (side, side), target = sm_35) }.unwrap_err(), line!());
    assert_eq!((error.kind(), error.kernel()), (ErrorKind::Illegal, Some("k")));
    assert_eq!((error.location().file(), error.location().line()), (file!(), line));
    assert_eq!(error.to_string(), format!("cannot launch `k` at {}: {}", error.location(), error.violations()[0]));
    assert_eq!(error.violations()[0].owner(), Owner::Target("sm_35".parse().unwrap()));
    assert!(error.source().is_none());
    assert_eq!(error.into_driver_error(), DriverError(CUresult::CUDA_ERROR_INVALID_VALUE));
}

#[test]
fn both_the_targets_and_the_device_are_judged() {
    let (f, shared) = (kernel(&context(Device::Sm86), "", "", ""), 135_168);
    unsafe { launch!(f, grid = 1, block = 32, shared = 100_000) }.unwrap();
    let by_device = refused(
        unsafe { launch!(f, grid = 1, block = 32, shared = shared, target = sm_90) },
        Rule::SharedMemory,
        135_168,
        101_376,
    );
    assert!(by_device.contains("but GPU 1 (sm_86) allows"), "{by_device}");
    refused(
        unsafe { launch!(f, grid = 1, block = 32, shared = shared / 2, target = sm_75) },
        Rule::SharedMemory,
        67584,
        65536,
    );
    refused(unsafe { launch!(f, grid = shared, block = 32, target = [sm_20, sm_86]) }, Rule::GridAxis, 135_168, 65535);
    refused(unsafe { launch!(f, grid = 2, block = 32, cluster = 2) }, Rule::ClusterUnsupported, 2, 0);
}

#[test]
fn the_kernels_own_limits_are_judged() {
    let context = context(Device::Sm89);
    let (heavy, bounded) = (kernel(&context, "", ".maxnreg 162", ""), kernel(&context, "", ".maxntid 768", ""));
    let tiled = kernel(&context, "", "", ".shared .align 4 .b8 tile[40000];");
    for f in [&heavy, &bounded, &tiled] {
        unsafe { launch!(f, grid = 1, block = 384) }.unwrap();
    }
    refused(unsafe { launch!(heavy, grid = 1, block = 512) }, Rule::Registers, 512, 384);
    refused(unsafe { launch!(bounded, grid = 1, block = 896) }, Rule::LaunchBounds, 896, 768);
    refused(unsafe { launch!(tiled, grid = 1, block = 32, shared = 61377) }, Rule::SharedMemory, 101_377, 101_376);
}

#[test]
fn a_cooperative_grid_must_be_resident() {
    let f = kernel(&context(Device::Sm86), "", "", "");
    let outcome = unsafe { launch!(f, grid = (8, 3, 8), block = 256, shared = 40960, cooperative = true) };
    assert!(refused(outcome, Rule::CooperativeGrid, 192, 164).contains("grid = 164 fits"));
    unsafe { launch!(f, grid = 164, block = 256, shared = 40960, cooperative = true) }.unwrap();
}

#[test]
fn clusters_are_judged() {
    let context = context(Device::Sm90);
    let with = |directives| kernel(&context, "", directives, "");
    let (plain, pairs, explicit, ranked) =
        (with(""), with(".reqnctapercluster 2"), with(".explicitcluster"), with(".maxclusterrank 4"));
    let (rows, many) = (33, 16);
    let refusals = calls_to("refused", || {
        refused(
            unsafe { launch!(plain, grid = (4, rows), block = 32, cluster = (4, 2)) },
            Rule::ClusterDividesGrid,
            33,
            2,
        );
        refused(unsafe { launch!(plain, grid = 16, block = 32, cluster = many) }, Rule::ClusterSize, 16, 8);
        refused(
            unsafe { launch!(plain, grid = 17, block = 32, cluster = many + 1, non_portable_cluster = true) },
            Rule::ClusterSize,
            17,
            16,
        );
        refused(
            unsafe { launch!(plain, grid = 1058, block = 32, cluster = 2, cooperative = true) },
            Rule::CooperativeGrid,
            1058,
            1056,
        );
        unsafe { launch!(pairs, grid = 2, block = 32) }.unwrap();
        refused(unsafe { launch!(pairs, grid = 3, block = 32) }, Rule::ClusterDividesGrid, 3, 2);
        refused(unsafe { launch!(pairs, grid = 4, block = 32, cluster = 4) }, Rule::RequiredCluster, 4, 2);
        refused(unsafe { launch!(explicit, grid = 4, block = 32) }, Rule::MissingCluster, 0, 1);
        refused(unsafe { launch!(ranked, grid = 8, block = 32, cluster = 8) }, Rule::ClusterSize, 8, 4);
    });
    assert_eq!(refusals, [""; 0]);
}

#[test]
fn independent_mistakes_come_together() {
    let (f, n) = (kernel(&context(Device::Sm90), "f32", "", ""), 70_000);
    let error = unsafe { launch!(f, grid = (1, n), block = (1, 1, n), shared = -n, args = (1.0f64,)) }.unwrap_err();
    let rules: Vec<_> = error.violations().iter().map(|violation| violation.rule()).collect();
    assert_eq!(rules, [Rule::BlockAxis, Rule::GridAxis, Rule::NegativeSize, Rule::ArgumentSize]);
}

#[test]
fn a_refused_launch_touches_no_stream_and_no_buffer() {
    let context = context(Device::Sm90);
    let (f, stream) = (kernel(&context, "u64", "", ""), context.new_stream().unwrap());
    let (mut y, block) = (stream.alloc_zeros::<f32>(4).unwrap(), 2048);
    unsafe { launch!(f, grid = 1, block = 32, args = (&mut y,)) }.unwrap();
    let made = calls(|| {
        assert_eq!(
            violation(unsafe { launch!(f, grid = 1, block = block, shared = 65536, args = (&mut y,)) }).rule(),
            Rule::BlockAxis
        );
    });
    assert_eq!(made, [""; 0]);
}

#[test]
fn a_refused_launch_raises_no_attribute() {
    let (context, other) = (context(Device::Sm90), context(Device::Sm75).default_stream());
    let (f, [block, grid, cluster]) = (kernel(&context, "", "", ""), [2048, 397, 17]);
    let raised = calls_to("set", || unsafe {
        launch!(f, grid = 16, block = block, cluster = 16, non_portable_cluster = true).unwrap_err();
        launch!(f, grid = 17, block = 32, cluster = cluster, non_portable_cluster = true).unwrap_err();
        refused(
            launch!(f, grid = grid, block = 256, shared = 65536, cooperative = true),
            Rule::CooperativeGrid,
            397,
            396,
        );
        launch!(f, stream = other, grid = 1, block = 32, shared = 65536).unwrap_err();
        launch!(f, elements = 0, block = 32, shared = 65536).unwrap();
    });
    assert_eq!(raised, [""; 0]);
}

#[test]
fn the_shared_memory_mode_of_a_kernel_sets_its_limit() {
    const MODE: i32 = 17;
    let (f, [large, oversized]) = (kernel(&context(Device::Future), "", "", ""), [65536, 450_000]);
    refused(unsafe { launch!(f, grid = 1, block = 32, shared = oversized) }, Rule::SharedMemory, 450_000, 399_360);
    set_attribute(&f, MODE, 3);
    assert_eq!(
        calls_to("set", || _ = unsafe { launch!(f, grid = 1, block = auto, shared = oversized) }.unwrap()),
        [""; 0]
    );

    let portable = kernel(&context(Device::Sm90), "", "", "");
    set_attribute(&portable, MODE, 1);
    refused(unsafe { launch!(portable, grid = 1, block = 32, shared = large) }, Rule::SharedMemory, 65536, 49152);
}

#[test]
fn the_drivers_own_refusal_keeps_its_code_and_records_nothing() {
    let context = context(Device::Sm90);
    let (f, stream) = (kernel(&context, "u64", ".reqntid 128", ""), context.new_stream().unwrap());
    let mut y = stream.alloc_zeros::<f32>(4).unwrap();
    let records = calls_to("record", || {
        let error = unsafe { launch!(f, grid = 2, block = 64, args = (&mut y,)) }.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Driver);
        assert_eq!(error.source().unwrap().downcast_ref(), Some(&DriverError(CUresult::CUDA_ERROR_INVALID_VALUE)));
        let message = error.to_string();
        for part in ["`k`", file!(), "grid (2, 1, 1), block (64, 1, 1)", "CUDA_ERROR_INVALID_VALUE", "`.reqntid`"] {
            assert!(message.contains(part), "{message}");
        }
    });
    assert_eq!(records, [""; 0]);
}
