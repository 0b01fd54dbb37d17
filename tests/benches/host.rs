//! The host's time for a launch over the stand-in driver, which does next to nothing.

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
    use std::hint::black_box;
    use std::sync::Arc;

    use launch_runtime::cudarc::driver::{CudaFunction, CudaSlice, CudaStream, LaunchConfig, PushKernelArg, result};
    use launch_runtime::{Args, kernels, launch, launch_config};
    use launch_tests::race::{nanoseconds_each, race};
    use launch_tests::stand_in::{Device, context};
    use launch_tests::{kernel, known_kernel};

    kernels!(mod work = "kernels/work.ptx");

    const LAUNCHES: usize = if cfg!(debug_assertions) { 500 } else { 20_000 };
    const ROUNDS: usize = 201;

    /// Times launches of five arguments and a dynamic size, over `kernels` in rotation.
    struct Bench<'a> {
        stream: &'a CudaStream,
        kernels: &'a [CudaFunction],
        buffers: [CudaSlice<f32>; 3],
    }

    /// `launch!` with the dry run off, in any profile.
    macro_rules! unfollowed {
        ($($keys:tt)+) => { launch!($($keys)+, dry_run = false) };
    }

    macro_rules! contenders {
        ($($name:ident($f:ident, $stream:ident, $y:ident, $a:ident, $b:ident, $n:ident) $body:block)+) => {$(
            fn $name(&mut self) -> f64 {
                let ($stream, [$y, $a, $b], mut rotation) = (self.stream, &mut self.buffers, self.kernels.iter().cycle());
                nanoseconds_each(LAUNCHES, |at| {
                    let ($f, $n) = (rotation.next().unwrap(), black_box(1000 + at));
                    unsafe { $body }.unwrap();
                })
            }
        )+};
    }

    impl<'a> Bench<'a> {
        fn new(stream: &'a Arc<CudaStream>, kernels: &'a [CudaFunction]) -> Self {
            Self { stream, kernels, buffers: [0; 3].map(|_| stream.alloc_zeros(1).unwrap()) }
        }

        contenders! {
            builder(f, stream, y, a, b, n) {
                let config = LaunchConfig { grid_dim: (n.div_ceil(256) as u32, 1, 1), block_dim: (256, 1, 1), shared_mem_bytes: 0 };
                stream.launch_builder(f).arg(&mut *y).arg(&*a).arg(&*b).arg(&2f32).arg(&n).launch(config)
            }
            configured(f, stream, y, a, b, n) {
                let config = launch_config!(elements = n, block = 256, target = sm_75..).unwrap();
                stream.launch_builder(f).arg(&mut *y).arg(&*a).arg(&*b).arg(&2f32).arg(&n).launch(config)
            }
            least(f, stream, _y, _a, _b, n) {
                stream.context().bind_to_thread().unwrap();
                let mut table = [&raw const n as *mut _; 5];
                result::launch_kernel(f.cu_function(), (n.div_ceil(256) as u32, 1, 1), (256, 1, 1), 0, stream.cu_stream(), &mut table)
            }
            ours(f, stream, y, a, b, n) {
                unfollowed!(f, stream = stream, elements = n, block = 256, target = sm_75.., args = (y, &*a, &*b, 2f32, n))
            }
            auto(f, stream, y, a, b, n) {
                unfollowed!(f, stream = stream, elements = n, block = auto, target = sm_75.., args = (y, &*a, &*b, 2f32, n))
            }
            new_shared(f, stream, y, a, b, n) {
                unfollowed!(f, stream = stream, elements = n, block = 256, shared = n, target = sm_75.., args = (y, &*a, &*b, 2f32, n))
            }
            new_block(f, stream, y, a, b, n) {
                let block = 1 + n % 1021;
                unfollowed!(f, stream = stream, elements = n, block = block, target = sm_75.., args = (y, &*a, &*b, 2f32, n))
            }
            cluster(f, stream, y, a, b, n) {
                unfollowed!(f, stream = stream, grid = 8, block = 256, cluster = 2, args = (y, &*a, &*b, 2f32, n))
            }
            cooperative(f, stream, y, a, b, n) {
                unfollowed!(f, stream = stream, grid = 8, block = 256, cooperative = true, args = (y, &*a, &*b, 2f32, n))
            }
            auto_grid(f, stream, y, a, b, n) {
                unfollowed!(f, stream = stream, grid = auto, block = 256, args = (y, &*a, &*b, 2f32, n))
            }
            repeated(f, stream, y, a, b, n) {
                let n = 1000 + n % 16;
                launch!(f, stream = stream, elements = n, block = 256, target = sm_75.., args = (y, &*a, &*b, 2f32, n), dry_run = true)
            }
            list(f, stream, y, a, b, n) {
                let mut list = Args::new();
                list.push(&mut *y).push(&*a).push(&*b).push(2f32).push(n);
                unfollowed!(f, stream = stream, elements = n, block = 256, target = sm_75.., args = list)
            }
        }
    }

    fn against_the_builder(title: &str, stream: &Arc<CudaStream>, kernels: &[CudaFunction]) {
        const CONTENDERS: usize = 12;
        let contenders: [_; CONTENDERS] = [
            ("the builder", Bench::builder as fn(&mut _) -> f64),
            ("only binding and launching", Bench::least),
            ("launch!", Bench::ours),
            ("with block = auto", Bench::auto),
            ("with a new Args", Bench::list),
            ("with another block each time", Bench::new_block),
            ("with another `shared` each time", Bench::new_shared),
            ("with a cluster", Bench::cluster),
            ("cooperative", Bench::cooperative),
            ("with grid = auto", Bench::auto_grid),
            ("repeated, with the dry run", Bench::repeated),
            ("the builder with launch_config!", Bench::configured),
        ];
        // Each has its own kernels, so that none changes what is cached for another.
        let mut benches: Vec<_> = kernels.chunks(8).take(CONTENDERS).map(|own| Bench::new(stream, own)).collect();
        let all = race::<CONTENDERS>(ROUNDS, |at| contenders[at].1(&mut benches[at]));
        let [builder, _, ours, .., repeated, _] = &all;
        println!("{title}: the builder takes {:.1} ns", builder.median());
        let more = repeated.against(ours, |repeated, ours| repeated - ours);
        for ((name, _), laps) in contenders.iter().zip(&all).skip(1) {
            println!("  {name}: {:.1} ns, ratio {}", laps.median(), laps.over(builder));
        }
        println!("  the dry run adds {more} ns to a repeated launch");
    }

    /// Each launch of `axpy` has another length, and so is followed.
    fn new_to_the_dry_run(stream: &Arc<CudaStream>) {
        const LONGEST: usize = 1 << 24;
        let (k, mut n) = (work::load(stream.context()).unwrap(), LONGEST);
        let [mut y, x] = [0; 2].map(|_| stream.alloc_zeros::<f32>(LONGEST).unwrap());
        let [laps] = race(ROUNDS, |_| {
            nanoseconds_each(20, |_| {
                n -= 1;
                unsafe { launch!(k.axpy, elements = n, block = 256, dry_run = true, args = (&mut y, &x, 2f32, n)) }
                    .unwrap();
            })
        });
        println!("a launch of axpy that is new to the dry run: {:.0} ns", laps.median());
    }

    /// Cores that share execution units slow each other down too, which only binding and launching shows.
    fn on_threads(kernels: &[CudaFunction]) {
        // Each thread has its own `CudaContext` of the one GPU, since cudarc writes to that on each call.
        let slowest = |count: usize, is_ours: bool| {
            let work = || {
                let stream = context(Device::Sm90).default_stream();
                let mut bench = Bench::new(&stream, kernels);
                (0..20).map(|_| if is_ours { bench.ours() } else { bench.least() }).sum::<f64>() / 20.0
            };
            std::thread::scope(|scope| {
                let threads: Vec<_> = (0..count).map(|_| scope.spawn(work)).collect();
                threads.into_iter().map(|thread| thread.join().unwrap()).fold(0.0, f64::max)
            })
        };
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(4);
        let [alone, together, least_alone, least_together] = race(31, |at| slowest([1, threads][at % 2], at < 2));
        println!("{threads} threads against 1, same kernels: ratio {}", together.over(&alone));
        println!("  only binding and launching: ratio {}", least_together.over(&least_alone));
    }

    pub(super) fn main() {
        let shared = context(Device::Sm90);
        let kernels: Vec<_> = (0..10_000).map(|_| known_kernel(&shared, "u64 u64 u64 f32 u64", "", "")).collect();
        let (stream, eight) = (shared.default_stream(), &kernels[..8]);
        against_the_builder("default stream", &stream, &kernels);

        let plain: Vec<_> = (0..8).map(|_| kernel(&shared, "u64 u64 u64 f32 u64", "", "")).collect();
        let mut benches = [eight, &kernels[..1000], &kernels, &plain].map(|kernels| Bench::new(&stream, kernels));
        let [few, thousand, many, plain] = race(ROUNDS, |contender| benches[contender].ours());
        for (name, laps) in [("1,000 kernels", thousand), ("10,000 kernels", many), ("8 plain functions", plain)] {
            println!("{name} against 8 of a known image: {:.1} ns, ratio {}", laps.median(), laps.over(&few));
        }

        new_to_the_dry_run(&stream);
        on_threads(eight);
        against_the_builder("created stream, with events", &shared.new_stream().unwrap(), &kernels);
    }
}
