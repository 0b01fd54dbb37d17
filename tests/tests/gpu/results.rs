//! Kernels compute what the CPU does.

use launch_runtime::{Args, Target, launch};

use crate::{gpu, work};

const N: usize = 100_003;

fn counting(n: usize) -> Vec<u32> {
    (0..n as u32).collect()
}

#[test]
#[ignore = "needs a GPU"]
fn the_device_reports_the_limits_of_its_row() {
    let found = launch_runtime::gpu(gpu().context.ordinal()).unwrap();
    assert_eq!(&found.limits, Target::new(found.capability).unwrap().limits());
}

#[test]
#[ignore = "needs a GPU"]
fn typed_untyped_and_listed_arguments() {
    let gpu = gpu();
    let (k, stream) = (work::load(&gpu.context).unwrap(), gpu.context.default_stream());
    let [mut y, x] = [0; 2].map(|_| stream.clone_htod(&counting(N)).unwrap());
    unsafe { launch!(k.add, elements = N, block = 256, args = (&mut y, None, 1u32, N)) }.unwrap();
    unsafe { launch!(k.add.function(), elements = N, block = auto, args = (&mut y, &x, 10u32, N)) }.unwrap();
    unsafe { launch!(k.add, elements = 0, block = 256, args = (&mut y, &x, 1000u32, N)) }.unwrap();
    let mut list = Args::new();
    list.push(&mut y).push(Some(&x)).push(100u32).push(N);
    unsafe { launch!(k.add, elements = N, block = 1024, target = sm_90, args = list) }.unwrap();
    assert!(stream.clone_dtoh(&y).unwrap().into_iter().eq(counting(N).into_iter().map(|i| 3 * i + 111)));
}

