//! The recorded launches on the GPU, with the dry run off: as they were, and changed at random.

use std::collections::HashMap;
use std::sync::Arc;

use fastrand::Rng;
use launch_runtime::cudarc::driver::{CudaContext, CudaSlice, CudaViewMut};
use launch_runtime::{Args, Checks, ErrorKind, LaunchError, Launched, Loader, SafeModule, launch};
use launch_tests::recorded::{Argument, IDIOMS, LAUNCHES, Recorded, is_clean_in_debug_build, launches, ptx};

use crate::gpu;

/// The bytes around each buffer, which no launch may change.
const CANARY: usize = 256;

/// The PTX files of the recorded launches, loaded when they are first needed.
struct Modules {
    context: Arc<CudaContext>,
    loaded: HashMap<String, SafeModule>,
}

impl Modules {
    fn new(context: &Arc<CudaContext>) -> Self {
        Self { context: Arc::clone(context), loaded: HashMap::new() }
    }

    fn get(&mut self, file: &str) -> &SafeModule {
        self.loaded.entry(file.to_owned()).or_insert_with(|| {
            // These files use nothing that is newer than the drivers of CUDA 13.0.
            let text = String::from_utf8(ptx(file)).unwrap().replace(".version 9.2", ".version 9.0");
            Loader::new(text).allow(Checks::DRY_RUN | Checks::STRICT).load_safe(&self.context).unwrap()
        })
    }
}

/// Where the views of a launch lie in one allocation, with a canary around each.
struct Arena {
    /// For each argument, its bytes. The range is empty for one that is no buffer.
    views: Vec<std::ops::Range<usize>>,
    bytes: usize,
}

impl Arena {
    fn of(launch: &Recorded) -> Self {
        let mut bytes = CANARY;
        let view = |argument: &Argument| match *argument {
            Argument::Buffer { length, start, element_size } => {
                let [first, end] = [start, length].map(|at| bytes + at as usize * element_size as usize);
                bytes = end.next_multiple_of(CANARY) + CANARY;
                first..end
            }
            _ => bytes..bytes,
        };
        Self { views: launch.arguments.iter().map(view).collect(), bytes }
    }

    /// Launches with the views of `memory`. The arguments for which `is_mut` is false are passed as `&`.
    fn launch(
        &self,
        module: &SafeModule,
        launch: &Recorded,
        memory: &mut CudaSlice<u8>,
        is_safe: bool,
        is_mut: &[bool],
    ) -> Result<Launched, LaunchError> {
        let (stream, whole, mut args) = (Arc::clone(memory.stream()), &raw mut *memory, Args::new());
        // The views do not overlap.
        let mut views: Vec<CudaViewMut<'_, u8>> =
            self.views.iter().map(|range| unsafe { &mut *whole }.slice_mut(range.clone())).collect();
        for ((argument, view), &is_mut) in launch.arguments.iter().zip(&mut views).zip(is_mut) {
            macro_rules! push {
                ($($size:literal: $ty:ty),+) => {
                    match argument {
                        Argument::Null => args.push_null(),
                        $(Argument::Buffer { element_size: $size, .. } => {
                            let typed = unsafe { view.transmute_mut::<$ty>(view.len() / $size) }.unwrap();
                            if is_mut { args.push(typed) } else { args.push(typed.into_view()) }
                        }
                        Argument::Bytes(bytes) if bytes.len() == $size => args.push(<[u8; $size]>::try_from(&bytes[..]).unwrap()),)+
                        Argument::Bytes(bytes) => {
                            let word = |at: usize| u32::from_le_bytes(bytes[4 * at..][..4].try_into().unwrap());
                            push!(@words word, bytes, 3 4 5 6 7 8 9 10 12 16)
                        }
                        other => panic!("{other:?}"),
                    }
                };
                (@words $word:ident, $bytes:ident, $($count:literal)+) => {
                    match $bytes.len() / 4 {
                        $($count => args.push(std::array::from_fn::<u32, $count, _>($word)),)+
                        other => panic!("a value of {other} words"),
                    }
                };
            }
            push!(1: u8, 2: u16, 4: u32, 8: u64);
        }
        let (f, &Recorded { grid, block, shared, .. }) = (module.load_function(launch.kernel).unwrap(), launch);
        match is_safe {
            true => launch!(f, stream = stream, grid = grid, block = block, shared = shared, sync = true, args = args),
            false => unsafe {
                launch!(
                    f.function(),
                    stream = stream,
                    grid = grid,
                    block = block,
                    shared = shared,
                    checks = [guard],
                    sync = true,
                    args = args
                )
            },
        }
    }
}

fn replay(table: &'static str, plain: &str, build: &str) {
    let gpu = gpu();
    let (mut modules, stream, mut wrong) = (Modules::new(&gpu.context), gpu.context.default_stream(), Vec::new());
    for launch in launches(table) {
        let (module, arena) = (modules.get(if launch.ptx == plain { build } else { launch.ptx }), Arena::of(&launch));
        for is_safe in [false, true] {
            let memory = &mut stream.alloc_zeros(arena.bytes).unwrap();
            match (
                arena.launch(module, &launch, memory, is_safe, &[true; 32]),
                launch.is_clean || is_clean_in_debug_build(&launch, build),
            ) {
                (Ok(launched), true) if launched.checks() == Checks::GUARD => {}
                (Err(error), false) if error.has_run() => {}
                (outcome, _) => wrong.push(format!("safe = {is_safe}, {launch:?}: {outcome:?}")),
            }
        }
    }
    assert!(wrong.is_empty(), "{} differ\n{}", wrong.len(), wrong[..wrong.len().min(8)].join("\n"));
}

