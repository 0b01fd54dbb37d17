//! On a real GPU of sm_90 or later: the host's time for a launch, and the kernel's with `block = auto`.

use std::error::Error;
use std::ffi::c_void;
use std::hint::black_box;
use std::sync::Arc;

use launch_runtime::cudarc::driver::sys::CUevent_flags;
use launch_runtime::cudarc::driver::{CudaContext, CudaStream, DevicePtr, LaunchConfig, PushKernelArg, result};
use launch_runtime::{Dim3, Launched, gpu, kernels, launch};
use launch_tests::race::{nanoseconds_each, race};

kernels!(mod work = "kernels/work.ptx");

fn main() -> Result<(), Box<dyn Error>> {
    if let Err(error) = gpu(0) {
        println!("skipped: {error}");
        return Ok(());
    }
    let context = CudaContext::new(0)?;
    let k = work::load(&context)?;
    println!("{}", context.name()?);
    host_time("default stream", &k, &context.default_stream());
    host_time("created stream", &k, &context.new_stream()?);
    block_sizes(&k, &context.default_stream())
}

/// Each lap is shorter than the driver's queue, and starts with it empty.
fn host_time(title: &str, k: &work::Kernels, stream: &Arc<CudaStream>) {
    const LAUNCHES: usize = 100;
    let (f, [mut y, a, b]) = (k.nothing.function(), [0; 3].map(|_| stream.alloc_zeros::<f32>(1).unwrap()));
    let addresses = [&y, &a, &b].map(|buffer| buffer.device_ptr(stream).0);
    let grid = |n: usize| (n.div_ceil(256) as u32, 1, 1);
    let plain = stream
        .context()
        .load_module(include_str!("../kernels/work.ptx").into())
        .unwrap()
        .load_function("nothing")
        .unwrap();
    let [raw, builder, ours @ ..] = race::<9>(2001, |contender| {
        stream.synchronize().unwrap();
        nanoseconds_each(LAUNCHES, |at| {
            let (n, scale) = (black_box(100 + at), 2f32);
            macro_rules! ours {
                ($f:ident, $($keys:tt)+) => {
                    _ = unsafe { launch!($f, stream = stream, $($keys)+, target = sm_90, args = (&mut y, &a, &b, scale, n)) }.unwrap()
                };
            }
            match contender {
                0 => {
                    let [y, a, b] = addresses.each_ref().map(|address| std::ptr::from_ref(address) as *mut c_void);
                    let mut table = [y, a, b, &raw const scale as *mut c_void, &raw const n as *mut c_void];
                    unsafe {
                        result::launch_kernel(f.cu_function(), grid(n), (256, 1, 1), 0, stream.cu_stream(), &mut table)
                    }
                    .unwrap();
                }
                1 => {
                    let config = LaunchConfig { grid_dim: grid(n), block_dim: (256, 1, 1), shared_mem_bytes: 0 };
                    unsafe { stream.launch_builder(f).arg(&mut y).arg(&a).arg(&b).arg(&scale).arg(&n).launch(config) }
                        .unwrap();
                }
                2 => ours!(f, elements = n, block = 256),
                3 => ours!(plain, elements = n, block = 256),
                4 => ours!(f, elements = n, block = auto),
                5 => ours!(f, grid = 2, block = 256, cluster = 2),
                6 => ours!(f, grid = 1, block = 256, cooperative = true),
                7 => ours!(f, grid = auto, elements = n, block = 256),
                _ => ours!(f, elements = n, block = 256, dry_run = true),
            }
        })
    });
    println!("{title}: raw {:.0} ns, builder {:.0} ns", raw.median(), builder.median());
    for (name, laps) in [
        "a known image",
        "a plain function",
        "block = auto",
        "a cluster",
        "cooperative",
        "grid = auto",
        "repeated, with the dry run",
    ]
    .iter()
    .zip(&ours)
    {
        println!(
            "  {name}: {:.0} ns, against raw {}, against the builder {}",
            laps.median(),
            laps.over(&raw),
            laps.over(&builder)
        );
    }
}

/// Times `run` with `auto`, which is `None`, and with each of `blocks`.
fn compare<const N: usize>(
    name: &str,
    stream: &CudaStream,
    blocks: [Option<Dim3>; N],
    mut run: impl FnMut(Option<Dim3>) -> Launched,
) {
    let timed = Some(CUevent_flags::CU_EVENT_DEFAULT);
    let laps: [_; N] = race(31, |contender| {
        // The first run keeps the GPU busy while the timed one is submitted.
        run(blocks[contender]);
        let start = stream.record_event(timed).unwrap();
        run(blocks[contender]);
        f64::from(start.elapsed_ms(&stream.record_event(timed).unwrap()).unwrap()) * 1e3
    });
    let by_hand = || blocks.iter().zip(&laps).filter_map(|(block, laps)| Some(((*block)?, laps)));
    let (best, best_laps) = by_hand().min_by(|a, b| a.1.median().total_cmp(&b.1.median())).unwrap();
    println!("{name}: auto picks {}, the best is {best}, ratio {}", run(None).block(), laps[0].over(best_laps));
    println!(
        "  µs:{}",
        by_hand().map(|(block, laps)| format!(" {}x{}={:.0}", block.x, block.y, laps.median())).collect::<String>()
    );
}

fn block_sizes(k: &work::Kernels, stream: &Arc<CudaStream>) -> Result<(), Box<dyn Error>> {
    const SIDE: u32 = 8192;
    const N: usize = (SIDE * SIDE) as usize;
    let mut rng = fastrand::Rng::with_seed(10);
    let indexes = stream.clone_htod(&(0..N).map(|_| rng.u32(..SIDE * SIDE)).collect::<Vec<_>>())?;
    let (mut out, x) = (stream.alloc_zeros::<f32>(N)?, stream.alloc_zeros::<f32>(N)?);
    macro_rules! contest {
        ($kernel:ident, $blocks:expr, $elements:expr, $args:tt) => {
            compare(stringify!($kernel), stream, $blocks, |block| {
                match block {
                    Some(block) => unsafe { launch!(k.$kernel, elements = $elements, block = block, args = $args) },
                    None => unsafe { launch!(k.$kernel, elements = $elements, block = auto, args = $args) },
                }
                .unwrap()
            })
        };
    }
    let row = |threads: u32| (threads > 0).then_some(Dim3::new(threads, 1, 1));
    let rows = [0, 32, 64, 128, 256, 512, 1024].map(row);
    contest!(axpy, rows, N, (&mut out, &x, 2f32, N));
    contest!(gather, rows, N, (&mut out, &x, &indexes, N));
    contest!(escape_time, rows, N, (&mut out, N));

    // Every block of 128 to 1024 threads that is at least 16 wide.
    let mut tiles = (7..=10).flat_map(|threads| (4..=threads).map(move |x| Dim3::new(1 << x, 1 << (threads - x), 1)));
    let tiles: [_; 23] = std::array::from_fn(|at| if at == 0 { None } else { tiles.next() });
    contest!(stencil, tiles, (SIDE, SIDE), (&mut out, &x, SIDE, SIDE));

    println!("many_registers has {} registers", k.many_registers.function().num_regs()?);
    contest!(many_registers, [0, 32, 64, 128, 256].map(row), N / 16, (&mut out, &x, 16u32, N / 16));
    Ok(())
}