#[test]
#[ignore = "needs a GPU"]
fn auto_blocks_cover_each_element_once() {
    let gpu = gpu();
    let (k, stream) = (work::load(&gpu.context).unwrap(), gpu.context.default_stream());
    for (x, y, z) in [(1000u32, 1u32, 1u32), (333, 77, 1), (3, 600_000, 1), (37, 21, 130), (1, 1, 70_000)] {
        let n = (x * y * z) as usize;
        let mut out = stream.alloc_zeros::<u32>(n).unwrap();
        unsafe { launch!(k.index_3d, elements = (x, y, z), block = auto, args = (&mut out, x, y, z)) }.unwrap();
        assert!(stream.clone_dtoh(&out).unwrap() == counting(n), "{x} {y} {z}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn two_hundred_kib_of_shared_memory() {
    const WORDS: u32 = 200 * 1024 / 4;
    let gpu = gpu();
    let (k, stream) = (work::load(&gpu.context).unwrap(), gpu.context.default_stream());
    let mut values = stream.clone_htod(&counting(WORDS as usize)).unwrap();
    unsafe { launch!(k.reverse, grid = 1, block = 1024, shared = WORDS * 4, args = (&mut values, WORDS)) }.unwrap();
    assert!(stream.clone_dtoh(&values).unwrap().into_iter().eq((0..WORDS).rev()));
}

#[test]
#[ignore = "needs a GPU"]
fn blocks_of_a_cluster_read_each_others_shared_memory() {
    let gpu = gpu();
    let (k, stream) = (work::load(&gpu.context).unwrap(), gpu.context.default_stream());
    for size in [2, 8, 16] {
        let mut out = stream.alloc_zeros::<u32>(64).unwrap();
        unsafe {
            launch!(
                k.cluster_neighbour,
                grid = 64,
                block = 32,
                cluster = size,
                non_portable_cluster = size > 8,
                args = (&mut out,)
            )
        }
        .unwrap();
        assert!(
            stream
                .clone_dtoh(&out)
                .unwrap()
                .into_iter()
                .eq((0..64).map(|block| block / size * size + (block + 1) % size))
        );
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_cooperative_kernel_syncs_across_an_auto_grid() {
    let gpu = gpu();
    let (k, stream, n) = (work::load(&gpu.context).unwrap(), gpu.context.default_stream(), 3_000_000);
    for is_clustered in [false, true] {
        let (mut values, mut total) =
            (stream.clone_htod(&vec![3u32; n]).unwrap(), stream.alloc_zeros::<u32>(1).unwrap());
        let args = (&mut values, &mut total, n);
        let launched = match is_clustered {
            false => unsafe { launch!(k.broadcast_sum, grid = auto, block = auto, cooperative = true, args = args) },
            true => unsafe {
                launch!(k.broadcast_sum, grid = auto, block = 64, cluster = 4, cooperative = true, args = args)
            },
        };
        println!("{:?}", launched.unwrap());
        assert!(stream.clone_dtoh(&values).unwrap() == vec![9_000_000; n]);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn two_streams_share_a_buffer() {
    let gpu = gpu();
    let (k, writer, reader) =
        (work::load(&gpu.context).unwrap(), gpu.context.new_stream().unwrap(), gpu.context.new_stream().unwrap());
    let (mut shared, mut sums) = (writer.alloc_zeros::<u32>(1024).unwrap(), reader.alloc_zeros::<u32>(1024).unwrap());
    for round in 1..=20u32 {
        unsafe { launch!(k.slow_fill, elements = 1024, block = 256, args = (&mut shared, round, 1024usize)) }.unwrap();
        unsafe {
            launch!(k.add, stream = reader, elements = 1024, block = 256, args = (&mut sums, &shared, 0u32, 1024usize))
        }
        .unwrap();
    }
    assert_eq!(reader.clone_dtoh(&sums).unwrap(), [210; 1024]);
}

#[test]
#[ignore = "needs a GPU"]
fn the_host_waits_for_unified_memory_with_a_single_stream() {
    let gpu = gpu();
    let (k, mut values) =
        (work::load(&gpu.context).unwrap(), unsafe { gpu.context.alloc_unified::<u32>(1024, true) }.unwrap());
    for round in 1..=5u32 {
        unsafe { launch!(k.slow_fill, elements = 1024, block = 256, args = (&mut values, round, 1024usize)) }.unwrap();
        assert_eq!(values.as_slice().unwrap(), [round; 1024]);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn eight_threads_launch_at_once() {
    let gpu = gpu();
    let (context, k, start) = (&gpu.context, work::load(&gpu.context).unwrap(), std::sync::Barrier::new(8));
    let work = |words: u32| {
        let stream = context.new_stream().unwrap();
        let (mut values, n) = (stream.clone_htod(&counting(words as usize)).unwrap(), words as usize);
        start.wait();
        for _ in 0..101 {
            unsafe { launch!(k.reverse, grid = 1, block = 256, shared = words * 4, args = (&mut values, words)) }
                .unwrap();
            unsafe { launch!(k.add, elements = n, block = 128, args = (&mut values, None, 1u32, n)) }.unwrap();
        }
        assert!(stream.clone_dtoh(&values).unwrap().into_iter().eq((101..words + 101).rev()));
    };
    std::thread::scope(|scope| (1..=8).for_each(|thread| _ = scope.spawn(move || work(7000 * thread))));
}

#[test]
#[ignore = "needs a GPU"]
fn a_grid_of_clusters_has_a_thread_for_each_element() {
    launch_runtime::kernels!(mod grouped = "kernels/blocks-are-clusters.ptx");
    let gpu = gpu();
    let (k, stream) = (grouped::load(&gpu.context).unwrap(), gpu.context.default_stream());
    let threads = || {
        let mut counter = k.module().get_global("threads", &stream).unwrap();
        let bytes = stream.clone_dtoh(&counter).unwrap();
        stream.memset_zeros(&mut counter).unwrap();
        u32::from_le_bytes(bytes.try_into().unwrap())
    };
    assert_eq!((unsafe { launch!(k.count, elements = 1024) }.unwrap().grid().x, threads()), (4, 1024));
    assert_eq!((unsafe { launch!(k.count, grid = 4, elements = 1024) }.unwrap().grid().x, threads()), (4, 1024));
    let plain = gpu.context.load_module(include_str!("../../kernels/blocks-are-clusters.ptx").into()).unwrap();
    assert_eq!(
        unsafe { launch!(plain.load_function("count").unwrap(), elements = 1024, block = 128) }.unwrap().grid().x,
        4
    );
    let resident = unsafe { launch!(k.count, grid = auto, cooperative = true) }.unwrap().grid().x;
    assert_eq!(threads(), resident * 256);
}
