//! Launches with known answers, from forums and bug trackers. Those that need a driver are in
//! `launch/`, and those that need a printout in `launch-cli`.

use launch_core::__private::{Case, Choice, Extent, KernelFacts, PtxTarget, Request};
use launch_runtime::cudarc::driver::LaunchConfig;
use launch_runtime::{LaunchError, Resource, Rule, Size, Sizes, Targets, Usage, launch_config, occupancy};
use launch_tests::{refused, violation};

use crate::{gpu, judge, sized, target};

fn on(targets: &str, grid: impl Size, block: impl Size) -> Result<LaunchConfig, LaunchError> {
    launch_config(Sizes::grid(grid, block).target(targets.parse().unwrap()))
}

fn anywhere(grid: impl Size, block: impl Size) -> Result<LaunchConfig, LaunchError> {
    launch_config(Sizes::grid(grid, block))
}

fn messages(case: &Case) -> Vec<String> {
    case.violations().map(|violation| violation.to_string()).collect()
}

#[test]
fn gt_730() {
    let message = refused(on("sm_35", (300, 300), (1024, 1024)), Rule::ThreadsPerBlock, 1_048_576, 1024);
    assert!(message.ends_with("block = (32, 32) with grid = (9600, 9600) covers the same threads"));
    on("sm_35", (300, 300), (1024, 1, 1)).unwrap();
    assert_eq!(occupancy(target("sm_35").limits(), Usage::threads(1024)).blocks_per_sm, 2);
    let largest = (2_147_483_647, 65535, 65535);
    on("sm_35", largest, 1024).unwrap();
    refused(on("sm_35", largest, (1024, 1024, 64)), Rule::ThreadsPerBlock, 67_108_864, 1024);
}

#[test]
fn tesla_m2070() {
    on("sm_20", 1, (32, 32)).unwrap();
    on("sm_20", 1, (1, 1024)).unwrap();
    assert!(!refused(on("sm_20", 1, (1024, 1024)), Rule::ThreadsPerBlock, 1_048_576, 1024).contains("shared"));
    assert!(!refused(on("sm_20", 1, (1024, 0)), Rule::ZeroSize, 0, 1).contains("shared"));
    refused(on("sm_20", 1, (1024, 1024, 64)), Rule::ThreadsPerBlock, 67_108_864, 1024);
    refused(on("sm_20", 65536, 32), Rule::GridAxis, 65536, 65535);
    on("sm_30..", 65536, 32).unwrap();
}

#[test]
fn geforce_8800_gs() {
    for block in [(16, 16, 1), (4, 4, 8), (20, 12, 1), (20, 13, 1), (20, 20, 1)] {
        on("sm_11", 1, block).unwrap();
    }
    for (block, threads) in [((512, 512, 64), 16_777_216), ((32, 32, 1), 1024), ((8, 8, 15), 960)] {
        refused(on("sm_11", 1, block), Rule::ThreadsPerBlock, threads, 512);
    }
    on("sm_11", (4096, 16), (16, 32)).unwrap();
    on("sm_11", (1024, 64), (64, 8)).unwrap();

    let resident = |threads| occupancy(target("sm_11").limits(), Usage::threads(threads));
    assert_eq!((resident(256).blocks_per_sm, resident(256).bound_by), (3, Resource::Threads));
    assert_eq!(
        (resident(16).blocks_per_sm, resident(16).threads_per_sm, resident(16).bound_by),
        (8, 128, Resource::Blocks)
    );
}

#[test]
fn geforce_8800_gs_runs_out_of_registers() {
    let rules = |registers, rows| {
        let case =
            judge(sized([1; 3], [20, rows, 1]), gpu("sm_11", 12), KernelFacts { registers, ..KernelFacts::UNKNOWN });
        case.violations().map(|violation| violation.rule()).collect::<Vec<_>>()
    };
    for registers in 26..=32 {
        assert_eq!(
            [12, 13, 20].map(|rows| rules(registers, rows)),
            [vec![], vec![Rule::Registers], vec![Rule::Registers]]
        );
    }
    assert_eq!((rules(25, 13), rules(33, 12)), (vec![], vec![Rule::Registers]));
}

