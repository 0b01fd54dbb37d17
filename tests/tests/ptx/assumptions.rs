//! Whatever the reader leaves out, it says so, and only for the kernels concerned.

use launch_ptx::Assumption::{Directive, ParameterSize, ParametersInBody, Shared};
use launch_ptx::Uncounted::{ArraySize, ExternArray, ExternFunction, Padding, Pointer, Stopped};
use launch_ptx::{Module, scan};

use crate::{entry, module};

#[test]
fn each_gap_is_reported_for_its_kernel_alone() {
    let helper = ".func f() { .shared .b8 s[4]; }";
    let indirect = "() { p: .callprototype _ (); call %rd1, p; }";
    for (before, kernel, expected) in [
        ("", "(.param .texref t) {}", Some(ParameterSize("t".into()))),
        ("", "() .maxntid 16 * 16 {}", Some(Directive(".maxntid".into()))),
        ("", "() .reqnctapercluster 0 {}", Some(Directive(".reqnctapercluster".into()))),
        ("", "() .newbound 4 {}", Some(Directive(".newbound".into()))),
        ("", "() .maxnreg 32 .minnctapersm 2 {}", None),
        (".shared .b8 s[4 * 4]; .func f() { mov.u32 %r1, s; }", "() { call f; }", Some(Shared(ArraySize))),
        (".shared .b8 s<3>;", "() { mov.u32 %r1, s2; }", Some(Shared(ArraySize))),
        (".extern .shared .b8 s[4];", "() { mov.u32 %r1, s; }", Some(Shared(ExternArray))),
        (".extern .shared .b8 s[];", "() { mov.u32 %r1, s; }", None),
        (".extern .shared .align 16 .b8 s[];", "() { .shared .b8 t; }", Some(Shared(Padding))),
        ("", "() { .shared .b8 s; .shared .b32 t; }", Some(Shared(Padding))),
        (".extern .func f();", "() { call f; }", Some(Shared(ExternFunction))),
        (".extern .func vprintf();", "() { call vprintf; }", None),
        (helper, indirect, Some(Shared(Pointer))),
        (helper, "() { mov.u64 %rd1, f; }", Some(Shared(Pointer))),
        (helper, "() { call f; }", None),
        ("", indirect, None),
    ] {
        let found = module(&format!("{before} .entry k{kernel} .entry other() {{}}"));
        assert_eq!(found.entries[0].assumptions, Vec::from_iter(expected), "{before} {kernel}");
        assert_eq!(found.entries[1].assumptions, []);
    }
}

#[test]
fn parameters_in_the_body_are_not_taken_for_none() {
    let found = scan(b".version 1.3 .target sm_10 .entry k { .param .u32 n; exit; }").unwrap();
    assert_eq!((&found.entries[0].params, &found.entries[0].assumptions[..]), (&None, &[ParametersInBody][..]));
}

/// `kernels` twins above a chain of `calls` functions, whose last has an array of 40000 bytes and `small` of 1.
fn twins(kernels: usize, calls: usize, small: usize) -> Module {
    let small: String = (0..small).map(|at| format!(".shared .b8 s{at};")).collect();
    let chain: String = (0..calls).map(|at| format!(".func f{}() {{ call f{at}; }}", at + 1)).collect();
    let kernels: String = (0..kernels).map(|at| format!(".entry k{at}() {{ call f{calls}; }}")).collect();
    module(&format!(
        ".func f0() {{ {small} .shared .b8 big[40000]; }} {chain} {kernels} .entry own() {{ .shared .b8 s; }}"
    ))
}

#[test]
fn many_kernels_over_a_deep_call_graph_are_all_counted() {
    for twin in &twins(10_000, 10_000, 0).entries[..10_000] {
        assert_eq!((twin.facts.static_shared, &twin.assumptions[..]), (40000, &[][..]), "{}", twin.name);
    }
}

#[test]
fn where_counting_stops_twins_still_agree() {
    let found = twins(100, 5000, 5000);
    let (first, last, own) = (entry(&found, "k0"), entry(&found, "k99"), entry(&found, "own"));
    assert!((40001..45000).contains(&first.facts.static_shared) && first.assumptions.contains(&Shared(Stopped)));
    assert_eq!((first.facts, &first.assumptions), (last.facts, &last.assumptions));
    assert_eq!((own.facts.static_shared, &own.assumptions[..]), (1, &[][..]));
}
