//! `config`, `skip_empty`, `dependent`, `attributes`, and a closure for `shared`.

use std::cell::{Cell, RefCell};

use launch_runtime::cudarc::driver::{LaunchConfig, sys};
use launch_runtime::{Dim3, LaunchAttribute, Rule, Sizes, launch, launch_config};
use launch_tests::stand_in::{Device, calls_to, context};
use launch_tests::{CARVEOUT, attribute, kernel, known_kernel, refused, violation};

use crate::seen;

#[test]
fn a_config_stands_for_grid_block_and_shared() {
    const SQUARE: LaunchConfig = LaunchConfig { grid_dim: (4, 2, 1), block_dim: (8, 8, 1), shared_mem_bytes: 100_000 };
    let f = kernel(&context(Device::Sm90), "", "", "");
    let expected = seen(|| unsafe { launch!(f, grid = (4, 2), block = (8, 8), shared = 100_000) });
    let (held, borrowed) = (SQUARE, &SQUARE);
    assert_eq!(seen(|| unsafe { launch!(f, config = SQUARE) }), expected);
    assert_eq!(seen(|| unsafe { launch!(f, config = held, elements = (32, 16)) }), expected);
    assert_eq!(seen(|| unsafe { launch!(f, config = borrowed, target = sm_90) }), expected);
    refused(unsafe { launch!(f, config = held, elements = 33) }, Rule::Coverage, 32, 33);

    assert_eq!(launch_config!(config = LaunchConfig::for_num_elems(5000), target = sm_75).unwrap().grid_dim, (5, 1, 1));
    refused(launch_config!(config = held), Rule::SharedMemory, 100_000, 49152);
    refused(launch_config(Sizes::from(held)), Rule::SharedMemory, 100_000, 49152);
}

#[test]
fn rare_keys_are_evaluated_once_in_the_order_written() {
    fn noted<T>(order: &RefCell<Vec<u8>>, step: u8, value: T) -> T {
        order.borrow_mut().push(step);
        value
    }
    let (f, order) = (kernel(&context(Device::Sm90), "", "", ""), RefCell::default());
    unsafe {
        launch!(
            f,
            attributes = noted(&order, 1, vec![LaunchAttribute::priority(0)]),
            config = noted(&order, 2, LaunchConfig::for_num_elems(1)),
            dependent = noted(&order, 3, true),
            skip_empty = noted(&order, 4, true),
        )
    }
    .unwrap();
    assert_eq!(order.take(), [1, 2, 3, 4]);
}

#[test]
fn skip_empty_skips_an_empty_grid_but_no_elements() {
    let f = kernel(&context(Device::Sm90), "", "", "");
    let with = |blocks: u32, skip_empty| unsafe { launch!(f, grid = (2, blocks), block = 32, skip_empty = skip_empty) };
    let launches = calls_to("launch", || {
        assert_eq!([1, 2, 0, 3].map(|blocks| with(blocks, true).unwrap().is_skipped()), [false, false, true, false]);
        assert!(refused(with(0, false), Rule::ZeroSize, 0, 1).contains("`skip_empty = true`"));
        assert!(unsafe { launch!(f, grid = 0, block = 32, skip_empty = true) }.unwrap().is_skipped());
        assert!(
            unsafe { launch!(f, config = LaunchConfig::for_num_elems(0), skip_empty = true) }.unwrap().is_skipped()
        );
        let n = 5;
        refused(
            unsafe { launch!(f, grid = n / 32, elements = n, block = 32, skip_empty = true) },
            Rule::ZeroSize,
            0,
            1,
        );
    });
    assert_eq!(launches.len(), 3);
}

#[test]
fn a_dependent_launch_is_an_ordinary_one_before_sm_90() {
    for (device, has_them) in [(Device::Sm90, true), (Device::Sm86, false)] {
        let f = kernel(&context(device), "", "", "");
        for dependent in [true, false, true] {
            let line = seen(|| unsafe { launch!(f, grid = 1, block = 32, dependent = dependent, target = sm_75..) });
            assert_eq!(line.contains("dependent=1"), has_them && dependent, "{line}");
        }
    }
}

