//! Seeded launches near the limits, through `launch!` and through the raw driver.

use std::collections::BTreeMap;
use std::ptr::null_mut;
use std::sync::Arc;

use fastrand::Rng;
use launch_runtime::cudarc::driver::sys::{self, CUfunction_attribute as Attribute, CUresult};
use launch_runtime::cudarc::driver::{CudaContext, CudaFunction, CudaStream, result};
use launch_runtime::{Dim3, ErrorKind, LaunchError, Launched, launch};
use launch_tests::kernel;

use crate::{cubin, directives, gpu, lz4, zstd};

#[derive(Clone, Copy, Debug)]
struct Launch {
    grid: Dim3,
    block: Dim3,
    shared: u32,
    cluster: Option<Dim3>,
    non_portable: bool,
    cooperative: bool,
}

macro_rules! checked {
    ($kernel:expr, $stream:expr, $launch:expr) => {{
        let Launch { grid, block, shared, cluster, non_portable, cooperative } = $launch;
        match cluster {
            None => unsafe {
                launch!(
                    $kernel,
                    stream = $stream,
                    grid = grid,
                    block = block,
                    shared = shared,
                    cooperative = cooperative,
                    dry_run = false,
                    non_portable_cluster = non_portable
                )
            },
            Some(cluster) => unsafe {
                launch!(
                    $kernel,
                    stream = $stream,
                    grid = grid,
                    block = block,
                    shared = shared,
                    cooperative = cooperative,
                    dry_run = false,
                    non_portable_cluster = non_portable,
                    cluster = cluster
                )
            },
        }
    }};
}

impl Launch {
    /// Mostly legal, with one or two numbers at or just past a limit of `function`.
    fn near_limits(rng: &mut Rng, function: &CudaFunction, sms: u32) -> Self {
        let mut pick = |choices: &[u32]| choices[rng.usize(..choices.len())];
        let most = function.max_threads_per_block().unwrap() as u32;
        let room = function.get_attribute(Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES).unwrap() as u32;
        let default_room = 49152 - function.shared_size_bytes().unwrap() as u32;
        let block = match pick(&[0, 0, 0, 1, 1, 2, 3]) {
            0 => Dim3::new(pick(&[1, 32, 128, 128]), 1, 1),
            1 => Dim3::new(most + pick(&[0, 1, 1, 2, 33]) - 1, 1, 1),
            2 => Dim3::new(pick(&[0, 1, 16, 16, 33]), pick(&[1, 8, 8, 32, 1024, 1025]), pick(&[1, 2, 2])),
            _ => Dim3::new(pick(&[1, 2, 16]), 1, pick(&[0, 63, 64, 65])),
        };
        let shared = pick(&[0, 0, 0, 0, 0, 8000, default_room, default_room + 1, 100_000, room, room + 1]);
        let cluster = (pick(&[0, 0, 1]) == 1).then(|| {
            Dim3::new(pick(&[1, 2, 2, 2, 3, 4, 8, 9, 16, 17]), pick(&[1, 1, 1, 1, 2, 2, 0]), pick(&[1, 1, 1, 2]))
        });
        let step = cluster.unwrap_or(Dim3::new(2, 2, 2));
        let mut launch = Self {
            grid: step,
            block,
            shared,
            cluster,
            non_portable: pick(&[0, 0, 1]) == 1,
            cooperative: pick(&[0, 0, 0, 1]) == 1,
        };
        launch.grid = match pick(&[0, 0, 0, 0, 1, 2]) {
            _ if launch.cooperative => {
                let per_sm = function.occupancy_max_active_blocks_per_multiprocessor(
                    block.volume() as u32,
                    shared as usize,
                    None,
                );
                let (blocks, mut clusters) = (per_sm.unwrap_or(1) * sms, 0);
                launch.with_config(null_mut(), |config| unsafe {
                    sys::cuOccupancyMaxActiveClusters(&raw mut clusters, function.cu_function(), config)
                });
                match cluster {
                    Some(size) => Dim3 { x: size.x * (clusters as u32 + pick(&[0, 0, 1])), ..size },
                    None => Dim3::new(pick(&[blocks, blocks, blocks + 1, blocks + 2, 1056, 1058, 132]), 1, 1),
                }
            }
            0 => Dim3::new(step.x * pick(&[1, 2, 5]), step.y * pick(&[1, 3]), step.z),
            1 => Dim3::new(pick(&[0, 1, 3, 4, 1 << 31, u32::MAX]), pick(&[1, 2, 3]), pick(&[1, 2])),
            _ if pick(&[0, 1]) == 0 => Dim3 { y: pick(&[65534, 65535, 65536]), ..step },
            _ => Dim3 { z: pick(&[65534, 65535, 65536]), ..step },
        };
        launch
    }

