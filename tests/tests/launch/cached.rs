//! What is cached of a kernel changes no launch: one that has been launched behaves as a new one does.

use std::fmt::Debug;

use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::{Rule, Sizes, kernels, launch, launch_config};
use launch_tests::advice::{Keys, Written};
use launch_tests::stand_in::{Device, calls_to, context};
use launch_tests::{known_kernel, refused};

use crate::keys::launch_with;

/// What the program and the driver see of a launch.
fn outcome<R: Debug>(launch: impl FnOnce() -> R) -> (String, Vec<String>) {
    let mut result = String::new();
    let launches = calls_to("launch", || result = format!("{:?}", launch()));
    (result, launches)
}

#[test]
fn warm_launches_equal_cold_ones() {
    let (context, mut rng, mut launched) = (context(Device::Sm90), fastrand::Rng::with_seed(14), 0);
    let edges = [
        0,
        1,
        2,
        3,
        33,
        64,
        65,
        1000,
        1024,
        1025,
        65535,
        65536,
        140_000,
        262_144,
        270_000,
        270_337,
        500_000,
        (1 << 31) - 1,
        1 << 31,
        1 << 40,
    ];
    for directives in ["", ".maxntid 256", ".reqntid 128", ".reqnctapercluster 2", ".maxnreg 168"] {
        let warm = known_kernel(&context, "", directives, "");
        for _ in 0..150 {
            let mut keys = Keys::random(&mut rng);
            if rng.bool() {
                (keys.cluster, keys.cooperative) = (None, false);
                keys.block =
                    rng.choice([Written::Auto, Written::Sized([128, 1, 1]), Written::Sized([8, 8, 1])]).unwrap();
            }
            // One site, whose amount of work changes, and now and then one other key.
            for _ in 0..12 {
                let work = [1, 2, 6].map(|rarity| if rng.u8(..rarity) == 0 { rng.choice(edges).unwrap() } else { 1 });
                let other = Keys::random(&mut rng);
                match (rng.u8(..16), keys.elements) {
                    (0, _) => keys.shared = rng.choice([0, 100_000, 300_000]).unwrap(),
                    (1, _) => keys.block = other.block,
                    (2, _) => keys.cluster = other.cluster,
                    (3, _) => keys.cooperative ^= true,
                    (4, _) => keys.non_portable_cluster ^= true,
                    (6, _) => keys.grid = Some(Written::Auto),
                    (5, _) | (_, None) => keys.grid = Some(Written::Sized(work)),
                    (_, Some(_)) => keys.elements = Some(work),
                }
                let run = |f: &CudaFunction| outcome(|| launch_with!(f, keys));
                let cold = run(&known_kernel(&context, "", directives, ""));
                assert_eq!(run(&warm), cold, "{directives} {keys:?}");
                launched += cold.1.len();
            }
        }
    }
    assert!(launched > 1500, "{launched}");
}

#[test]
fn warm_launches_with_changing_shared_memory_equal_cold_ones() {
    let (context, mut rng, mut launched) = (context(Device::Sm90), fastrand::Rng::with_seed(16), 0);
    let edges =
        [-1i64, 0, 1, 16_384, 45_056, 45_057, 49_152, 49_153, 61_440, 61_441, 65_537, 228_352, 228_353, 1 << 32];
    let run = |f: &CudaFunction, form: u8, n: u32, bytes: i64| {
        outcome(|| unsafe {
            match form {
                0 => launch!(f, elements = n, block = 256, shared = bytes),
                1 => launch!(f, elements = n, block = 256, shared = bytes, target = sm_75..),
                2 => launch!(f, elements = n, block = 256, shared = bytes, target = sm_13),
                3 => launch!(f, grid = 2 * n, block = 256, shared = bytes, cluster = 2),
                4 => launch!(f, grid = n, block = 256, shared = bytes, cooperative = true),
                5 => launch!(f, grid = auto, block = 256, shared = bytes),
                _ => launch!(f, elements = n << 10, block = auto, shared = bytes),
            }
        })
    };
    for body in ["", ".shared .b8 tile[4096]; st.shared.b8 [tile], 0;"] {
        for form in (0..7).cycle().take(70) {
            let warm = known_kernel(&context, "", "", body);
            for _ in 0..20 {
                let (n, bytes) = (rng.choice([1, 500, 1000]).unwrap(), rng.choice(edges).unwrap());
                let cold = run(&known_kernel(&context, "", "", body), form, n, bytes);
                assert_eq!(run(&warm, form, n, bytes), cold, "form {form}, {n}, {bytes} bytes");
                launched += cold.1.len();
            }
        }
    }
    assert!(launched > 1000, "{launched}");
}