#[test]
fn geforce_8800_gt_and_gtx_470_have_no_limit_on_total_threads() {
    for side in [264, 265, 65535] {
        on("sm_11", (side, side), (22, 22)).unwrap();
    }
    refused(on("sm_11", (2, 2, 2), 32), Rule::GridAxis, 2, 1);
    on("sm_20", (8192, 8192), 1024).unwrap();
}

#[test]
fn gtx_960m() {
    let gtx = gpu("sm_50", 5);
    assert_eq!(gtx.max_resident_threads(), Some(10240));
    let auto = Request { grid: Choice::Auto, block: Choice::Auto, ..Request::NONE };
    let plan = judge(auto, gtx, KernelFacts::UNKNOWN).plan();
    assert_eq!((plan.grid.axes(), plan.block.axes()), ([40, 1, 1], [256, 1, 1]));
}

#[test]
fn shapes_that_no_gpu_runs() {
    assert!(refused(anywhere((1, 65536), 32), Rule::GridAxis, 65536, 65535).contains("on x: grid = 65536 is legal"));
    assert!(refused(anywhere((2, 2, 93288), 32), Rule::GridAxis, 93288, 65535).contains("on x: grid = (93288, 2, 2)"));
    refused(anywhere(1, 32768), Rule::BlockAxis, 32768, 1024);
    refused(anywhere(1, (64, 64)), Rule::ThreadsPerBlock, 4096, 1024);
    refused(anywhere(1, (1, 1, 256)), Rule::BlockAxis, 256, 64);
    assert!(refused(anywhere(256, 1025), Rule::BlockAxis, 1025, 1024).contains("look swapped"));
}

#[test]
fn elements() {
    let n = 1usize << 32;
    assert_eq!(launch_config!(elements = n, block = 1024).unwrap().grid_dim, (4_194_304, 1, 1));
    let short = launch_config(Sizes::grid((31, 31), (32, 32)).covering((1000, 1000)));
    let message = refused(short, Rule::Coverage, 992, 1000);
    assert!(
        message.contains("covers (992, 992, 1) threads") && message.contains("grid = (32, 32) covers"),
        "{message}"
    );
    assert_eq!(violation(launch_config(Sizes::elements((5, 0), 32))).rule(), Rule::ZeroSize);
}

fn on_targets(targets: &str, request: Request, kernel: KernelFacts) -> Vec<String> {
    let targets: Targets = targets.parse().unwrap();
    messages(&Case::of_image(request, &[kernel], Some(&targets)))
}

#[test]
fn shared_memory() {
    let with = |targets, bytes| {
        on_targets(
            targets,
            Request { shared: Some(Extent::new([bytes, 1, 1])), ..sized([1; 3], [1024, 1, 1]) },
            KernelFacts::UNKNOWN,
        )
    };
    assert_eq!(with("sm_89", 65536), [""; 0]);
    assert!(with("sm_75", 81920)[0].starts_with("shared memory is 81920 bytes, but sm_75 allows 65536"));
    assert!(with("sm_80..", 135_168)[0].starts_with("shared memory is 135168 bytes, but sm_86 allows 101376"));
    assert_eq!(with("sm_80, sm_90", 135_168), [""; 0]);
}

#[test]
fn static_shared_memory_is_limited_as_by_ptxas() {
    let with = |ptx, targets, static_shared| {
        let kernel = KernelFacts { static_shared, built_for: PtxTarget::parse(ptx), ..KernelFacts::UNKNOWN };
        on_targets(targets, sized([1; 3], [1; 3]), kernel).concat()
    };
    assert!(with("sm_80", "sm_80", 60000).starts_with("static shared memory is 60000 bytes, but sm_80 allows 49152"));
    assert!(
        with("sm_80", "sm_80", 60000).contains("`extern`") && !with("sm_80", "sm_80", 200_000).contains("`extern`")
    );
    assert!(with("", "sm_89", 49153).contains("but sm_89 allows 49152"));
    assert!(with("sm_90a", "sm_90", 240_000).contains("but sm_90 allows 232448"));
    // Measured on sm_90: the driver loads such PTX for sm_80 too.
    for (ptx, targets, bytes) in
        [("sm_80", "sm_80", 49152), ("sm_80", "sm_90", 60000), ("sm_90a", "sm_90", 60000), ("sm_120a", "sm_120", 60000)]
    {
        assert_eq!(with(ptx, targets, bytes), "");
    }
}

