//! `tune = true` on a real GPU. The benchmark `tuning` shows how good its blocks are.

use std::process::Command;

use launch_runtime::cudarc::driver::CudaSlice;
use launch_runtime::{Launched, launch, load_module};

use crate::capture::capture;
use crate::{gpu, shapes, work};

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_that_works_in_place_gives_the_same_tuned() {
    let gpu = gpu();
    let (k, stream, n) = (work::load(&gpu.context).unwrap(), gpu.context.new_stream().unwrap(), 3_000_001usize);
    let run = |tune| {
        let mut values = stream.clone_htod(&Vec::from_iter(0..n as u32)).unwrap();
        let mut add = |at: u32| unsafe {
            launch!(k.add, elements = n, block = auto, tune = tune, args = (&mut values, None, at, n))
        };
        (0..120).for_each(|at| _ = add(at).unwrap());
        stream.synchronize().unwrap();
        assert!(add(0).unwrap().is_settled());
        stream.clone_dtoh(&values).unwrap()
    };
    assert!(run(true) == run(false));
}

#[test]
#[ignore = "needs a GPU"]
fn a_product_with_tiles_of_16_is_right_in_every_tuned_launch() {
    let gpu = gpu();
    let module = load_module(&gpu.context, include_str!("../../kernels/threads/kernels.ptx")).unwrap();
    let (matmul, stream, (m, n, k)) =
        (module.load_function("matmul").unwrap(), gpu.context.default_stream(), (301, 203, 57));
    // Small integers, so that each sum is exact in any order.
    let numbers = |count: usize, period: usize| Vec::from_iter((0..count).map(|at| (at % period + 1) as f32));
    let (a, b) = (numbers(m * k, 7), numbers(k * n, 11));
    let element = |at: usize| (0..k).map(|i| a[at / n * k + i] * b[i * n + at % n]).sum::<f32>();
    let (expected, [a, b]) =
        (Vec::from_iter((0..m * n).map(element)), [&a, &b].map(|host| stream.clone_htod(host).unwrap()));
    for round in 0..100 {
        let (mut c, sizes) = (stream.alloc_zeros::<f32>(m * n).unwrap(), [m, n, k].map(|size| size as i32));
        let launched = unsafe {
            launch!(
                matmul,
                elements = (n, m),
                block = auto,
                tune = true,
                args = (&mut c, &a, &b, sizes[0], sizes[1], sizes[2])
            )
        };
        let block = launched.unwrap().block();
        assert!(stream.clone_dtoh(&c).unwrap() == expected, "launch {round}, with block {block}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_search_leaves_captures_usable() {
    let gpu = gpu();
    unsafe { gpu.context.disable_event_tracking() };
    let (k, n) = (work::load(&gpu.context).unwrap(), 100_000usize);
    let streams = [0; 2].map(|_| gpu.context.new_stream().unwrap());
    let [mut captured, mut beside] = streams.each_ref().map(|stream| stream.alloc_zeros::<u32>(n).unwrap());
    let add = |values: &mut CudaSlice<u32>| {
        _ = unsafe { launch!(k.add, elements = n, block = auto, tune = true, args = (values, None, 1u32, n)) }.unwrap()
    };
    add(&mut beside);
    let graph = capture(&streams[0], || {
        for _ in 0..100 {
            add(&mut captured);
            add(&mut beside);
        }
    });
    graph.launch().unwrap();
    assert_eq!(streams[0].clone_dtoh(&captured).unwrap(), vec![100; n]);
    assert_eq!(streams[1].clone_dtoh(&beside).unwrap(), vec![101; n]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_second_process_starts_with_the_stored_block() {
    let gpu = gpu();
    if std::env::var_os("LAUNCH_TUNING").is_some() {
        let (k, stream) = (shapes::load(&gpu.context).unwrap(), gpu.context.default_stream());
        let [mut out, x] = [0; 2].map(|_| stream.alloc_zeros::<f32>(1 << 24).unwrap());
        let transpose = |_| -> Launched {
            stream.synchronize().unwrap();
            unsafe {
                launch!(k.transpose, elements = (4096, 4096), block = auto, tune = true, args = (&mut out, &x, 4096u32))
            }
            .unwrap()
        };
        let (before, launched) =
            (0..100).map(transpose).enumerate().find(|(_, launched)| launched.is_settled()).unwrap();
        return println!("> {before} {} <", launched.block());
    }
    let path = std::env::temp_dir().join(format!("launch-tuning-{}.json", std::process::id()));
    let [first, second] = [0; 2].map(|_| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let output = command
            .args(["a_second_process", "--ignored", "--nocapture"])
            .env("LAUNCH_TUNING", &path)
            .output()
            .unwrap();
        String::from_utf8(output.stdout).unwrap().split(['>', '<']).nth(1).unwrap().trim().to_owned()
    });
    let (launches, block) = first.split_once(' ').unwrap();
    assert!(launches != "0" && block != "(64, 4, 1)" && second == format!("0 {block}"), "{first}; {second}");
    [path.with_added_extension("lock"), path].into_iter().for_each(|path| std::fs::remove_file(path).unwrap());
}