fn raw(id: sys::CUlaunchAttributeID, value: i32) -> sys::CUlaunchAttribute {
    sys::CUlaunchAttribute { id, pad: [0; 4], value: sys::CUlaunchAttributeValue { priority: value } }
}

#[test]
fn attributes_reach_the_driver_beside_those_of_keys() {
    let f = kernel(&context(Device::Sm90), "", "", "");
    for priority in [-1, -2] {
        let ours = [LaunchAttribute::priority(priority)];
        let line =
            seen(|| unsafe { launch!(f, grid = 2, block = 32, cluster = 2, dependent = true, attributes = ours) });
        assert!(line.contains(&format!("cluster=[2, 1, 1] dependent=1 priority={priority}")), "{line}");
        let theirs = [raw(sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PRIORITY, priority)];
        let line = seen(|| unsafe { launch!(f, grid = 2, block = 32, cooperative = true, attributes = &theirs[..]) });
        assert!(line.contains("cooperative") && line.contains(&format!("priority={priority}")), "{line}");
    }
}

#[test]
fn an_attribute_that_has_a_key_is_refused() {
    let f = kernel(&context(Device::Sm90), "", "", "");
    let with = |id| unsafe { launch!(f, grid = 1, block = 32, attributes = [LaunchAttribute::from(raw(id, 1))]) };
    with(sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PRIORITY).unwrap();
    for (id, key) in [
        (sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_COOPERATIVE, "`cooperative = true`"),
        (sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, "`cluster = "),
        (sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, "`dependent = true`"),
    ] {
        assert!(refused(with(id), Rule::AttributeHasKey, id as u64, 0).contains(key));
    }
}

#[test]
fn a_closure_gives_the_bytes_of_the_block_that_runs() {
    let context = context(Device::Sm90);
    let (f, required) = (kernel(&context, "", "", ""), known_kernel(&context, "", ".reqntid 96", ""));
    for each in [4, 4, 8, 4usize] {
        let launched =
            unsafe { launch!(f, grid = 1, block = (16, 4), shared = |block| block.volume() as usize * each) };
        assert_eq!(launched.unwrap().shared() as usize, 64 * each);
    }
    assert_eq!(unsafe { launch!(required, grid = 1, block = 1, shared = |block| block.x * 4) }.unwrap().shared(), 384);
    assert_eq!(
        launch_config!(elements = 1000, block = 128, shared = |block| block.x * 4).unwrap().shared_mem_bytes,
        512
    );

    let negative = violation(unsafe { launch!(f, grid = 1, block = 32, shared = |block| 16 - block.x as i32) });
    assert_eq!(negative.rule(), Rule::NegativeSize);
    let (block, is_called) = (u32::MAX, Cell::new(false));
    let outcome = unsafe { launch!(f, grid = 1, block = block, shared = |_| u32::from(is_called.replace(true))) };
    assert_eq!((violation(outcome).rule(), is_called.get()), (Rule::BlockAxis, false));
}

#[test]
fn auto_weighs_each_block_with_its_own_bytes() {
    let f = kernel(&context(Device::Sm90), "", "", "");
    let chosen = |bytes: &dyn Fn(u32) -> u32| {
        let launched =
            unsafe { launch!(f, elements = 1 << 24, block = auto, shared = |block| bytes(block.x)) }.unwrap();
        assert_eq!(launched.shared(), bytes(launched.block().x));
        launched.block().x
    };
    let by_square = |x| x * x * 2;
    assert_eq!([chosen(&by_square), chosen(&|x| if x == 64 { 8192 } else { 0 }), chosen(&by_square)], [64, 256, 64]);
    assert_eq!([chosen(&|x| x * 4), chosen(&|_| 100_000)], [256, 1024]);
}

