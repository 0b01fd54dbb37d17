//! Kernels from `kernels!`, at run time.

use launch_runtime::cudarc::driver::DeviceRepr;
use launch_runtime::{Args, Dim3, Kernel, LaunchError, Launched, Rule, kernels, launch};
use launch_tests::refused;
use launch_tests::stand_in::{Device, calls_to, context};

use crate::seen;

kernels!(mod ptx = "kernels/directives.ptx");
kernels!(mod triton = "kernels/triton-softmax.ptx");
kernels!(mod zoo = concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/zoo.ptx") {
    scale_f32 = "scale<float>",
    fill_i32 = "fill(int*, int)",
    r#type = "prints",
});
kernels!(mod grouped = "kernels/blocks-are-clusters.ptx");
kernels!(mod saved = "kernels/bom-crlf-nul.ptx");
kernels!(mod too_new = "kernels/bad/version-99.ptx");

#[test]
fn every_kernel_has_a_usable_field() {
    let context = context(Device::Sm90);
    let (k, zoo) = (ptx::load(&context).unwrap().clone(), zoo::load(&context).unwrap());
    for (field, name) in [
        (k.r#match.function(), "match"),
        (k.self_.function(), "self"),
        (k.cost_total_.function(), "cost$total"),
        (k.cost_total.function(), "cost_total"),
        (k.module.function(), "module"),
    ] {
        assert_eq!(field.cu_function(), k.module().load_function(name).unwrap().cu_function());
        assert_eq!(field.cu_function(), k.get(name).unwrap().cu_function());
    }
    for (field, name) in [
        (zoo.image_filters_blur.function(), "_ZN5image7filters4blurEPf"),
        (zoo.staged.function(), "_Z6stagedIsLi300EEvPT_"),
        (zoo.hidden.function(), "hidden"),
        (zoo.scale_f32.function(), "_Z5scaleIfEvPT_S0_"),
        (zoo._Z5scaleIdEvPT_S0_.function(), "_Z5scaleIdEvPT_S0_"),
        (zoo.fill_i32.function(), "_Z4fillPii"),
        (zoo.r#type.function(), "prints"),
    ] {
        assert_eq!(field.cu_function(), zoo.get(name).unwrap().cu_function());
    }
    assert!(zoo.get("scale").is_none() && zoo.get("nul\0").is_none());
}

#[test]
fn a_required_block_is_filled_in() {
    let context = context(Device::Sm90);
    let (k, one) = (ptx::load(&context).unwrap(), 1);
    for launched in unsafe {
        [
            launch!(k.exactly_128, elements = 1000),
            launch!(k.exactly_128, elements = 1000, block = auto),
            launch!(k.exactly_128, grid = 8, block = one),
        ]
    } {
        assert_eq!(launched.map(|launched| (launched.grid().x, launched.block())).unwrap(), (8, Dim3::new(128, 1, 1)));
    }

    let (softmax, x) = (triton::load(&context).unwrap(), context.default_stream().alloc_zeros::<f32>(4).unwrap());
    let line = seen(|| unsafe {
        launch!(
            softmax.row_softmax,
            grid = 4,
            target = sm_90a,
            dry_run = false,
            args = (&x, &x, 4u32, 1f32, None, None)
        )
    });
    assert!(line.contains("[4, 1, 1] [256, 1, 1]"), "{line}");
}

#[test]
fn dynamic_sizes_meet_the_same_rules_before_the_driver() {
    let k = ptx::load(&context(Device::Sm90)).unwrap();
    let (eight, block) = (8, 256);
    unsafe { launch!(k.exactly_128, grid = 1, block = block / 2) }.unwrap();
    let refusals = calls_to("refused", || {
        refused(unsafe { launch!(k.exactly_128, grid = 1, block = block) }, Rule::RequiredBlock, 256, 128);
        refused(unsafe { launch!(k.at_most_256, grid = 1, block = block + 1) }, Rule::LaunchBounds, 257, 256);
        refused(unsafe { launch!(k.small_clusters, grid = 8, block = 1, cluster = eight) }, Rule::ClusterSize, 8, 4);
        refused(unsafe { launch!(k.pairs, grid = eight + 1, block = 1) }, Rule::ClusterDividesGrid, 9, 2);
        let outcome = unsafe { launch!(k.static_40k, grid = 1, block = 1, shared = block * 256, target = sm_120) };
        refused(outcome, Rule::SharedMemory, 106_496, 101_376);
    });
    assert_eq!(refusals, [""; 0]);
}

#[test]
fn generic_values_and_lists_are_told_integer_from_float() {
    fn count<T: DeviceRepr>(kernel: &Kernel<ptx::kernel::count>, n: T) -> Result<Launched, LaunchError> {
        let stream = context(Device::Sm90).default_stream();
        unsafe { launch!(kernel, stream = stream, grid = 1, block = 1, args = (0x1000usize, n)) }
    }
    let context = context(Device::Sm90);
    let (k, stream) = (ptx::load(&context).unwrap(), context.default_stream());
    count(&k.count, 1i32).unwrap();
    count(&k.count, [1u8; 4]).unwrap();
    assert!(refused(count(&k.count, 1f32), Rule::ArgumentType, 4, 4).contains("`count_n` takes an integer"));

    let mut list = Args::new();
    list.push(1f64).push(1f32);
    unsafe { launch!(k.untyped, stream = stream, grid = 1, block = 1, args = &mut list) }.unwrap();
    let error = unsafe { launch!(k.count, stream = stream, grid = 1, block = 1, args = &mut list) }.unwrap_err();
    assert_eq!((error.kernel(), error.violations().len()), (Some("count"), 2));
}

#[test]
fn load_names_why_it_fails() {
    let message = refused(ptx::load(&context(Device::Sm75)), Rule::PtxTarget, 90, 75);
    assert!(message.starts_with("the PTX is built for sm_90, but GPU 4 (sm_75) cannot run that"), "{message}");
    let message = too_new::load(&context(Device::Sm90)).unwrap_err().to_string();
    assert!(
        message.contains("version-99.ptx") && message.contains("PTX ISA 99.0 is newer than the driver"),
        "{message}"
    );
}

#[test]
fn a_file_with_a_bom_crlf_and_a_nul_loads() {
    let saved = saved::load(&context(Device::Sm90)).unwrap();
    assert!(seen(|| unsafe { launch!(saved.k, grid = 1) }).contains("[64, 1, 1]"));
}

#[test]
fn a_grid_of_clusters_is_sized_by_their_threads() {
    let (k, [four, block]) = (grouped::load(&context(Device::Sm90)).unwrap(), [4, 128]);
    assert!(seen(|| unsafe { launch!(k.count, elements = 1024) }).contains("[4, 1, 1] [128, 1, 1]"));
    assert!(seen(|| unsafe { launch!(k.count.function(), elements = 1024, block = block) }).contains("[4, 1, 1]"));
    unsafe { launch!(k.count, grid = 4, elements = 1024) }.unwrap();
    refused(unsafe { launch!(k.count, grid = four, elements = 1025) }, Rule::Coverage, 1024, 1025);
    assert_eq!(unsafe { launch!(k.count, grid = auto, cooperative = true) }.unwrap().grid().x, 528);
    refused(unsafe { launch!(k.count, grid = 529, cooperative = true) }, Rule::CooperativeGrid, 1058, 1056);
}
