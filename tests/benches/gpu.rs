//! On a real GPU of sm_90 or later: the host's time for a launch, and the GPU's for dependent ones.

use std::error::Error;
use std::ffi::c_void;
use std::hint::black_box;
use std::sync::Arc;

use launch_runtime::cudarc::driver::sys::CUevent_flags;
use launch_runtime::cudarc::driver::{CudaContext, CudaStream, DevicePtr, LaunchConfig, PushKernelArg, result};
use launch_runtime::{Args, Loader, gpu, kernels, launch, launch_config};
use launch_tests::race::{nanoseconds_each, race};

kernels!(mod work = "kernels/work.ptx");
kernels!(mod fatbin = "kernels/images/lz4.fatbin");
kernels!(mod chain = "../examples/kernels/chain.ptx");

fn main() -> Result<(), Box<dyn Error>> {
    if let Err(error) = gpu(0) {
        println!("skipped: {error}");
        return Ok(());
    }
    let context = CudaContext::new(0)?;
    let k = work::load(&context)?;
    println!("{}", context.name()?);
    host_time("default stream", &k, &context.default_stream());
    chain("default stream", &context.default_stream())?;
    let created = context.new_stream()?;
    host_time("created stream", &k, &created);
    chain("created stream", &created)
}

/// The contenders after a raw launch and cudarc's builder.
const OURS: [&str; 16] = [
    "a known image",
    "a plain function",
    "another block each time",
    "block = auto",
    "tune, once settled",
    "grid = auto",
    "a cluster",
    "cooperative",
    "repeated, with the dry run",
    "a new Args list",
    "a typed kernel of a fatbin, for a range of targets",
    "checked in full: two sites take turns",
    "guarded",
    "a safe launch",
    "with a tuple as a struct",
    "the builder with launch_config!",
];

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
    let safe = Loader::new(include_bytes!("../kernels/work.ptx")).load_safe(stream.context()).unwrap();
    let safe = safe.load_function("nothing").unwrap();
    let axpy = fatbin::load(stream.context()).unwrap().axpy;
    let [raw, builder, ours @ ..] = race::<{ 2 + OURS.len() }>(1001, |contender| {
        stream.synchronize().unwrap();
        nanoseconds_each(LAUNCHES, |at| {
            let (n, scale) = (black_box(100 + at), 2f32);
            macro_rules! ours {
                ($f:ident, $($keys:tt)+) => {
                    _ = unsafe { launch!($f, stream = stream, $($keys)+, target = sm_90, args = (&mut y, &a, &b, scale, n)) }.unwrap()
                };
            }
            let mut by_builder = |config| {
                unsafe { stream.launch_builder(f).arg(&mut y).arg(&a).arg(&b).arg(&scale).arg(&n).launch(config) }
                    .unwrap();
            };
            match contender {
                0 => {
                    let [y, a, b] = addresses.each_ref().map(|address| std::ptr::from_ref(address) as *mut c_void);
                    let mut table = [y, a, b, &raw const scale as *mut c_void, &raw const n as *mut c_void];
                    unsafe {
                        result::launch_kernel(f.cu_function(), grid(n), (256, 1, 1), 0, stream.cu_stream(), &mut table)
                    }
                    .unwrap();
                }
                1 => by_builder(LaunchConfig { grid_dim: grid(n), block_dim: (256, 1, 1), shared_mem_bytes: 0 }),
                2 => ours!(f, elements = n, block = 256),
                3 => ours!(plain, elements = n, block = 256),
                4 => ours!(f, elements = n, block = n + 100),
                5 => ours!(f, elements = n, block = auto),
                6 => ours!(f, elements = n, block = auto, tune = true),
                7 => ours!(f, grid = auto, elements = n, block = 256),
                8 => ours!(f, grid = 2, block = 256, cluster = 2),
                9 => ours!(f, grid = 1, block = 256, cooperative = true),
                10 => ours!(f, elements = n, block = 256, dry_run = true),
                11 => {
                    let mut list = Args::new();
                    list.push(&mut y).push(&a).push(&b).push(scale).push(n);
                    unsafe { launch!(f, stream = stream, elements = n, block = 256, target = sm_90, args = list) }
                        .unwrap();
                }
                12 => {
                    unsafe {
                        launch!(
                            axpy,
                            stream = stream,
                            elements = n,
                            block = 256,
                            target = sm_75..,
                            args = (&mut y, &a, scale, 0)
                        )
                    }
                    .unwrap();
                }
                13 if at % 2 == 0 => ours!(f, elements = n, block = 256),
                13 => ours!(f, grid = 1, block = 256),
                14 => ours!(f, elements = n, block = 256, checks = [guard]),
                15 => {
                    _ = launch!(
                        safe,
                        stream = stream,
                        elements = n,
                        block = 256,
                        target = sm_90,
                        args = (&mut y, &a, &b, scale, n)
                    )
                    .unwrap()
                }
                16 => {
                    unsafe {
                        launch!(
                            f,
                            stream = stream,
                            elements = n,
                            block = 256,
                            target = sm_90,
                            args = ((&mut y,), &a, &b, scale, n)
                        )
                    }
                    .unwrap();
                }
                _ => by_builder(launch_config!(elements = n, block = 256, target = sm_90).unwrap()),
            }
        })
    });
    println!("{title}: raw {:.0} ns, builder {:.0} ns", raw.median(), builder.median());
    for (name, laps) in OURS.iter().zip(&ours) {
        println!("  {name}: {:.0} ns, against the builder {}", laps.median(), laps.over(&builder));
    }
}

/// The GPU's time for each link of a chain whose kernels wait halfway.
fn chain(title: &str, stream: &Arc<CudaStream>) -> Result<(), Box<dyn Error>> {
    const LINKS: u32 = 200;
    let (k, n, timed) = (chain::load(stream.context())?, 8192usize, Some(CUevent_flags::CU_EVENT_DEFAULT));
    let mut values = stream.alloc_zeros::<u32>(n)?;
    let [ordinary, dependent] = race(31, |contender| {
        let start = stream.record_event(timed).unwrap();
        for _ in 0..LINKS {
            unsafe {
                launch!(
                    k.advance,
                    elements = n,
                    block = 128,
                    dependent = contender == 1,
                    args = (&mut values, 2000u32, n)
                )
            }
            .unwrap();
        }
        f64::from(start.elapsed_ms(&stream.record_event(timed).unwrap()).unwrap()) * 1e3 / f64::from(LINKS)
    });
    println!(
        "{title}: a link takes {:.1} µs, and if dependent {:.1}: {}",
        ordinary.median(),
        dependent.median(),
        dependent.over(&ordinary)
    );
    Ok(())
}
