//! Seeded properties of fixes and of `auto`.

use fastrand::Rng;
use launch_core::__private::{Case, Choice, Extent, KernelFacts, Key, Remedy, Request};
use launch_runtime::{Axis, Dim3, Gpu, Rule, Target, Targets};

use crate::{judge, sized};

const ROUNDS: usize = 20_000;

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn size(rng: &mut Rng, edges: &[u64]) -> [u64; 3] {
    [0, 2, 4].map(|rarity| match rng.u8(..=rarity + 3) {
        0 => rng.u64(1..100),
        1..=3 => pick(rng, edges),
        _ => 1,
    })
}

fn any_target(rng: &mut Rng) -> Target {
    Target::all().nth(rng.usize(..32)).unwrap()
}

fn request(rng: &mut Rng) -> Request {
    let grid = size(rng, &[0, 1, 2, 256, 65535, 65536, 1 << 20, (1 << 31) - 1, 1 << 31, u64::MAX]);
    let mut request = sized(grid, size(rng, &[0, 1, 2, 8, 32, 64, 65, 513, 1024, 1025, 32768, u64::MAX]));
    if rng.u8(..3) == 0 {
        request.elements = Some(Extent::new(size(rng, &[0, 1000, 1 << 26, 1 << 40, u64::MAX])));
        request.grid = pick(rng, &[request.grid, Choice::Omitted]);
    }
    request.shared = Some(Extent::new([pick(rng, &[0, 0, 0, 49152, 101_377, u64::MAX]), 1, 1]));
    request.cluster = (rng.u8(..5) == 0).then(|| Extent::new(size(rng, &[0, 1, 2, 2, 4, 16, u64::MAX])));
    request.non_portable_cluster = rng.u8(..4) == 0;
    request.cooperative = rng.u8(..10) == 0;
    request
}

fn kernel(rng: &mut Rng) -> KernelFacts {
    KernelFacts {
        static_shared: pick(rng, &[0, 0, 16000]),
        max_threads: pick(rng, &[None, None, None, Some(256), Some(35), Some(1)]),
        ..KernelFacts::UNKNOWN
    }
}

fn on(targets: &Targets, request: Request, kernel: KernelFacts) -> Case {
    Case::of_image(request, &[kernel], Some(targets))
}

/// The threads of a launch on each axis, with a zero read as 1, and no fewer than its elements.
fn threads(case: &Case) -> [u128; 3] {
    let (plan, elements) = (case.plan(), case.request.elements.filter(|_| !case.plan().is_empty));
    [0, 1, 2].map(|axis| {
        let grid = case.request.size(Key::Grid).map_or(0, |grid| grid.axes()[axis].max(1));
        let wanted = elements.map_or(1, |elements| elements.axes()[axis]);
        (u128::from(grid) * u128::from(plan.block.axes()[axis].max(1))).max(wanted.into())
    })
}

#[test]
fn every_fix_is_legal_on_every_target_and_covers_the_threads() {
    let (mut rng, mut remedies) = (Rng::with_seed(1), Vec::new());
    for _ in 0..ROUNDS {
        let targets = Targets::only(any_target(&mut rng)).union(Targets::only(any_target(&mut rng)));
        let (request, mut kernel) = (request(&mut rng), kernel(&mut rng));
        if rng.u8(..8) == 0 {
            (kernel.required_block, kernel.max_threads) = (Some(Dim3::new(16, 8, 2)), None);
        }
        let case = on(&targets, request, kernel);
        let Some(first) = case.violations().next() else { continue };
        assert!(case.violations().all(|violation| violation.to_string().contains("\nhelp: ")), "{first}");

        let fix = case.fix().unwrap_or_else(|| panic!("no fix for {request:?}: {first}"));
        for target in targets.iter() {
            assert!(on(&Targets::only(target), fix.request, kernel).is_legal(), "{fix:?} on {target}");
        }
        let (asked, plan) = (threads(&case), on(&targets, fix.request, kernel).plan());
        let got = [0, 1, 2].map(|axis| u128::from(plan.grid.axes()[axis]) * u128::from(plan.block.axes()[axis]));
        let total = |threads: [u128; 3]| threads.into_iter().fold(1, u128::saturating_mul);
        match fix.remedy {
            // A zero is not taken for another number.
            _ if plan.is_empty
                || case.plan().is_empty
                || case.plan().grid.volume() == 0
                || case.plan().block.volume() == 0 => {}
            Remedy::Looping => assert!(request.cooperative && fix.request.grid == Choice::Auto, "{first}"),
            Remedy::Resized | Remedy::Swapped => assert!((0..3).all(|axis| got[axis] >= asked[axis]), "{first}"),
            Remedy::Moved(_) | Remedy::Folded => assert!(total(got) >= total(asked), "{first}"),
            Remedy::TooLarge => {
                let least = targets.iter().map(|target| target.limits().max_grid.volume()).min().unwrap();
                assert!(total(asked) > least / 2, "{first}");
            }
            Remedy::Partial => panic!("every size is known: {first}"),
        }
        remedies.push(fix.remedy);
    }
    for remedy in [Remedy::Resized, Remedy::Swapped, Remedy::Moved(Axis::Y), Remedy::Folded, Remedy::TooLarge] {
        assert!(remedies.contains(&remedy), "{remedy:?} never came up");
    }
}

