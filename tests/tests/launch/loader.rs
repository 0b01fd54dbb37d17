//! `Loader`: each way to give it an image and its PTX.

use std::ffi::CStr;

use launch_runtime::cudarc::nvrtc::Ptx;
use launch_runtime::{Checks, ErrorKind, Loader, Rule, launch};
use launch_tests::stand_in::{Device, context};

use crate::checks::{PTX, function, rules, zeros};

const CUBIN: &[u8] = include_bytes!("../../kernels/images/sm_90.cubin");

const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/kernels");

/// The PTX of the same source as [`CUBIN`].
fn source() -> &'static [u8] {
    let fatbin = include_bytes!("../../kernels/images/unpacked.fatbin");
    let start = fatbin.windows(9).rposition(|window| window == b"\n.version").unwrap();
    CStr::from_bytes_until_nul(&fatbin[start..]).unwrap().to_bytes_with_nul()
}

/// A loader of [`CUBIN`]. The stand-in driver takes the kernels from the text after it, which the loader does not read.
pub(crate) fn cubin() -> Loader {
    Loader::new([CUBIN, source()].concat())
}

#[test]
fn two_modules_of_one_text_keep_their_own_checks() {
    let (strict, y) = (Loader::new(PTX).checks(Checks::STRICT), zeros::<f32>());
    let loaders = [strict.clone(), strict.clone().allow(Rule::WrittenBorrow), strict.allow(Checks::STRICT)];
    let functions = loaders.map(|loader| function(loader, "waiting"));
    let found = functions.each_ref().map(|f| rules(unsafe { launch!(f, grid = 1, block = (2, 2), args = (&y,)) }));
    assert_eq!(found, [vec![Rule::UnusedAxis, Rule::WrittenBorrow], vec![Rule::UnusedAxis], vec![]]);
}

#[test]
fn each_ptx_of_cudarc_that_gives_its_bytes_is_a_known_image() {
    let y = zeros::<f32>();
    let found = |ptx: Ptx| {
        let f = function(Loader::from(ptx).checks(Checks::STRICT), "waiting");
        rules(unsafe { launch!(f, grid = 1, block = 1, args = (&y,)) })
    };
    assert_eq!(found(Ptx::from_src(PTX)), [Rule::WrittenBorrow]);
    assert_eq!(found(Ptx::from_file(format!("{KERNELS}/slips.ptx"))), [Rule::WrittenBorrow]);
    let escaped = format!("{}/it's \"हिंदी\"\t\\u{{41}}.ptx", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&escaped, PTX).unwrap();
    assert_eq!(found(Ptx::from_file(escaped)), [Rule::WrittenBorrow]);
}

#[test]
fn a_cubin_is_checked_against_its_source() {
    let (mut y, x, both) = (zeros::<f32>(), zeros::<f32>(), Checks::STRICT | Checks::DRY_RUN);
    let text = CStr::from_bytes_with_nul(source()).unwrap().to_str().unwrap();
    for loader in [cubin().source(source()), cubin().source(text), cubin().source(Ptx::from_src(text))] {
        let f = function(loader.checks(both), "axpy");
        assert_eq!(unsafe { launch!(f, grid = 1, block = 96, args = (&mut y, &x, 2f32, 64)) }.unwrap().checks(), both);
        assert_eq!(
            rules(unsafe { launch!(f, grid = 1, block = 96, args = (&mut y, &x, 2f32, 65)) }),
            [Rule::BufferOverrun]
        );
        assert_eq!(
            rules(unsafe { launch!(f, grid = 1, block = 96, args = (&y, &x, 2f32, 64)) }),
            [Rule::WrittenBorrow]
        );
    }
}

#[test]
fn a_source_that_is_not_ptx_is_an_error() {
    for (loader, cause) in [
        (cubin().source(CUBIN), "it is a cubin or a fatbin"),
        (cubin().source("extern \"C\" __global__ void k() {}"), "this is CUDA C++"),
        (cubin().source(Ptx::from_file(format!("{KERNELS}/missing.ptx"))), "its `Ptx` gives no text"),
    ] {
        let error = loader.load(&context(Device::Sm90)).unwrap_err();
        assert!(error.kind() == ErrorKind::Image && error.to_string().contains(cause), "{error}");
    }
}
