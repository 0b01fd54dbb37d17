//! Each function of a known image is checked against its PTX, however it was obtained.

use launch_runtime::{Dim3, ErrorKind, Rule, kernels, launch, load_module};
use launch_tests::refused;
use launch_tests::stand_in::{Device, calls_to, context};

kernels!(mod ptx = "kernels/directives.ptx");

const PTX: &str = include_str!("../../kernels/directives.ptx");

#[test]
fn the_required_block_is_known() {
    let context = context(Device::Sm90);
    let (k, name) = (ptx::load(&context).unwrap(), "exactly_128");
    let saved = format!("\u{feff}{}\0the driver stops at the NUL", PTX.replace('\n', "\r\n"));
    let loaded = [PTX, &saved].map(|text| load_module(&context, text).unwrap().load_function(name).unwrap());
    let by_module = ptx::load(&context).unwrap().module().load_function(name).unwrap();
    for f in [k.exactly_128.function(), k.get(name).unwrap(), &by_module, &loaded[0], &loaded[1]] {
        let refusals = calls_to("refused", || {
            _ = refused(unsafe { launch!(f, grid = 1, block = 64) }, Rule::RequiredBlock, 64, 128)
        });
        assert_eq!(refusals, [""; 0]);
        for launched in unsafe { [launch!(f, elements = 1024, block = auto), launch!(f, elements = 1024, block = 1)] } {
            assert_eq!(
                launched.map(|launched| (launched.grid().x, launched.block())).unwrap(),
                (8, Dim3::new(128, 1, 1))
            );
        }
    }
}

#[test]
fn named_targets_do_not_refuse_ptx_that_was_built_for_this_gpu() {
    let f = load_module(&context(Device::Sm90), PTX).unwrap().load_function("plain").unwrap();
    unsafe { launch!(f, grid = 1, block = 32, target = sm_75..) }.unwrap();
}

#[test]
fn an_image_that_cannot_be_read_still_loads() {
    let f =
        load_module(&context(Device::Sm90), ".entry k() .reqntid 128 { ret; }").unwrap().load_function("k").unwrap();
    unsafe { launch!(f, grid = 1, block = 128) }.unwrap();
    assert_eq!(unsafe { launch!(f, grid = 1, block = 64) }.unwrap_err().kind(), ErrorKind::Driver);
}

#[test]
fn an_image_that_the_driver_refuses_gets_its_cause() {
    refused(load_module(&context(Device::Sm75), PTX), Rule::PtxTarget, 90, 75);
    let error = load_module(&context(Device::Sm90), [0xff; 8]).unwrap_err();
    assert!(error.to_string().contains("the driver refused the image with CUDA_ERROR_INVALID_VALUE"), "{error}");
}

kernels!(#[strict] mod fatbin = "kernels/images/unpacked.fatbin");

#[test]
fn the_ptx_of_a_fatbin_feeds_the_dry_run_and_the_strict_checks() {
    let context = context(Device::Sm90);
    let (k, stream) = (fatbin::load(&context).unwrap(), context.default_stream());
    let module = launch_runtime::load_module_strict(&context, include_bytes!("../../kernels/images/unpacked.fatbin"));
    let [mut y, x] = [64, 63].map(|len| stream.alloc_zeros::<f32>(len).unwrap());
    for f in [k.axpy.function(), &module.unwrap().load_function("axpy").unwrap()] {
        let mut with =
            |n: i32| unsafe { launch!(f, grid = 1, block = 64, dry_run = true, args = (&mut y, &x, 1f32, n)) };
        with(63).unwrap();
        refused(with(64), Rule::BufferOverrun, 256, 252);
        refused(unsafe { launch!(f, grid = 1, block = 64, args = (&x, &x, 1f32, 1)) }, Rule::WrittenBorrow, 8, 8);
    }
}

#[test]
fn a_size_at_run_time_meets_the_registers_of_each_target() {
    let k = fatbin::load(&context(Device::Sm90)).unwrap();
    let with = |block: u32| unsafe { launch!(k.heavy, grid = 1, block = block, target = sm_90) };
    with(384).unwrap();
    assert!(refused(with(385), Rule::Registers, 385, 384).contains("for a kernel of 168 registers"));
}

#[test]
fn an_image_with_no_code_for_the_gpu_lists_what_it_has() {
    let outcome = load_module(&context(Device::Sm75), include_bytes!("../../kernels/images/zstd.fatbin"));
    let message = refused(outcome, Rule::PtxTarget, 80, 75);
    assert!(
        message.contains("cubins for sm_80, sm_90a, sm_100f, sm_120") && message.contains("code=sm_75"),
        "{message}"
    );
}

#[test]
fn an_error_from_the_ptx_of_another_target_says_so() {
    let context = context(Device::Sm90);
    let module = load_module(&context, include_bytes!("../../kernels/images/older-ptx.fatbin")).unwrap();
    let (f, mut y) = (module.load_function("axpy").unwrap(), context.default_stream().alloc_zeros::<f32>(1).unwrap());
    let error = unsafe { launch!(f, grid = 1, block = 1, dry_run = true, args = (&mut y, None, 1f32, 1)) }.unwrap_err();
    assert!(error.to_string().contains("read from the PTX for sm_75; if the cubin for sm_90 differs"), "{error}");
}

#[test]
fn the_ptx_of_another_target_refuses_only_a_launch_that_asks() {
    let context = context(Device::Sm90);
    let module = load_module(&context, include_bytes!("../../kernels/images/older-ptx.fatbin")).unwrap();
    let (f, mut y) = (module.load_function("axpy").unwrap(), context.default_stream().alloc_zeros::<f32>(1).unwrap());
    for tune in [false, true] {
        unsafe { launch!(f, elements = 1, block = auto, tune = tune, args = (&mut y, None, 1f32, 1)) }.unwrap();
    }
}

#[test]
fn a_damaged_image_never_reaches_the_driver() {
    let context = context(Device::Sm90);
    for file in ["sm_90.cubin", "relocatable.cubin", "unpacked.fatbin", "lz4.fatbin", "zstd.fatbin"] {
        let whole = std::fs::read(format!("{}/images/{file}", env!("FIXTURES"))).unwrap();
        let (half, load) = (&whole[..whole.len() / 2], |bytes: &[u8]| load_module(&context, bytes));
        assert_eq!(calls_to("load", || _ = load(&whole)).len(), 1);
        let zeroed = [half, &vec![0; whole.len() - half.len()]].concat();
        for damaged in
            [&whole[..4096], half, &whole[..whole.len() - 1], &zeroed, &["\u{feff}".as_bytes(), half].concat()]
        {
            let loads = calls_to("load", || {
                for error in
                    [load(damaged), launch_runtime::load_module_strict(&context, damaged)].map(Result::unwrap_err)
                {
                    assert!(
                        error.kind() == ErrorKind::Image && error.to_string().contains("truncated or corrupt"),
                        "{error}"
                    );
                }
            });
            assert_eq!(loads, [""; 0], "{file}");
        }
    }
}