macro_rules! replays {
    ($($name:ident: $table:ident, $plain:literal, $build:literal;)+) => {$(
        #[test]
        #[ignore = "needs a GPU"]
        fn $name() {
            replay($table, $plain, $build);
        }
    )+};
}

replays! {
    each_recorded_launch_has_the_sanitizers_verdict: LAUNCHES, "kernels.ptx", "kernels.ptx";
    each_recorded_launch_has_the_sanitizers_verdict_in_debug_code: LAUNCHES, "kernels.ptx", "kernels-debug.ptx";
    each_recorded_idiom_has_the_sanitizers_verdict: IDIOMS, "idioms.ptx", "idioms.ptx";
    each_recorded_idiom_has_the_sanitizers_verdict_in_debug_code: IDIOMS, "idioms.ptx", "idioms-debug.ptx";
}

/// `launch` with some of its sizes, lengths and numbers changed. No number becomes so large that a loop takes long.
fn changed(launch: &Recorded, rng: &mut Rng) -> Recorded {
    let mut launch = launch.clone();
    let mut near = |value: u64| match rng.u8(..20) {
        0 => rng.u64(1..=2 * value + 8),
        1 => value + rng.u64(1..4),
        2 => value.saturating_sub(rng.u64(1..4)).max(1),
        _ => value,
    };
    let (grid, block) = (&mut launch.grid, &mut launch.block);
    for size in [&mut grid.x, &mut grid.y, &mut block.x, &mut block.y, &mut launch.shared] {
        *size = near((*size).into()) as u32;
    }
    for argument in &mut launch.arguments {
        match argument {
            Argument::Buffer { length, start, .. } => {
                *length = near(*length);
                *start = (near(*start + 1) - 1).min(*length);
            }
            Argument::Bytes(bytes) if bytes.len() >= 4 && bytes[2..].iter().all(|&byte| byte == 0) => {
                let value = near(u16::from_le_bytes([bytes[0], bytes[1]]).into()) as u32;
                bytes[..4].copy_from_slice(&value.to_le_bytes());
            }
            _ => {}
        }
    }
    launch
}

/// Makes `count` safe launches with random shapes, lengths, numbers and contents.
fn launch_at_random(count: usize) {
    let (gpu, mut rng) = (gpu(), Rng::with_seed(23));
    let (mut modules, stream) = (Modules::new(&gpu.context), gpu.context.default_stream());
    let is_small = |launch: &Recorded| launch.is_clean && Arena::of(launch).bytes < 1 << 18;
    let templates: Vec<_> = [LAUNCHES, IDIOMS].into_iter().flat_map(launches).filter(is_small).collect();
    // Words of any size, indexes that are mostly in range, and indexes that are just out of it.
    let contents =
        [u32::MAX, 3, 300].map(|most| Vec::from_iter((0..1 << 19).flat_map(|_| rng.u32(..=most).to_le_bytes())));
    let (mut passed, mut stopped) = (0, 0);
    while passed + stopped < count {
        let launch = changed(&templates[rng.usize(..templates.len())], &mut rng);
        let (arena, start) = (Arena::of(&launch), 4 * rng.usize(..1 << 16));
        // Each way of passing the buffers needs a guarded kernel of its own, so there are only two.
        let is_mut = Vec::from_iter({
            let is_first_alone = rng.bool();
            (0..launch.arguments.len()).map(move |at| at == 0 || !is_first_alone)
        });
        let before = &contents[rng.usize(..3)][start..][..arena.bytes];
        let mut memory = stream.clone_htod(before).unwrap();
        match arena.launch(modules.get(launch.ptx), &launch, &mut memory, true, &is_mut) {
            Ok(_) => passed += 1,
            Err(error) if error.has_run() => stopped += 1,
            Err(error) => assert_eq!(error.kind(), ErrorKind::Illegal, "{error}"),
        }
        let mut after = stream.clone_dtoh(&memory).unwrap_or_else(|error| panic!("{launch:?}: {error}"));
        for (view, _) in arena.views.iter().zip(&is_mut).filter(|(_, is_mut)| **is_mut) {
            after[view.clone()].copy_from_slice(&before[view.clone()]);
        }
        assert!(after == before, "{launch:?}");
    }
    println!("{passed} passed, and {stopped} were stopped");
    assert!(passed > count / 5 && stopped > count / 5);
}

#[test]
#[ignore = "needs a GPU"]
fn ten_thousand_random_safe_launches_change_only_their_mutable_buffers() {
    launch_at_random(10_000);
}

/// This one is short enough to run under `compute-sanitizer`.
#[test]
#[ignore = "needs a GPU"]
fn a_sample_of_random_safe_launches() {
    launch_at_random(500);
}