#[test]
fn auto_spreads_a_small_launch_over_the_sms() {
    let f = kernel(&context(Device::Sm90), "", "", "");
    let block = |n: u32| unsafe { launch!(f, elements = n, block = auto) }.unwrap().block();
    let sizes = [100, 8192, 131 * 128, 131 * 128 + 1, 131 * 256, 131 * 256 + 1, 1 << 20];
    for _ in 0..3 {
        assert_eq!(sizes.map(block), [64, 64, 64, 128, 128, 256, 256].map(|x| Dim3::new(x, 1, 1)));
    }
}

#[test]
fn a_future_that_awaits_an_argument_is_send() {
    fn finish<T>(future: impl Future<Output = T> + Send) -> std::task::Poll<T> {
        std::pin::pin!(future).poll(&mut std::task::Context::from_waker(std::task::Waker::noop()))
    }
    let context = context(Device::Sm90);
    let (f, y) = (kernel(&context, "u64 u32", "", ""), context.default_stream().alloc_zeros::<f32>(1).unwrap());
    let outcome = finish(async {
        unsafe { launch!(f, grid = 1, block = 1, args = (&y, async { 1u32 }.await)) }?;
        unsafe { launch!(f, grid = 1, block = 1, shared = |block| block.x, args = (&y, async { 1u32 }.await)) }
    });
    assert!(matches!(outcome, std::task::Poll::Ready(Ok(_))));
}

#[test]
fn a_carveout_limits_what_is_resident() {
    let f = kernel(&context(Device::Sm90), "", "", ".shared .align 4 .b8 tile[16384];");
    // Each block takes 17 KiB, and an SM gets 32, 64, 132 or 228.
    for (percent, per_sm) in [(100, 8), (0, 1), (25, 3), (50, 7), (u32::MAX, 8), (0, 1)] {
        let (attributes, most) = ([attribute(CARVEOUT, percent)], 132 * per_sm);
        let launched = unsafe { launch!(f, grid = auto, block = 256, cooperative = true, attributes = attributes) };
        assert_eq!(u64::from(launched.unwrap().grid().x), most);
        let outcome = unsafe { launch!(f, grid = most + 1, block = 256, cooperative = true, attributes = attributes) };
        refused(outcome, Rule::CooperativeGrid, most + 1, most);
        let clustered = unsafe { launch!(f, grid = auto, block = 256, cluster = 8, attributes = attributes) };
        assert_eq!(u64::from(clustered.unwrap().grid().x), most / 8 * 8);
    }
}

#[test]
fn a_shared_memory_mode_sets_the_limit_of_its_launch() {
    const SHARED_MODE: u32 = 18;
    let f = kernel(&context(Device::Future), "", "", "");
    let with = |mode, bytes: u64| unsafe {
        launch!(f, grid = 1, block = 1, shared = bytes, attributes = [attribute(SHARED_MODE, mode)])
    };
    for (mode, most) in [(0, 399_360), (1, 49_152), (2, 399_360), (3, 500_000)] {
        with(mode, most.min(399_360)).unwrap();
        refused(with(mode, most + 1), Rule::SharedMemory, most + 1, most);
    }
}

#[test]
fn no_query_ends_the_capture_of_a_blocking_stream() {
    let context = context(Device::Sm90);
    let (f, pairs) = (kernel(&context, "", "", ""), kernel(&context, "", ".reqnctapercluster 2", ""));
    context.per_thread_stream().begin_capture(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
    let queries = calls_to("capture ended", || unsafe {
        launch!(f, grid = 1 << 20, block = 32, cluster = 16, non_portable_cluster = true, cooperative = true)
            .unwrap_err();
        launch!(f, stream = context.default_stream(), grid = 1 << 20, block = 32, cooperative = true).unwrap_err();
        launch!(pairs, grid = auto, elements = 0, block = 32).unwrap();
    });
    assert_eq!(queries, [""; 0]);
}
