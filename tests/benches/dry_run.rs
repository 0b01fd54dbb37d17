//! What the dry run adds to `launch!`, for each launch in `kernels/memory`, over the stand-in driver.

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
    use launch_runtime::{Args, launch, load_module};
    use launch_tests::race::{Spread, nanoseconds_each};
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

    fn time(stream: &Arc<CudaStream>, memory: &CudaSlice<u8>, kernel: &CudaFunction, recorded: &Recorded) -> Lap {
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
        let mut lap = |count, dry_run| {
            nanoseconds_each(count, |_| {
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
            })
        };
        let (off, new, repeated) = (lap(REPEATS, false), lap(1, true), lap(REPEATS, true));
        Lap { new, repeated: repeated - off, is_refused }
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
                time(stream, &memory, &module.load_function(recorded.kernel).unwrap(), recorded)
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

    pub(super) fn main() {
        let stream = context(Device::Sm90).default_stream();
        for (table, plain, debug) in
            [(LAUNCHES, "kernels.ptx", "kernels-debug.ptx"), (IDIOMS, "idioms.ptx", "idioms-debug.ptx")]
        {
            [plain, debug].into_iter().for_each(|build| replay(&stream, &launches(table), plain, build));
        }
    }
}
