//! Unusual PTX that ptxas accepts. Each figure of shared memory here is the one that it prints.

use launch_ptx::{Assumption, scan};

use crate::{ZOO, entry, module};

#[test]
fn a_hidden_parameter_takes_no_argument() {
    let found = scan(include_bytes!("../../kernels/reader/hidden_param.ptx")).unwrap();
    let names: Vec<_> = found.entries[0].params.iter().flatten().map(|param| &*param.name).collect();
    assert_eq!(names, ["k_out"]);
    assert_eq!(found.entries[0].assumptions, [Assumption::HiddenParameter("k_map".into())]);
}

#[test]
fn an_alignment_may_stand_before_the_state_space() {
    let found = module(".entry k(.align 8 .param .b8 a[24]) { .align 4 .shared .b8 s[100]; }");
    assert_eq!((found.entries[0].params.as_ref().unwrap()[0].size, found.entries[0].facts.static_shared), (24, 100));
}

#[test]
fn a_prototype_needs_no_semicolon() {
    let found = scan(include_bytes!("../../kernels/reader/prototype_hides_kernel.ptx")).unwrap();
    assert_eq!((found.entries.len(), entry(&found, "first").facts.max_threads), (2, Some(64)));
    let found = scan(include_bytes!("../../kernels/reader/prototype_hides_shared.ptx")).unwrap();
    assert_eq!(found.entries[0].facts.static_shared, 40000);
    for after in ["", ".noreturn", ".global .b8 g[1] = {1};", ".pragma \"nounroll\";", ".section .debug_x { .b8 1 }"] {
        let found = module(&format!(".extern .func f() {after} .entry k() {{ call f; }} .extern .func g()"));
        assert_eq!(found.entries[0].assumptions, [Assumption::Shared(launch_ptx::Uncounted::ExternFunction)]);
    }
}

#[test]
fn a_line_marker_may_stand_between_any_lines() {
    for marker in ["# 20 \"a\"", "#line 20 \"{.entry\"", "  # line 20 \"a\"", "#20 \"a\" 1 3"] {
        let marked = format!("{marker}\n{}", ZOO.replace('\n', &format!("\n{marker}\n")));
        assert_eq!(scan(marked.as_bytes()).unwrap(), scan(ZOO.as_bytes()).unwrap());
    }
}

#[test]
fn debug_data_is_skipped() {
    let found = module(
        ".file 1 \"a\n}\"
         .shared .b8 s[100];
         .func f() { st.shared.u8 [s], 0; }
         .entry k() { .loc 1 2 3, function_name $L__name+4, inlined_at 1 2 3\n @!p call f; }
         @@DWARF .byte 0x01, 0x02",
    );
    assert_eq!(found.entries[0].facts.static_shared, 100);
}

#[test]
fn the_highest_target_counts() {
    for (targets, is_last) in [
        ("sm_80 .target sm_90", true),
        ("sm_80, sm_90, debug", true),
        ("sm_90a .target sm_90", true),
        ("sm_90 .target sm_80", false),
    ] {
        let found = scan(format!(".version 8.0 .target {targets} .entry k() {{}}").as_bytes()).unwrap();
        assert_eq!((found.target.to_string(), found.entries[0].assumptions.is_empty()), ("sm_90".into(), is_last));
    }
}

#[test]
fn the_warp_size_is_a_number() {
    let facts = module(".entry k() .maxntid WARP_SZ, 2 { .shared .b32 s[WARP_SZ]; }").entries[0].facts;
    assert_eq!((facts.max_threads, facts.static_shared), (Some(64), 128));
}

#[test]
fn a_name_is_a_use_only_where_it_means_the_array() {
    for (text, bytes) in [
        (".entry k(.param .u32 s1) { ld.param.u32 %r1, [s1]; }", 0),
        (".func f(.reg .u32 a, .reg .u32 s1) { mov.u32 a, s1; } .entry k() { call f, (1, 2); }", 0),
        (".func (.reg .u32 s1) f() { mov.u32 s1, 1; } .entry k() { call (%r1), f; }", 0),
        (".shared .b8 ret[4]; .entry k() { @%p1 ret; .loc 1 2 3\n ret; }", 0),
        (".entry k() { s1: bra s1; }", 0),
        (".entry k() { .reg .u32 s<2>; mov.u32 s1, 1; }", 0),
        (".entry k() { .const .b8 s1[4]; ld.const.u8 %r1, [s1]; }", 0),
        (".entry k() { .reg .u32 s<1>; mov.u32 s0, s1; }", 100),
        (".entry k() { { .reg .u32 s<2>; } { s1: ret; } mov.u32 %r1, s1; }", 100),
        (".func f(.param .u32 s1) { ret; } .entry k() { mov.u32 %r1, s1; }", 100),
        (".func f() { mov.u32 %r1, s1; } .func g(); .alias g, f; .entry k() { call g; }", 100),
        (".entry k() { st .volatile .shared .u8 [s1], 0; }", 100),
        (".shared .b8 %s[4]; .entry k() { st.shared.u8 [%s], 0; }", 4),
        (".func f() { .shared .b8 unused[4]; } .entry k() { call f; }", 4),
    ] {
        let found = module(&format!(".shared .b8 s1[100]; {text}"));
        assert_eq!(
            (found.entries[0].facts.static_shared, &found.entries[0].assumptions[..]),
            (bytes, &[][..]),
            "{text}"
        );
    }
}
