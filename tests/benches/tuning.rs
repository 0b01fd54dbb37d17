//! On a real GPU of sm_90 or later: the blocks of `auto` and of `tune` against the best power of two.

use std::error::Error;

use launch_runtime::cudarc::driver::sys::CUevent_flags;
use launch_runtime::cudarc::driver::{CudaContext, CudaStream};
use launch_runtime::{Dim3, LaunchError, Launched, gpu, kernels, launch};
use launch_tests::race::{Spread, race};

kernels!(mod work = "kernels/work.ptx");
kernels!(mod shapes = "kernels/shapes.ptx");

#[derive(Clone, Copy)]
enum Block {
    Auto,
    Tuned,
    Given(Dim3),
}

/// Each block of powers of two with 32 to 1024 threads on `rank` axes.
fn blocks(rank: usize) -> impl Iterator<Item = Dim3> {
    let powers = move |axis: usize| (0..if axis < rank { 11 } else { 1 }).map(|power| 1 << power);
    let all = powers(0).flat_map(move |x| powers(1).flat_map(move |y| powers(2).map(move |z| Dim3::new(x, y, z))));
    all.filter(|block| (32..=1024).contains(&block.volume()))
}

fn compare(name: &str, stream: &CudaStream, rank: usize, mut run: impl FnMut(Block) -> Result<Launched, LaunchError>) {
    let (auto, timed) = (run(Block::Auto).unwrap().block(), Some(CUevent_flags::CU_EVENT_DEFAULT));
    // The host looks at the GPU now and then, as a program that reads results does.
    let tune = |at: usize| {
        if at % 10 == 9 {
            stream.synchronize().unwrap();
        }
        (at + 1, run(Block::Tuned).unwrap())
    };
    let (launches, tuned) = (0..).map(tune).find(|(_, launched)| launched.is_settled()).unwrap();
    let mut time = |block| {
        // The first run keeps the GPU busy while the timed one is submitted.
        run(Block::Given(block)).ok()?;
        let start = stream.record_event(timed).unwrap();
        run(Block::Given(block)).ok()?;
        Some(f64::from(start.elapsed_ms(&stream.record_event(timed).unwrap()).unwrap()) * 1e3)
    };
    let median = |block| Some((block, Spread::of([time(block)?, time(block)?, time(block)?]).median));
    let (best, _) = blocks(rank).filter_map(median).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    let tuned = tuned.block();
    let [of_best, of_auto, of_tuned] = race(15, |contender| time([best, auto, tuned][contender]).unwrap());
    println!(
        "{name}: best {best}, {:.0} µs; auto {auto}, {}; tuned in {launches} launches {tuned}, {}",
        of_best.median(),
        of_auto.over(&of_best),
        of_tuned.over(&of_best)
    );
}

fn main() -> Result<(), Box<dyn Error>> {
    const SIDE: u32 = 8192;
    const N: usize = (SIDE * SIDE) as usize;
    if let Err(error) = gpu(0) {
        println!("skipped: {error}");
        return Ok(());
    }
    let context = CudaContext::new(0)?;
    let (work, shapes, stream) = (work::load(&context)?, shapes::load(&context)?, context.default_stream());
    let mut rng = fastrand::Rng::with_seed(10);
    let indexes = stream.clone_htod(&(0..N).map(|_| rng.u32(..SIDE * SIDE)).collect::<Vec<_>>())?;
    let (mut out, x) = (stream.alloc_zeros::<f32>(N)?, stream.alloc_zeros::<f32>(N)?);
    macro_rules! contest {
        ($kernel:expr, $rank:literal, $($keys:tt)+) => {
            compare(stringify!($kernel), &stream, $rank, |block| unsafe {
                match block {
                    Block::Auto => launch!($kernel, block = auto, $($keys)+),
                    Block::Tuned => launch!($kernel, block = auto, tune = true, $($keys)+),
                    Block::Given(block) => launch!($kernel, block = block, $($keys)+),
                }
            })
        };
    }
    println!("{}", context.name()?);
    contest!(shapes.transpose, 2, elements = (SIDE, SIDE), args = (&mut out, &x, SIDE));
    contest!(shapes.row_sums, 1, elements = SIDE, args = (&mut out, &x, SIDE));
    contest!(shapes.tiled_product, 2, elements = (256, 256), args = (&mut out, &x, 1024u32));
    contest!(shapes.pack_triangle, 2, elements = (SIDE, SIDE), args = (&mut out, &x, SIDE));
    contest!(shapes.column_sums, 1, elements = SIDE, args = (&mut out, &x, SIDE));
    contest!(shapes.laplace_3d, 3, elements = (400, 400, 400), args = (&mut out, &x, 400u32));
    contest!(
        shapes.total,
        1,
        grid = auto,
        elements = N,
        shared = |block| block.x * 4,
        args = (&mut out, &x, SIDE * SIDE)
    );
    contest!(work.axpy, 1, elements = N, args = (&mut out, &x, 2f32, N));
    contest!(work.gather, 1, elements = N, args = (&mut out, &x, &indexes, N));
    contest!(work.escape_time, 1, elements = N, args = (&mut out, N));
    contest!(work.stencil, 2, elements = (SIDE, SIDE), args = (&mut out, &x, SIDE, SIDE));
    contest!(work.many_registers, 1, elements = N / 16, args = (&mut out, &x, 16u32, N / 16));
    Ok(())
}
