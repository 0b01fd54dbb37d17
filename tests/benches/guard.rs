//! On a real GPU: the time of each kernel of `speed.cu` with a guard and as a safe launch, against its time with neither.
//!
//! With `--unguarded` it prints only the plain times, of fewer runs, for comparing with a run under `compute-sanitizer`.

use std::error::Error;
use std::sync::Arc;

use launch_runtime::cudarc::driver::sys::CUevent_flags;
use launch_runtime::cudarc::driver::{CudaContext, CudaSlice, CudaStream};
use launch_runtime::{Args, Checks, Loader, SafeFunction, gpu, launch};
use launch_tests::race::race;

/// The elements of each buffer.
const N: i32 = 1 << 24;
/// The side of a square of that many.
const SIDE: i32 = 1 << 12;

/// What follows the output buffer among a kernel's arguments.
#[derive(Clone, Copy)]
enum Given {
    Floats,
    Halves,
    /// Random integers below this.
    Below(i32),
    /// The starts of rows of 16 elements.
    RowStarts,
    Int(i32),
}

use Given::{Below, Floats, Halves, Int, RowStarts};

#[derive(Clone, Copy)]
struct Case {
    kernel: &'static str,
    grid: [i32; 2],
    block: [i32; 2],
    shared: u32,
    given: &'static [Given],
}

const fn row(kernel: &'static str, blocks: i32, given: &'static [Given]) -> Case {
    Case { kernel, grid: [blocks, 1], block: [256, 1], shared: 0, given }
}

const fn square(kernel: &'static str, side: i32, block: [i32; 2], given: &'static [Given]) -> Case {
    Case { kernel, grid: [side / block[0], side / block[1]], block, shared: 0, given }
}

const CASES: [Case; 24] = [
    row("saxpy", N / 256, &[Floats, Int(N)]),
    row("copy_vectors", 2048, &[Floats, Int(N)]),
    row("gelu", N / 256, &[Floats, Int(N)]),
    row("gather", N / 256, &[Floats, Below(N), Int(N)]),
    row("embedding", N / 1024, &[Floats, Below(N / 1024), Int(1024)]),
    row("histogram", 2048, &[Below(256), Int(N)]),
    row("sparse_rows", N / 16 / 256, &[Floats, Below(1 << 16), RowStarts, Floats, Int(N / 16)]),
    square("stencil", SIDE, [32, 8], &[Floats, Int(SIDE)]),
    square("laplacian", 256, [32, 8], &[Floats, Int(256)]),
    square("blur", SIDE, [32, 8], &[Floats, Int(SIDE), Int(2)]),
    square("blur_inside", SIDE, [32, 8], &[Floats, Int(SIDE)]),
    row("convolve", N / 256, &[Floats, Floats, Int(N), Int(32)]),
    square("transpose", SIDE, [16, 16], &[Floats, Int(SIDE)]),
    Case { block: [32, 8], ..square("transpose_tiles", SIDE, [32, 32], &[Floats, Int(SIDE)]) },
    Case { shared: 1024, ..row("reduce", N / 256, &[Floats, Int(N)]) },
    row("softmax", N / 1024 / 8, &[Floats, Int(1024)]),
    row("layer_norm", N / 2048, &[Floats, Floats, Int(2048)]),
    row("column_sums", (1 << 16) / 256, &[Floats, Int(256), Int(1 << 16)]),
    row("scan", N / 256, &[Floats]),
    square("product_naive", 1024, [16, 16], &[Floats, Floats, Int(1024)]),
    square("product_tiled", 1024, [16, 16], &[Floats, Floats, Int(1024)]),
    Case { grid: [2048 / 64, 2048 / 64], ..square("product_wmma", 2048, [128, 4], &[Halves, Halves, Int(2048)]) },
    Case { grid: [16, 16], ..row("sgemm", 0, &[Floats, Floats, Int(2048)]) },
    Case { shared: 4096, ..row("nbody", (1 << 15) / 256, &[Floats, Int(1 << 15)]) },
];

#[derive(Clone, Copy)]
enum Way {
    Plain,
    Guarded,
    Safe,
}

struct Inputs {
    floats: CudaSlice<f32>,
    halves: CudaSlice<half::f16>,
    /// One for each of a case's `given`.
    integers: Vec<CudaSlice<i32>>,
}

