//! The readers of cubins and fatbins.

mod bad_input;
mod toolkit;

use launch_core::__private::{KernelFacts, PtxTarget};
use launch_core::{Capability, Dim3};
use launch_image::Image;

const CUBIN: &[u8] = include_bytes!("../../kernels/images/sm_90.cubin");
const UNPACKED: &[u8] = include_bytes!("../../kernels/images/unpacked.fatbin");
const LZ4: &[u8] = include_bytes!("../../kernels/images/lz4.fatbin");
const ZSTD: &[u8] = include_bytes!("../../kernels/images/zstd.fatbin");

const SM_90: Capability = Capability::new(9, 0);

#[test]
fn every_format_gives_the_same_facts() {
    for bytes in [CUBIN, UNPACKED, LZ4, ZSTD] {
        for image in [Image::read(bytes).unwrap(), Image::read_for(bytes, SM_90).unwrap()] {
            let entry = |name| image.entry(image.pick(SM_90).unwrap(), name).unwrap();
            let sizes = |name| Vec::from_iter(entry(name).params.unwrap().iter().map(|param| param.size));
            assert_eq!((sizes("axpy"), sizes("wide")), (vec![8, 8, 4, 4], vec![1, 3600, 2]));
            assert_eq!(entry("heavy").facts.registers, 168);
            assert_eq!(["tiled", "dynamic", "bounded"].map(|name| entry(name).facts.static_shared / 16), [2500, 0, 1]);
            assert_eq!(entry("bounded").facts.max_threads, Some(192));
            assert_eq!(entry("pairs").facts.required_cluster, Some(Dim3::new(2, 1, 1)));
        }
    }
}

#[test]
fn a_gpu_gets_the_best_cubin_or_else_ptx() {
    let picked = |bytes, major, minor| {
        let codes = Image::read(bytes).unwrap().targets();
        let code = KernelFacts::pick(&codes, Capability::new(major, minor)).map(|at| codes[at]);
        code.map(|code| format!("{}{}", if code.is_cubin { "" } else { "PTX " }, code.built_for.unwrap()))
    };
    let of_lz4 =
        [(7, 0), (7, 5), (8, 9), (9, 0), (12, 0)].map(|(major, minor)| picked(LZ4, major, minor).unwrap_or_default());
    assert_eq!(of_lz4, ["", "sm_75", "sm_80", "sm_90", "PTX sm_90"]);
    let of_zstd = [(7, 5), (9, 0), (10, 3), (11, 0), (12, 1)]
        .map(|(major, minor)| picked(ZSTD, major, minor).unwrap_or_default());
    assert_eq!(of_zstd, ["", "sm_90a", "sm_100f", "", "sm_120"]);
    assert_eq!(Image::read(LZ4).unwrap().contents(), "cubins for sm_75, sm_80, sm_90 and PTX for compute_90");
}

#[test]
fn ptx_stands_for_the_cubin_of_another_target_only_if_they_are_alike() {
    let image = Image::read(LZ4).unwrap();
    let has_source = |capability, name| image.source(image.pick(capability).unwrap(), name).is_some();
    assert_eq!(["axpy", "tiled", "wide"].map(|name| has_source(SM_90, name)), [true; 3]);
    assert_eq!(["axpy", "tiled", "wide"].map(|name| has_source(Capability::new(8, 0), name)), [true, false, false]);
}

#[test]
fn a_load_unpacks_only_what_its_gpu_needs() {
    assert_eq!([LZ4, ZSTD].map(|bytes| Image::read_for(bytes, SM_90).unwrap().members.len()), [2, 1]);
}

#[test]
fn a_cubin_for_tegra_serves_its_own_chip() {
    let cubin = |name| KernelFacts { built_for: PtxTarget::parse(name), is_cubin: true, ..KernelFacts::UNKNOWN };
    let codes = ["sm_80", "sm_87", "sm_100", "sm_101"].map(cubin);
    let picked = [(8, 7), (8, 9), (10, 3), (11, 0)]
        .map(|(major, minor)| KernelFacts::pick(&codes, Capability::new(major, minor)));
    assert_eq!(picked, [1, 0, 2, 3].map(Some));
}
