//! What the driver is given for a legal launch.

use launch_runtime::{Dim3, gpu, launch};
use launch_tests::stand_in::{Device, calls_to, context};
use launch_tests::{csv, kernel};

use crate::seen;

#[test]
fn the_driver_gets_the_shape_that_launched_tells() {
    let f = kernel(&context(Device::Sm90), "", "", "");
    // The first launch is checked, and the second remembered.
    for _ in 0..2 {
        let line = seen(|| {
            let launched = unsafe { launch!(f, elements = (1000, 9), block = (32, 4), shared = 16) }?;
            assert_eq!((launched.grid(), launched.block()), (Dim3::new(32, 3, 1), Dim3::new(32, 4, 1)));
            assert_eq!((launched.shared(), launched.cluster(), launched.is_skipped()), (16, None, false));
            Ok(launched)
        });
        assert_eq!(line, r#"launch "k" [32, 3, 1] [32, 4, 1] shared=16 stream=0 []"#);
    }
}

#[test]
fn no_elements_launch_nothing() {
    let f = kernel(&context(Device::Sm90), "", "", "");
    let launches = calls_to("launch", || {
        for elements in [(0u64, 1u64), (u64::MAX, 0)] {
            assert!(unsafe { launch!(f, elements = elements, block = 256) }.unwrap().is_skipped());
            assert!(
                unsafe { launch!(f, elements = elements, block = auto, grid = auto, cooperative = true) }
                    .unwrap()
                    .is_skipped()
            );
            assert!(unsafe { launch!(f, elements = elements, block = auto, cluster = 2) }.unwrap().is_skipped());
            assert!(unsafe { launch!(f, elements = elements, block = 1, grid = 1) }.unwrap().is_skipped());
        }
        let n = 0usize;
        assert!(unsafe { launch!(f, grid = n.div_ceil(256), elements = n, block = 256) }.unwrap().is_skipped());
        assert!(unsafe { launch!(f, elements = n, block = n.min(256)) }.unwrap().is_skipped());
    });
    assert_eq!(launches, [""; 0]);
}

#[test]
fn large_shared_memory_is_opted_in_once_to_the_maximum() {
    let f = kernel(&context(Device::Sm89), "", "", "");
    let with = |shared: u32| {
        calls_to("set", || _ = unsafe { launch!(f, grid = 1, block = 1024, shared = shared, target = sm_89) }.unwrap())
    };
    assert_eq!(with(49152), [""; 0]);
    assert_eq!(with(65536), ["set attribute 8 to 101376"]);
    assert_eq!(with(101_376), [""; 0]);
    launch_tests::stand_in::set_attribute(&f, 8, 50_000);
    assert_eq!(with(101_376), ["set attribute 8 to 101376"]);
}

#[test]
fn one_static_byte_needs_the_opt_in() {
    let f = kernel(&context(Device::Sm80), "", "", ".shared .align 1 .b8 flag[1];");
    let sets =
        calls_to("set", || _ = unsafe { launch!(f, grid = 1, block = 32, shared = 49152, target = sm_80) }.unwrap());
    assert_eq!(sets, ["set attribute 8 to 166911"]);
}

#[test]
fn racing_threads_opt_in_once() {
    let (f, start) = (kernel(&context(Device::Sm90), "", "", ""), std::sync::Barrier::new(8));
    let race = |shared: u32| {
        start.wait();
        calls_to("set", || _ = unsafe { launch!(f, grid = 1, block = 32, shared = shared) }.unwrap()).len()
    };
    let sets: usize = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..8).map(|at| scope.spawn(move || race(50_000 + 20_000 * at))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    assert_eq!(sets, 1);
}

#[test]
fn clusters_and_cooperative_launches_reach_the_driver() {
    let context = context(Device::Sm90);
    let f = kernel(&context, "", "", "");
    assert!(
        seen(|| unsafe { launch!(f, grid = (4, 4), block = 32, cluster = (4, 2)) })
            .ends_with("stream=0 cluster=[4, 2, 1] []")
    );
    assert!(
        seen(|| unsafe { launch!(f, grid = 4, block = 32, cooperative = true) }).ends_with("stream=0 cooperative []")
    );
    let both = seen(|| unsafe {
        launch!(f, grid = 16, block = 32, cooperative = true, cluster = 16, non_portable_cluster = true)
    });
    assert!(both.ends_with("cooperative cluster=[16, 1, 1] []"), "{both}");

    let pairs = kernel(&context, "", ".reqnctapercluster 2", "");
    assert_eq!(unsafe { launch!(pairs, grid = 4, block = 32) }.unwrap().cluster(), Some(Dim3::new(2, 1, 1)));
}

#[test]
fn a_cluster_of_one_block_runs_without_clusters() {
    let f = kernel(&context(Device::Sm75), "", "", "");
    assert!(seen(|| unsafe { launch!(f, grid = 3, block = 32, cluster = 1) }).ends_with("stream=0 []"));
}

#[test]
fn auto_suits_the_kernel_and_the_data() {
    let context = context(Device::Sm90);
    let light = kernel(&context, "", "", "");
    let shape = |launched: launch_runtime::Launched| format!("{} {}", launched.grid(), launched.block());
    let over = |f, elements: [u64; 3]| shape(unsafe { launch!(f, elements = elements, block = auto) }.unwrap());
    assert_eq!(over(&light, [100_000, 1, 1]), "(391, 1, 1) (256, 1, 1)");
    assert_eq!(over(&light, [1024, 1024, 1]), "(16, 256, 1) (64, 4, 1)");
    assert_eq!(over(&light, [3, 16384, 1]), "(1, 256, 1) (4, 64, 1)");
    assert_eq!(over(&light, [64, 64, 64]), "(1, 32, 32) (64, 2, 2)");
    assert_eq!(over(&light, [1 << 40, 1, 1]), "(1073741824, 1, 1) (1024, 1, 1)");
    let (heavy, bounded) = (kernel(&context, "", ".maxnreg 168", ""), kernel(&context, "", ".maxntid 35", ""));
    assert_eq!(over(&heavy, [102_400, 1, 1]), "(800, 1, 1) (128, 1, 1)");
    assert_eq!(over(&bounded, [1024, 1, 1]), "(32, 1, 1) (32, 1, 1)");

    assert_eq!(shape(unsafe { launch!(light, grid = auto, block = auto) }.unwrap()), "(1056, 1, 1) (256, 1, 1)");
    assert_eq!(
        shape(unsafe { launch!(light, grid = auto, elements = 1000, block = 128) }.unwrap()),
        "(8, 1, 1) (128, 1, 1)"
    );
    assert_eq!(
        shape(unsafe { launch!(light, grid = auto, block = 32, cluster = (2, 2)) }.unwrap()),
        "(528, 2, 1) (32, 1, 1)"
    );
    assert_eq!(
        shape(unsafe { launch!(light, elements = 600, block = auto, cluster = 2) }.unwrap()),
        "(10, 1, 1) (64, 1, 1)"
    );
    let on_fermi = unsafe { launch!(light, elements = 1 << 25, block = auto, target = sm_20) };
    assert_eq!(shape(on_fermi.unwrap()), "(32768, 1, 1) (1024, 1, 1)");
    let large = unsafe { launch!(light, grid = auto, block = 256, shared = 200 << 10, cooperative = true) };
    assert_eq!(shape(large.unwrap()), "(132, 1, 1) (256, 1, 1)");
}

#[test]
fn a_gpu_newer_than_the_table_is_judged_by_what_it_reports() {
    let (f, shared) = (kernel(&context(Device::Future), "", "", ""), 300_000);
    assert!(seen(|| unsafe { launch!(f, grid = 1, block = 32, shared = shared) }).contains("shared=300000"));
}

#[test]
fn the_stand_in_h100_reports_what_the_real_one_does() {
    let context = context(Device::Sm90);
    let recorded = csv::rows(include_str!("../../data/h100-device.csv"));
    let real =
        |attribute: &str| recorded.iter().find(|row| row.text("attribute") == attribute).unwrap().number("value");
    let found = gpu(context.ordinal()).unwrap();
    assert_eq!(&found.limits, "sm_90".parse::<launch_runtime::Target>().unwrap().limits());
    assert_eq!((found.sms, found.limits.shared_per_block_optin), (Some(real("16")), real("97")));
    assert_eq!(
        gpu(6).unwrap_err().to_string(),
        "cannot read GPU 6: the last GPU that the CUDA driver sees is number 5"
    );
}
