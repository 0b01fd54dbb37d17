//! The names that pick a kernel, and the lists for those that do not.

use launch_image::field_names;
use launch_ptx::{Module, scan};
use launch_runtime::{Kernel, kernels};

use crate::{entry, module};

kernels!(mod rust = "kernels/reader/rust.ptx");
kernels!(mod aliased = "kernels/reader/rust.ptx" { kernels_add = "kernels::mul" });

fn named(names: impl IntoIterator<Item = impl std::fmt::Display>) -> Module {
    module(&names.into_iter().map(|name| format!(".entry {name}() {{}}")).collect::<String>())
}

#[test]
fn a_name_may_be_spelled_as_in_the_source() {
    let cases = [
        ("_Z4tileILj256EEvPf", &["tile<256>", "tile<256u>", "tile<0x100U>(float *)"][..]),
        ("_Z4tileILj128EEvPf", &["tile<128>", "tile<0200>"]),
        ("_Z5shiftILln2EEvv", &["shift<-2>", "shift<-2L>"]),
        ("_Z5shiftILl2EEvv", &["shift<2>"]),
        ("_Z5scaleIjEvPT_", &["scale<unsigned>", "scale<unsigned int>"]),
        ("_Z5scaleIiEvPT_", &["scale<int>", "scale<signed int>"]),
        ("_Z5scaleImEvPT_", &["scale<unsigned long int>"]),
        ("_Z4copyPKf", &["copy(const float*)", "copy(const float* const)"]),
        ("_Z4copyPf", &["copy(float*)"]),
        ("_Z4deepPPKf", &["deep(const float**)"]),
        ("_Z4deepPKPf", &["deep(float* const*)"]),
        ("_ZN3lib2v24sortEPi", &["lib::sort", "::lib::v2::sort", "lib::sort(int*)"]),
        ("_Z4sortPi", &["sort"]),
        ("_ZN12_GLOBAL__N_14hideILi1EEEvv", &["hide<1>"]),
    ];
    let found = named(cases.map(|(mangled, _)| mangled));
    for (mangled, spellings) in cases {
        for spelling in spellings {
            assert_eq!(entry(&found, spelling).name, mangled, "{spelling}");
        }
    }
    for wrong in [
        "tile<25>",
        "tile",
        "scale<long>",
        "other::sort",
        "sort(const int*)",
        "v2::lib::sort",
        "lib",
        "",
        "é::<(",
        ")1",
    ] {
        assert!(launch_image::find_kernel(&found.entries, wrong).is_err(), "{wrong}");
    }
}

#[test]
fn a_rust_kernel_goes_by_its_path() {
    let found = scan(include_bytes!("../../kernels/reader/rust.ptx")).unwrap();
    let twins = ["kernels_twin_h0000000000000001", "kernels_twin_h0000000000000002"];
    assert_eq!(field_names(&found.entries, &[]), ["kernels_add", "kernels_mul", "kernels_fill", twins[0], twins[1]]);
    for (name, at) in [
        ("kernels::add", 0),
        ("kernels_add", 0),
        ("kernels_add_h0123456789abcdef", 0),
        ("mul", 1),
        ("kernels::fill::<f32>", 2),
        ("fill<f32>", 2),
        (twins[1], 4),
    ] {
        assert_eq!(launch_image::find_kernel(&found.entries, name), Ok(at), "{name}");
    }
}

#[test]
fn a_rust_kernel_yields_to_any_other_of_its_name() {
    let found = named(["_ZN1a1b17h0123456789abcdefE", "_ZN1a1bEv"]);
    assert_eq!(
        (field_names(&found.entries, &[]), launch_image::find_kernel(&found.entries, "a::b")),
        (vec!["a_b_h0123456789abcdef".into(), "a_b".into()], Ok(1))
    );
}

#[test]
fn the_field_with_the_hash_is_the_same_kernel() {
    fn kernel_type<M, K>(_: fn(&M) -> [&Kernel<K>; 2]) -> &'static str {
        std::any::type_name::<K>().rsplit("::").next().unwrap()
    }
    assert_eq!(kernel_type(|k: &rust::Kernels| [&k.kernels_add, &k.kernels_add_h0123456789abcdef]), "kernels_add");
    assert_eq!(kernel_type(|k: &rust::Kernels| [&k.kernels_mul, &k._RNvCs1234_7kernels3mul]), "kernels_mul");
    let displaced = kernel_type(|k: &aliased::Kernels| [&k.kernels_add_h0123456789abcdef; 2]);
    assert_eq!(displaced, "kernels_add_h0123456789abcdef");
}

#[test]
fn lists_of_kernels_are_short() {
    let long = "x".repeat(3000);
    let found = named((0..300).map(|at| format!("_Z3000{long}ILi{at}EEvv")).chain(["reduce".into()]));
    let (wrong, ambiguous) = (
        launch_image::find_kernel(&found.entries, "reduse").unwrap_err().to_string(),
        launch_image::find_kernel(&found.entries, &long).unwrap_err().to_string(),
    );
    assert!(wrong.contains("it has:\n  reduce\n") && ambiguous.contains("x<7>(), or _Z3000x"), "{wrong}{ambiguous}");
    for (message, rest) in [(wrong, 293), (ambiguous, 292)] {
        assert!(message.len() < 3000 && message.ends_with(&format!("\n  and {rest} more")), "{message}");
    }
}