#[test]
fn the_targets_and_the_kernels_type_are_part_of_a_launch() {
    kernels!(mod ptx = "kernels/directives.ptx");
    let context = context(Device::Sm90);
    let (k, stream, n) = (ptx::load(&context).unwrap(), context.default_stream(), 70_000);
    unsafe { launch!(k.plain.function(), grid = n, block = 1) }.unwrap();
    refused(unsafe { launch!(k.plain.function(), grid = n, block = 1, target = sm_20) }, Rule::GridAxis, 70_000, 65535);

    let mut list = launch_runtime::Args::new();
    list.push(0u64).push(1f32);
    unsafe { launch!(k.count.function(), stream = stream, grid = 1, block = 1, args = &mut list) }.unwrap();
    refused(
        unsafe { launch!(k.count, stream = stream, grid = 1, block = 1, args = &mut list) },
        Rule::ArgumentType,
        4,
        4,
    );
}

#[test]
fn warm_configs_equal_cold_ones() {
    let (mut rng, mut passed) = (fastrand::Rng::with_seed(15), 0);
    let edges = [-1, 0, 1, 2, 1000, 65_535, 65_536, 65_535 * 8, 65_535 * 8 + 1, (1 << 31) - 1, 1 << 31, 1 << 40];
    let outcome = |sizes| format!("{:?}", launch_config(sizes));
    let (mut block, mut shared, mut target) = ((1, 1, 1), 0, None);
    for _ in 0..4000 {
        match rng.u8(..24) {
            0 => block = rng.choice([(1, 1, 1), (8, 8, 8), (256, 1, 1), (32, 32, 1), (8, 0, 1), (64, 64, 1)]).unwrap(),
            1 => shared = rng.choice([0, 0, 0, 16_385, 49_152, 49_153, -1]).unwrap(),
            2 => target = rng.choice([None, Some("sm_13"), Some("sm_20"), Some("sm_75..")]).unwrap(),
            _ => {}
        }
        let mut work = || {
            let [x, y, z] =
                [1, 3, 6].map(|rarity| if rng.u8(..rarity) == 0 { rng.choice(edges).unwrap() } else { 1i64 });
            (x, y, z)
        };
        let forms =
            [Sizes::grid(work(), block), Sizes::elements(work(), block), Sizes::grid(work(), block).covering(work())];
        let mut sizes = rng.choice(forms).unwrap().shared(shared);
        if let Some(target) = target {
            sizes = sizes.target(target.parse().unwrap());
        }
        // A new thread remembers nothing.
        let cold = std::thread::spawn(move || outcome(sizes)).join().unwrap();
        assert_eq!(outcome(sizes), cold, "{sizes:?}");
        passed += usize::from(cold.starts_with("Ok"));
    }
    assert!(passed > 200, "{passed}");
}

#[test]
fn warm_launches_with_changing_blocks_equal_cold_ones() {
    let (context, mut rng, mut launched) = (context(Device::Sm90), fastrand::Rng::with_seed(20), 0);
    let run = |f: &CudaFunction, form: u8, work: [u64; 3], block: [i32; 3]| {
        outcome(|| unsafe {
            match form {
                0 => launch!(f, elements = work, block = block),
                1 => launch!(f, grid = work, block = block),
                2 => launch!(f, elements = work, block = block, cooperative = true),
                3 => launch!(f, elements = work, block = block, target = sm_13),
                4 => launch!(f, elements = work[0], block = auto),
                _ => launch!(f, grid = auto, elements = work, block = block),
            }
        })
    };
    for directives in ["", ".maxntid 256", ".reqntid 128"] {
        for form in (0..6).cycle().take(30) {
            let warm = known_kernel(&context, "", directives, "");
            for _ in 0..40 {
                let mut axes = |edges: &[i64]| {
                    [1, 3, 6].map(|rarity| if rng.u8(..rarity) == 0 { edges[rng.usize(..edges.len())] } else { 1 })
                };
                let work =
                    axes(&[0, 1, 1000, 16_768, 16_769, 33_536, 33_537, 65_535, 65_536, 270_000, 1 << 31, 1 << 38])
                        .map(|axis| axis as u64);
                let block = axes(&[-1, 0, 1, 2, 32, 64, 128, 128, 257, 1024]).map(|axis| axis as i32);
                let cold = run(&known_kernel(&context, "", directives, ""), form, work, block);
                assert_eq!(run(&warm, form, work, block), cold, "{directives}, form {form}, {work:?}, {block:?}");
                launched += cold.1.len();
            }
        }
    }
    assert!(launched > 400, "{launched}");
}
