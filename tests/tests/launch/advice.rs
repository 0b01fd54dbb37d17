//! A fix that `launch!` offers is legal once applied, and says for which kernels it is right.

use launch_runtime::{Rule, kernels, launch};
use launch_tests::advice::{Keys, Written, every_fix_is_legal};
use launch_tests::stand_in::{Device, context};
use launch_tests::{kernel, refused};

use crate::keys::launch_with;

kernels!(mod ptx = "kernels/directives.ptx");
kernels!(mod grouped = "kernels/blocks-are-clusters.ptx");

#[test]
fn every_fix_is_legal_for_typed_kernels_and_plain_functions() {
    let (context, mut rng) = (context(Device::Sm90), fastrand::Rng::with_seed(12));
    let (k, grouped) = (ptx::load(&context).unwrap(), grouped::load(&context).unwrap());
    macro_rules! each {
        ($($kernel:expr),+) => {$(
            let fixes = every_fix_is_legal(&mut rng, 1500, |keys: &Keys| match launch_with!($kernel, keys) {
                Ok(_) => Vec::new(),
                Err(error) if error.violations().is_empty() => panic!("{keys:?}: {error}"),
                Err(error) => error.violations().iter().map(ToString::to_string).collect(),
            });
            assert!(fixes > 500, "{fixes}");
        )+};
    }
    each!(k.at_most_256, k.exactly_16x8x2, k.pairs, k.small_clusters, k.static_40k, grouped.count);
    for directives in ["", ".explicitcluster", ".maxnreg 168", ".maxclusterrank 4"] {
        let f = kernel(&context, "", directives, "");
        each!(f);
    }
}

#[test]
fn a_cooperative_fix_fits_on_the_gpu() {
    let (f, block) = (kernel(&context(Device::Sm90), "", "", ""), 2048);
    let outcome = unsafe { launch!(f, grid = 200, block = block, cooperative = true) };
    let message = refused(outcome, Rule::BlockAxis, 2048, 1024);
    assert!(message.contains("if the kernel loops over its data"), "{message}");
    assert!(message.ends_with("block = 1024 with grid = auto is legal"), "{message}");
}

#[test]
fn a_fix_that_could_change_the_result_says_so() {
    let (f, [zero, many, large]) = (kernel(&context(Device::Sm90), "", "", ""), [0, 2048, 262_144]);
    let message = refused(unsafe { launch!(f, grid = 7, block = many) }, Rule::BlockAxis, 2048, 1024);
    assert!(
        message.contains("if the kernel has one thread for each element, block = 1024 with grid = 14"),
        "{message}"
    );

    let message =
        refused(unsafe { launch!(f, grid = zero + 3, block = 32, cluster = 2) }, Rule::ClusterDividesGrid, 3, 2);
    assert!(message.contains("if the kernel checks its bounds, grid = 4"), "{message}");

    let message =
        refused(unsafe { launch!(f, grid = 1, block = 32, shared = large) }, Rule::SharedMemory, 262_144, 232_448);
    assert!(message.contains("the kernel must use less") && !message.contains(" = "), "{message}");

    let message = refused(unsafe { launch!(f, grid = zero, block = 32) }, Rule::ZeroSize, 0, 1);
    assert!(message.contains("skip the launch") && message.contains("rounding down"), "{message}");
    assert!(!message.contains("grid = "), "{message}");
}

#[test]
fn a_float_for_a_half_names_its_type() {
    let context = context(Device::Sm90);
    for parameter in ["bytes2", "b16", "u16"] {
        let (f, stream) = (kernel(&context, parameter, "", ""), context.default_stream());
        let outcome = unsafe { launch!(f, stream = stream, grid = 1, block = 1, args = (1f32,)) };
        assert!(refused(outcome, Rule::ArgumentSize, 4, 2).contains("`half::f16`"));
    }
}