impl Case {
    fn integers(&self, stream: &Arc<CudaStream>) -> Vec<CudaSlice<i32>> {
        let mut rng = fastrand::Rng::with_seed(1);
        let host = self.given.iter().map(|given| match *given {
            Below(end) => Vec::from_iter((0..N).map(|_| rng.i32(0..end))),
            RowStarts => Vec::from_iter((0..=N).step_by(16)),
            _ => vec![0],
        });
        host.map(|host| stream.clone_htod(&host).unwrap()).collect()
    }

    fn launch(&self, f: &SafeFunction, way: Way, out: &mut CudaSlice<f32>, inputs: &Inputs) {
        let (Self { grid, block, shared, .. }, mut args) = (*self, Args::new());
        args.push(out);
        for (given, integers) in self.given.iter().zip(&inputs.integers) {
            match *given {
                Floats => args.push(&inputs.floats),
                Halves => args.push(&inputs.halves),
                Below(_) | RowStarts => args.push(integers),
                Int(value) => args.push(value),
            };
        }
        let plain = f.function();
        match way {
            Way::Plain => unsafe { launch!(plain, grid = grid, block = block, shared = shared, args = args) },
            Way::Guarded => unsafe {
                launch!(plain, grid = grid, block = block, shared = shared, checks = [guard], args = args)
            },
            Way::Safe => launch!(f, grid = grid, block = block, shared = shared, args = args),
        }
        .unwrap();
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    if let Err(error) = gpu(0) {
        println!("skipped: {error}");
        return Ok(());
    }
    let context = CudaContext::new(0)?;
    let module = Loader::new(include_bytes!("../kernels/guard/speed.ptx")).allow(Checks::STRICT).load_safe(&context)?;
    let (stream, mut rng) = (context.default_stream(), fastrand::Rng::with_seed(2));
    let host = Vec::from_iter((0..N).map(|_| rng.f32() - 0.5));
    let halves = stream.clone_htod(&Vec::from_iter(host.iter().copied().map(half::f16::from_f32)))?;
    let mut inputs = Inputs { floats: stream.clone_htod(&host)?, halves, integers: Vec::new() };
    let (mut out, mut ratios) = (stream.alloc_zeros::<f32>(N as usize)?, [const { Vec::new() }; 2]);
    println!("{}", context.name()?);
    for case in &CASES {
        let f = module.load_function(case.kernel)?;
        inputs.integers = case.integers(&stream);
        // The launch before the timed ones keeps the GPU busy while the host makes those.
        let mut microseconds = |way, launches: u32| {
            let now = || stream.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT)).unwrap();
            case.launch(&f, way, &mut out, &inputs);
            let start = now();
            (0..launches).for_each(|_| case.launch(&f, way, &mut out, &inputs));
            f64::from(start.elapsed_ms(&now()).unwrap()) * 1e3 / f64::from(launches)
        };
        if std::env::args().any(|flag| flag == "--unguarded") {
            println!("{:16} {:9.1} µs", case.kernel, microseconds(Way::Plain, 1));
            continue;
        }
        let ways = [Way::Plain, Way::Guarded, Way::Safe];
        let [plain, guarded, safe] = race(15, |at| microseconds(ways[at], 5));
        let (guarded, safe) = (guarded.over(&plain), safe.over(&plain));
        println!("{:16} {:9.1} µs, guarded {guarded}, safe {safe}", case.kernel, plain.median());
        ratios.iter_mut().zip([guarded, safe]).for_each(|(all, ratio)| all.push(ratio.median));

        let [plain, others @ ..] = ways.map(|way| {
            stream.memset_zeros(&mut out).unwrap();
            case.launch(&f, way, &mut out, &inputs);
            Vec::from_iter(stream.clone_dtoh(&out).unwrap().into_iter().map(f32::to_bits))
        });
        assert!(others.iter().all(|bits| *bits == plain), "{} gives other bits with a guard", case.kernel);
    }
    for (name, ratios) in ["guarded", "safe"].into_iter().zip(ratios).filter(|(_, ratios)| !ratios.is_empty()) {
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!("{name}: geometric mean {mean:.3}, worst {:.3}", ratios.into_iter().fold(0.0, f64::max));
    }
    Ok(())
}