#[test]
fn a_partly_known_launch_is_refused_only_if_the_whole_is() {
    let (mut rng, mut refusals) = (Rng::with_seed(2), 0);
    for _ in 0..ROUNDS {
        let (targets, whole, kernel) = (Targets::only(any_target(&mut rng)), request(&mut rng), kernel(&mut rng));
        let mut hide = |size: Extent| Axis::ALL.into_iter().filter(|_| rng.u8(..3) == 0).fold(size, Extent::without);
        let part = Request {
            grid: whole.size(Key::Grid).map_or(whole.grid, |&grid| Choice::Sized(hide(grid))),
            block: Choice::Sized(hide(*whole.size(Key::Block).unwrap())),
            cluster: whole.cluster.map(&mut hide),
            // An unknown axis of `elements` may be a zero that skips the launch; the others still count.
            elements: whole.elements.map(|size| if size.volume() == 0 { size } else { hide(size) }),
            ..whole
        };
        let (case, whole_is_legal) = (on(&targets, part, kernel), on(&targets, whole, kernel).is_legal());
        for violation in case.violations() {
            refusals += 1;
            assert!(!whole_is_legal && case.fix().is_some(), "{whole:?}: {violation}");
        }
    }
    assert!(refusals > ROUNDS / 2);
}

#[test]
fn auto_is_legal_whenever_a_power_of_two_is() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..ROUNDS / 4 {
        let mut gpu = Gpu::of_target(any_target(&mut rng));
        gpu.sms = Some(rng.u32(8..200));
        let kernel = KernelFacts { registers: rng.u32(..=gpu.limits.max_registers_per_thread), ..kernel(&mut rng) };
        let elements = size(&mut rng, &[1, 31, 32, 33, 1000, 600_000, 1 << 26]);
        let request = Request {
            grid: pick(
                &mut rng,
                &[Choice::Omitted, Choice::Omitted, Choice::Auto, Choice::Sized(Extent::new([64, 64, 1]))],
            ),
            block: Choice::Auto,
            elements: Some(Extent::new(elements)),
            cluster: (gpu.limits.max_cluster > 0 && rng.bool()).then_some(Extent::new([2, 1, 1])),
            cooperative: gpu.limits.cooperative_launch && rng.u8(..4) == 0,
            ..Request::NONE
        };
        let case = judge(request, gpu, kernel);
        let block = case.plan().block.axes();
        assert!(block.iter().all(|axis| axis.is_power_of_two()), "{block:?}");
        if let Some(violation) = case.violations().next() {
            assert!(matches!(violation.rule(), Rule::GridAxis | Rule::Coverage | Rule::CooperativeGrid), "{violation}");
            let blocks = (0..11)
                .flat_map(|x| (0..11 - x).flat_map(move |y| (0..11 - x - y).map(move |z| [1 << x, 1 << y, 1 << z])));
            for block in blocks {
                let by_hand = Request { block: Choice::Sized(Extent::new(block)), ..request };
                assert!(
                    !judge(by_hand, gpu, kernel).is_legal(),
                    "{block:?} works on {gpu:?} for {kernel:?}: {violation}"
                );
            }
        } else if elements[0] >= 32 && kernel.max_threads != Some(1) && request.grid == Choice::Auto {
            assert_eq!(block[0] % 32, 0, "{block:?} for {elements:?}");
        }
    }
}