    fn with_config(&self, stream: sys::CUstream, call: impl FnOnce(&sys::CUlaunchConfig) -> CUresult) -> CUresult {
        let attribute = |id, first: [u32; 3]| {
            let mut attribute = sys::CUlaunchAttribute { id, pad: [0; 4], value: unsafe { std::mem::zeroed() } };
            unsafe { (&raw mut attribute.value).cast::<[u32; 3]>().write(first) };
            attribute
        };
        let cluster = self.cluster.map(|Dim3 { x, y, z }| {
            attribute(sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, [x, y, z])
        });
        let cooperative =
            self.cooperative.then(|| attribute(sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_COOPERATIVE, [1, 0, 0]));
        let mut attributes: Vec<_> = cluster.into_iter().chain(cooperative).collect();
        call(&sys::CUlaunchConfig {
            gridDimX: self.grid.x,
            gridDimY: self.grid.y,
            gridDimZ: self.grid.z,
            blockDimX: self.block.x,
            blockDimY: self.block.y,
            blockDimZ: self.block.z,
            sharedMemBytes: self.shared,
            hStream: stream,
            attrs: attributes.as_mut_ptr(),
            numAttrs: attributes.len() as u32,
        })
    }

    fn raw(&self, function: &CudaFunction, stream: &CudaStream) -> CUresult {
        function
            .set_attribute(Attribute::CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, self.non_portable.into())
            .unwrap();
        self.with_config(stream.cu_stream(), |config| unsafe {
            sys::cuLaunchKernelEx(config, function.cu_function(), null_mut(), null_mut())
        })
    }
}

/// The raw driver gets its own copy of each kernel, so that it sets no attribute for `launch!`.
fn opted_in(function: CudaFunction) -> CudaFunction {
    let most =
        launch_runtime::gpu(0).unwrap().limits.shared_per_block_optin as i32 - function.shared_size_bytes().unwrap();
    function.set_attribute(Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most).unwrap();
    function
}

/// A body that keeps `live` registers and `shared` bytes, behind a branch that no thread takes.
fn body(live: u32, shared: u32) -> String {
    let each = |line: &dyn Fn(u32) -> String| (0..live).map(line).collect::<String>();
    let loads = each(&|at| format!("ld.volatile.shared.u32 %r{at}, [tile];\n"));
    let stores = each(&|at| format!("st.volatile.shared.u32 [tile], %r{};\n", live - 1 - at));
    let skip = "mov.u32 %r0, %smid;\nsetp.lt.u32 %p, %r0, 100000;\n@%p ret;";
    format!(".shared .align 4 .b8 tile[{shared}];\n.reg .pred %p;\n.reg .b32 %r<300>;\n{skip}\n{loads}{stores}")
}

#[derive(Default)]
struct Tally {
    counts: BTreeMap<String, usize>,
    disagreements: Vec<String>,
}

impl Tally {
    fn compare(
        &mut self,
        name: &str,
        launch: Launch,
        ours: Result<Launched, LaunchError>,
        raw: CUresult,
        may_miss: bool,
    ) {
        let verdict = match (&ours, raw) {
            (Ok(_), CUresult::CUDA_SUCCESS) => "both accept".to_owned(),
            (Err(error), raw) if raw != CUresult::CUDA_SUCCESS && error.kind() == ErrorKind::Illegal => {
                format!("both refuse: {}", error.violations()[0].rule().name())
            }
            (Err(error), raw) if raw != CUresult::CUDA_SUCCESS && error.kind() == ErrorKind::Driver && may_miss => {
                "left to the driver: .reqntid".to_owned()
            }
            _ => {
                self.disagreements.push(format!("{name} {launch:?}: raw {raw:?}, ours {ours:?}"));
                "disagree".to_owned()
            }
        };
        *self.counts.entry(verdict).or_default() += 1;
    }

