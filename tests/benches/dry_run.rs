//! What the dry run adds to `launch!`, over the stand-in driver: in a loop whose arguments change (`loop`), and for
//! each launch in `kernels/memory` (`recorded`). `threads` is what that check adds to those launches. An argument picks
//! one of the three.
//!
//! With `--profile dev` it measures a debug build. Times are the thread's processor time.

#[cfg(not(target_os = "linux"))]
fn main() {
    println!("skipped: the stand-in driver is built for Linux alone");
}

#[cfg(target_os = "linux")]
fn main() {
    linux::main();
}

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::HashMap;
    use std::sync::Arc;

    use launch_runtime::cudarc::driver::{CudaFunction, CudaSlice, CudaStream};
    use launch_runtime::{Args, Checks, Loader, launch, load_module};
    use launch_tests::changing;
    use launch_tests::race::Spread;
    use launch_tests::recorded::{Argument, IDIOMS, LAUNCHES, Recorded, launches, ptx};
    use launch_tests::stand_in::{Device, context};

    /// Each loads the modules with another comment, so that nothing is remembered from the round before.
    const ROUNDS: usize = 5;
    const REPEATS: usize = 100;

    /// The nanoseconds of one launch.
    #[derive(Clone, Copy)]
    struct Lap {
        new: f64,
        /// More than with the dry run off.
        repeated: f64,
        is_refused: bool,
    }

    fn thread_nanoseconds() -> f64 {
        let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut now) }, 0);
        now.tv_sec as f64 * 1e9 + now.tv_nsec as f64
    }

    /// Some launches in a row, all alike.
    struct Timed {
        nanoseconds_each: f64,
        is_refused: bool,
    }

    fn lap(memory: &CudaSlice<u8>, kernel: &CudaFunction, recorded: &Recorded) -> Lap {
        let [off, new, repeated] = [(REPEATS, false), (1, true), (REPEATS, true)]
            .map(|(count, dry_run)| time(memory, kernel, recorded, count, dry_run));
        Lap {
            new: new.nanoseconds_each,
            repeated: repeated.nanoseconds_each - off.nanoseconds_each,
            is_refused: new.is_refused,
        }
    }

    fn time(memory: &CudaSlice<u8>, kernel: &CudaFunction, recorded: &Recorded, count: usize, dry_run: bool) -> Timed {
        let view = |argument: &Argument| match *argument {
            Argument::Buffer { length, start, element_size } => {
                let [start, end] = [start, length].map(|elements| (elements * u64::from(element_size)) as usize);
                Some(memory.slice(start..end))
            }
            _ => None,
        };
        let (views, mut list) = (Vec::from_iter(recorded.arguments.iter().map(view)), Args::new());
        for (argument, view) in recorded.arguments.iter().zip(&views) {
            match argument {
                Argument::Bytes(bytes) => match bytes.as_chunks().0 {
                    &[word] => list.push(u32::from_le_bytes(word)),
                    &[low, high] => list.push([low, high]),
                    words @ [_, _, _, _] => list.push(<[[u8; 4]; 4]>::try_from(words).unwrap()),
                    words => list.push(<[[u8; 4]; 9]>::try_from(words).unwrap()),
                },
                _ => list.push(view.as_ref()),
            };
        }
        let (&Recorded { grid, block, shared, .. }, mut is_refused) = (recorded, false);
        let (stream, start) = (memory.stream(), thread_nanoseconds());
        for _ in 0..count {
            let outcome = unsafe {
                launch!(
                    kernel,
                    stream = stream,
                    grid = grid,
                    block = block,
                    shared = shared,
                    dry_run = dry_run,
                    args = &mut list
                )
            };
            is_refused |= outcome.is_err();
        }
        Timed { nanoseconds_each: (thread_nanoseconds() - start) / count as f64, is_refused }
    }

    /// Launches each kernel of `changing_scalars.cu` in loops in which one thing changes.
    fn in_a_loop(stream: &Arc<CudaStream>) {
        const WARM_UP: u32 = 100;
        const MEASURED: u32 = 400;
        let memory = stream.alloc_zeros::<u8>(1 << 28).unwrap();
        println!("µs of a launch after the first {WARM_UP}: median (quartiles), 99th percentile, longest");
        for [name, scalar] in changing::KERNELS {
            for change in ["nothing", scalar, "size", "length"] {
                // Another comment makes it another image, with no history.
                let module = load_module(stream.context(), format!("{}// {name} {change}", changing::PTX)).unwrap();
                let kernel = module.load_function(name).unwrap();
                let microseconds = |number: u32| {
                    let only = |what| if change == what { number } else { 0 };
                    let mut launch = changing::launch(name, only("size"), only(scalar).into());
                    if let Argument::Buffer { length, .. } = &mut launch.arguments[0] {
                        *length += u64::from(only("length") * 7919 % 1000);
                    }
                    let timed = time(&memory, &kernel, &launch, 1, true);
                    assert!(!timed.is_refused, "{launch:?}");
                    timed.nanoseconds_each / 1000.0
                };
                let mut early: Vec<f64> = (1..=WARM_UP + MEASURED).map(microseconds).collect();
                let mut late = early.split_off(WARM_UP as usize);
                late.sort_by(f64::total_cmp);
                let (rare, longest) = (late[late.len() * 99 / 100], late[late.len() - 1]);
                let (late, early) = (Spread::of(late), Spread::of(early).median);
                println!("  {name}, new {change}: {late}, {rare:.0}, {longest:.0}; median of the first {early:.0}");
            }
        }
    }

    /// The first launch of a kernel decodes it too.
    fn replay(stream: &Arc<CudaStream>, launches: &[Recorded], plain: &str, build: &str) {
        let memory = stream.alloc_zeros::<u8>(1 << 28).unwrap();
        let round = |round: usize| {
            let mut modules = HashMap::new();
            let each = |recorded: &Recorded| {
                let file = if recorded.ptx == plain { build } else { recorded.ptx };
                let module = modules.entry(file).or_insert_with(|| {
                    load_module(stream.context(), [ptx(file), format!("// {round}").into()].concat()).unwrap()
                });
                lap(&memory, &module.load_function(recorded.kernel).unwrap(), recorded)
            };
            launches.iter().map(each).collect::<Vec<_>>()
        };
        let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
        let typical = |at: usize, of: fn(Lap) -> f64| Spread::of(rounds.iter().map(|laps| of(laps[at]))).median;
        let new: Vec<_> = (0..launches.len()).map(|at| typical(at, |lap| lap.new) / 1000.0).collect();
        let passing: Vec<_> = (0..launches.len()).filter(|&at| !rounds[0][at].is_refused).collect();
        println!("{build}: {} of {} launches refused", launches.len() - passing.len(), launches.len());
        println!(
            "  new: {} µs, at most {:.0}",
            Spread::of(new.iter().copied()),
            new.iter().copied().fold(0.0, f64::max)
        );
        println!("  repeated: {} ns more", Spread::of(passing.iter().map(|&at| typical(at, |lap| lap.repeated))));
    }

    /// The check `threads` alone, on each of `launches` that stays in bounds. A refusal includes the search for its fix.
    fn compare_threads(stream: &Arc<CudaStream>, launches: &[Recorded]) {
        let memory = stream.alloc_zeros::<u8>(1 << 28).unwrap();
        let launches = Vec::from_iter(launches.iter().filter(|launch| launch.is_clean));
        let round = |round: usize| {
            let mut modules = HashMap::new();
            let each = |recorded: &&Recorded| {
                let [without, with] = [Checks::NONE, Checks::THREADS].map(|checks| {
                    let text = || [ptx(recorded.ptx), format!("// {round} {checks}").into()].concat();
                    let load = || Loader::new(text()).checks(checks).load(stream.context()).unwrap();
                    modules.entry((recorded.ptx, checks)).or_insert_with(load).load_function(recorded.kernel).unwrap()
                });
                let [off, new, repeated] = [(&without, REPEATS), (&with, 1), (&with, REPEATS)]
                    .map(|(kernel, count)| time(&memory, kernel, recorded, count, false));
                let repeated = repeated.nanoseconds_each - off.nanoseconds_each;
                Lap { new: new.nanoseconds_each, repeated, is_refused: new.is_refused }
            };
            launches.iter().map(each).collect::<Vec<_>>()
        };
        let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
        let typical = |at: usize, of: fn(Lap) -> f64| Spread::of(rounds.iter().map(|laps| of(laps[at]))).median;
        for (is_refused, verdict) in [(false, "pass"), (true, "are refused")] {
            let these = Vec::from_iter((0..launches.len()).filter(|&at| rounds[0][at].is_refused == is_refused));
            let new = || these.iter().map(|&at| typical(at, |lap| lap.new) / 1000.0);
            println!("threads: {} of {} launches {verdict}", these.len(), launches.len());
            println!("  new: {} µs, at most {:.0}", Spread::of(new()), new().fold(0.0, f64::max));
            println!("  repeated: {} ns more", Spread::of(these.iter().map(|&at| typical(at, |lap| lap.repeated))));
        }
    }

    pub(super) fn main() {
        let stream = context(Device::Sm90).default_stream();
        let part = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
        let is_picked = |name: &str| part.as_deref().is_none_or(|part| part == name);
        if is_picked("loop") {
            in_a_loop(&stream);
        }
        if is_picked("recorded") {
            for (table, plain, debug) in
                [(LAUNCHES, "kernels.ptx", "kernels-debug.ptx"), (IDIOMS, "idioms.ptx", "idioms-debug.ptx")]
            {
                [plain, debug].into_iter().for_each(|build| replay(&stream, &launches(table), plain, build));
            }
        }
        if is_picked("threads") {
            compare_threads(&stream, &[launches(LAUNCHES), launches(IDIOMS)].concat());
        }
    }
}