#[test]
fn a_register_refusal_shows_its_arithmetic() {
    let case = judge(
        sized([10, 1, 1], [512, 1, 1]),
        gpu("sm_89", 128),
        KernelFacts { registers: 162, ..KernelFacts::UNKNOWN },
    );
    assert_eq!(
        messages(&case),
        ["block (512, 1, 1) has 512 threads, but sm_89 allows 384 per block for a kernel of 162 registers a thread\n\
          help: 16 warps × 5376 registers a warp take 86016, and a block has 65536 \
          (warps count in multiples of 4, registers in multiples of 256)\n\
          help: if the kernel has one thread for each element and checks its bounds, \
          block = 384 with grid = 14 covers the same threads"]
    );
}

#[test]
fn ptx_runs_only_on_some_targets() {
    let runs = |ptx, targets| {
        let kernel = KernelFacts { built_for: PtxTarget::parse(ptx), ..KernelFacts::UNKNOWN };
        on_targets(targets, sized([1; 3], [1; 3]), kernel).is_empty()
    };
    for (ptx, legal, illegal) in [
        ("sm_80", "sm_80..", "sm_75"),
        ("sm_103", "sm_110", "sm_101"),
        ("sm_107", "sm_110", "sm_101"),
        ("sm_90a", "sm_90", "sm_100"),
        ("sm_100f", "sm_100f", "sm_101"),
        ("sm_103f", "sm_107", "sm_100"),
        ("sm_101a", "sm_110", "sm_103"),
        ("sm_120f", "sm_121", "sm_110"),
    ] {
        assert!(runs(ptx, legal) && !runs(ptx, illegal), "{ptx}");
    }
}

#[test]
fn special_rules_of_occupancy() {
    let blocks = |name, usage| occupancy(target(name).limits(), usage).blocks_per_sm;
    // Measured on sm_90: a kernel with `bar.sync 15`.
    assert_eq!(blocks("sm_90", Usage::threads(32).barriers(16)), 4);
    assert_eq!(blocks("sm_80", Usage::threads(32).barriers(16)), 32);
    // Fermi: 32768 registers hold 16 warps of 2048.
    assert_eq!(blocks("sm_20", Usage::threads(160).registers(63)), 3);
    for usage in [
        Usage::threads(0),
        Usage::threads(u32::MAX),
        Usage::threads(1).registers(u32::MAX),
        Usage::threads(1).shared(u32::MAX),
    ] {
        assert_eq!(blocks("sm_90", usage), 0);
    }
}

#[test]
fn a_fix_that_loses_threads_needs_a_kernel_that_loops() {
    let partly = |x: u64, y| Extent::new([x, y, 1]).without(launch_runtime::Axis::X);
    let block = |x, y| Request::NONE.block(Extent::new([x, y, 1]));
    for (request, fix) in [
        (block(32, 32).elements(partly(1, 100_000_000)), ", grid = (_, 65535) in place of `elements` is legal"),
        (Request { grid: Choice::Auto, ..block(2048, 1) }, " and works with any block, block = 1024 is legal"),
        (
            Request { cooperative: true, ..block(2048, 1).grid(partly(1, 1)) },
            " and works with any block, block = 1024 with grid = auto is legal",
        ),
    ] {
        let message = on_targets("sm_90", request, KernelFacts::UNKNOWN).concat();
        assert!(message.ends_with(&format!("help: if the kernel loops over its data{fix}")), "{message}");
    }
}

#[test]
fn a_fix_for_a_required_block_scales_the_grid_only_on_a_condition() {
    let kernel = KernelFacts { required_block: Some(launch_runtime::Dim3::new(128, 1, 1)), ..KernelFacts::UNKNOWN };
    let unknown_grid = on_targets("sm_90", sized([1; 3], [256, 1, 1]).grid(Extent::UNKNOWN), kernel).concat();
    assert!(unknown_grid.contains("if the kernel has one thread for each element"), "{unknown_grid}");
    assert!(!on_targets("sm_90", sized([4, 1, 1], [0, 1, 1]), kernel).concat().contains("grid ="));
}