    fn finish(self, context: &Arc<CudaContext>, least_accepted: usize) {
        context.synchronize().unwrap();
        println!("{} launches: {:#?}", self.counts.values().sum::<usize>(), self.counts);
        assert!(self.disagreements.is_empty(), "{}", self.disagreements[..self.disagreements.len().min(12)].join("\n"));
        assert!(self.counts["both accept"] >= least_accepted);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn plain_functions_agree_with_the_driver() {
    let gpu = gpu();
    let (stream, sms) = (gpu.context.new_stream().unwrap(), launch_runtime::gpu(0).unwrap().sms.unwrap());
    let light = [
        "",
        ".maxntid 256",
        ".maxntid 7, 5",
        ".reqntid 128",
        ".reqntid 16, 8, 2",
        ".explicitcluster",
        ".maxclusterrank 4",
        ".explicitcluster .reqnctapercluster 2",
        ".reqnctapercluster 2, 2, 2",
        ".reqnctapercluster 16",
    ];
    let mut sources: Vec<(&str, String)> = light.map(|directives| (directives, String::new())).into();
    sources.extend(
        [(40, 4), (62, 772), (70, 4), (90, 14184), (120, 4), (160, 24980), (240, 4), (2, 49152)]
            .map(|(live, shared)| ("", body(live, shared))),
    );
    sources.extend([(".maxntid 192", body(100, 4)), ("", "bar.sync 15;".to_owned())]);

    let (mut rng, mut tally) = (Rng::with_seed(6), Tally::default());
    for (directives, body) in sources {
        let (ours, raw) =
            (kernel(&gpu.context, "", directives, &body), opted_in(kernel(&gpu.context, "", directives, &body)));
        let name = format!("{directives} with {} registers", raw.num_regs().unwrap());
        for _ in 0..1000 {
            let launch = Launch::near_limits(&mut rng, &raw, sms);
            tally.compare(
                &name,
                launch,
                checked!(ours, stream, launch),
                launch.raw(&raw, &stream),
                directives.contains(".reqntid"),
            );
        }
    }
    tally.finish(&gpu.context, 2000);
}

#[test]
#[ignore = "needs a GPU"]
fn typed_kernels_leave_nothing_to_the_driver() {
    let gpu = gpu();
    let (stream, sms) = (gpu.context.new_stream().unwrap(), launch_runtime::gpu(0).unwrap().sms.unwrap());
    let (mut rng, mut tally) = (Rng::with_seed(7), Tally::default());
    macro_rules! each {
        ($module:ident: $($name:ident),+) => {$(
            let [k, copies] = [0; 2].map(|_| $module::load(&gpu.context).unwrap());
            let raw = opted_in(copies.$name.function().clone());
            for _ in 0..1000 {
                let launch = Launch::near_limits(&mut rng, &raw, sms);
                tally.compare(stringify!($name), launch, checked!(k.$name, stream, launch), launch.raw(&raw, &stream), false);
            }
        )+};
    }
    each!(directives: at_most_256, exactly_128, exactly_16x8x2, pairs, small_clusters, static_40k);
    each!(cubin: heavy, bounded, tiled, pairs);
    each!(lz4: uneven, dynamic, pairs);
    each!(zstd: heavy, both_kinds, pairs);
    tally.finish(&gpu.context, 500);
}

#[test]
#[ignore = "needs a GPU"]
fn the_longest_grid_and_a_grid_of_clusters_launch() {
    let gpu = gpu();
    unsafe { launch!(kernel(&gpu.context, "", "", ""), grid = i32::MAX, block = 1) }.unwrap();

    let mut version = 0;
    unsafe { sys::cuDriverGetVersion(&raw mut version) }.result().unwrap();
    if version >= 13000 {
        let ptx =
            ".version 9.0\n.target sm_90\n.entry k() .reqntid 32 .reqnctapercluster 2 .blocksareclusters { ret; }";
        let f = gpu.context.load_module(ptx.into()).unwrap().load_function("k").unwrap();
        assert_eq!(unsafe { launch!(f, grid = 3, block = 32) }.unwrap().grid().x, 3);
        unsafe { launch!(f, grid = auto, block = 32, cooperative = true) }.unwrap();
    }
    result::ctx::synchronize().unwrap();
}
