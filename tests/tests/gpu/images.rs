//! Kernels from cubins and fatbins, on a GPU of sm_90.

use launch_image::Image;
use launch_runtime::cudarc::driver::sys::CUfunction_attribute as Attribute;
use launch_runtime::{ErrorKind, Rule, launch, load_module};
use launch_tests::refused;

use crate::scanner::parameter_sizes;
use crate::{cubin, gpu, lz4, zstd};

#[test]
#[ignore = "needs a GPU"]
fn typed_kernels_of_each_format_compute() {
    let gpu = gpu();
    let (stream, n) = (gpu.context.default_stream(), 100_000);
    let host: Vec<_> = (0..n).map(|at| at as f32).collect();
    let (x, mut y) = (stream.clone_htod(&host).unwrap(), stream.alloc_zeros::<f32>(host.len()).unwrap());
    macro_rules! each {
        ($($module:ident),+) => {$(
            let k = $module::load(&gpu.context).unwrap();
            unsafe { launch!(k.axpy, elements = n, block = auto, target = sm_90, args = (&mut y, &x, 2f32, n)) }.unwrap();
        )+};
    }
    each!(cubin, lz4, zstd);
    assert!(stream.clone_dtoh(&y).unwrap().into_iter().eq(host.iter().map(|x| 6.0 * x)));

    let (k, short) = (lz4::load(&gpu.context).unwrap(), x.slice(1..));
    let outcome =
        unsafe { launch!(k.axpy, elements = n, block = 256, dry_run = true, args = (&mut y, &short, 2f32, n)) };
    refused(outcome, Rule::BufferOverrun, 400_000, 399_996);
}

#[test]
#[ignore = "needs a GPU"]
fn the_facts_of_each_format_equal_the_drivers() {
    let (gpu, capability) = (gpu(), launch_runtime::gpu(0).unwrap().capability);
    for file in ["sm_90.cubin", "unpacked.fatbin", "lz4.fatbin", "zstd.fatbin"] {
        let bytes = std::fs::read(format!("{}/images/{file}", env!("FIXTURES"))).unwrap();
        let (image, module) = (Image::read(&bytes).unwrap(), load_module(&gpu.context, &bytes).unwrap());
        for entry in &image.members[image.pick(capability).unwrap()].entries {
            let (function, facts) = (module.load_function(&entry.name).unwrap(), entry.facts);
            let by_driver = [
                Attribute::CU_FUNC_ATTRIBUTE_NUM_REGS,
                Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                Attribute::CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
            ];
            let ours = [facts.registers, facts.static_shared, facts.required_cluster.map_or(0, |cluster| cluster.x)];
            assert_eq!(
                ours,
                by_driver.map(|which| function.get_attribute(which).unwrap() as u32),
                "{file}: {}",
                entry.name
            );
            assert!(facts.max_threads.is_none_or(|most| most as i32 == function.max_threads_per_block().unwrap()));
            assert!(
                entry.params.iter().flatten().map(|param| param.size).eq(parameter_sizes(&function)),
                "{}",
                entry.name
            );
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_cut_image_is_an_error() {
    let gpu = gpu();
    for file in ["sm_90.cubin", "unpacked.fatbin", "lz4.fatbin", "zstd.fatbin"] {
        let bytes = std::fs::read(format!("{}/images/{file}", env!("FIXTURES"))).unwrap();
        for length in [4096, bytes.len() / 2] {
            assert_eq!(load_module(&gpu.context, &bytes[..length]).unwrap_err().kind(), ErrorKind::Image);
        }
        load_module(&gpu.context, &bytes).unwrap();
    }
}
