//! A guarded kernel fuses the products that ptxas fuses in the original, and no others.

use launch_guard::Mode;

use crate::guard_k;

/// The float instructions of the guarded kernel that has `body` after a product in `%r1`, and then stores `%r3`.
fn floats(body: &str) -> String {
    let body =
        format!("setp.eq.u32 %p1, %n, 0; mov.u32 %r6, %tid.x; mul.f32 %r1, %r6, %r6; {body} st.global.u32 [%a], %r3;");
    let text = guard_k("", &body, Mode::Safe).unwrap().ptx;
    let names = text.split_whitespace().filter_map(|word| word.strip_suffix(".f32"));
    Vec::from_iter(names.filter(|&name| name != "mov")).join(" ")
}

#[test]
fn a_product_is_fused_if_only_sums_of_its_block_use_it() {
    for (body, expected) in [
        ("ld.global.u32 %r2, [%b]; sub.f32 %r3, %r1, %r2;", "mul neg fma.rn"),
        ("neg.f32 %r2, %r1; sub.f32 %r3, %n, %r2;", "mul neg fma.rn"),
        ("mov.b32 %r2, %r1; add.sat.f32 %r3, %n, %r2;", "mul fma.rn.sat"),
        ("mul.f32 %r2, %r6, %r4; add.f32 %r3, %r1, %r2;", "mul mul fma.rn"),
        ("@%p1 bra E; ld.global.u32 %r2, [%b]; mul.f32 %r4, %r2, %n; add.f32 %r3, %r4, %n; E:", "mul mul fma.rn"),
        ("add.f32 %r3, %r1, %r1;", "mul add"),
        ("add.rn.f32 %r3, %r1, %n;", "mul add.rn"),
        ("add.ftz.f32 %r3, %r1, %n;", "mul add.ftz"),
        ("st.global.u32 [%a+4], %r1; add.f32 %r3, %r1, %n;", "mul add"),
        ("@%p1 ret; add.f32 %r3, %r1, %n;", "mul add"),
        // The arm becomes part of the product's block, where ptxas would fuse the two.
        ("@%p1 bra E; ld.global.u32 %r2, [%b]; add.f32 %r3, %r1, %r2; E:", "mul.rn add"),
        // To ptxas, each of these is several blocks.
        ("rcp.rn.f32 %r2, %n; add.f32 %r3, %r1, %r2;", "mul rcp.rn add"),
        ("div.s32 %r2, %n, 7; add.f32 %r3, %r1, %r2;", "mul add"),
        ("div.u32 %r2, %n, 7; add.f32 %r3, %r1, %r2;", "mul fma.rn"),
        ("membar.gl; add.f32 %r3, %r1, %n;", "mul add"),
        ("@%p1 st.global.u32 [%b], 0; add.f32 %r3, %r1, %n;", "mul add"),
    ] {
        assert_eq!(floats(body), expected, "{body}");
    }
}

#[test]
fn a_product_with_a_constant_is_fused_in_any_block() {
    for (body, is_fused) in [
        ("mul.f32 %r2, %r1, 0f40490FDB; @%p1 ret; add.f32 %r3, %r2, %r1;", true),
        ("mul.f32 %r2, %r1, %n; rcp.rn.f32 %r4, %r1; add.f32 %r3, %r2, %r4;", true),
        (
            "neg.f32 %r4, %n; mul.f32 %r2, %r4, %r1; @%p1 bra E; ld.global.u32 %r5, [%b]; add.f32 %r3, %r2, %r5; E:",
            true,
        ),
        ("div.approx.f32 %r2, %r1, 0f40490FDB; @%p1 ret; add.f32 %r3, %r2, %r1;", true),
        ("mul.f32 %r2, %r1, %n; add.f32 %r3, %r2, %r1; @%p1 ret; st.global.u32 [%b], %r2;", false),
        ("mov.b32 %r2, 0; @%p1 bra E; mul.f32 %r2, %r1, %n; bar.sync 0; E: add.f32 %r3, %r2, %r1;", false),
        // The use that needs the rounded value stands above the product.
        ("bra P; U: st.global.u32 [%b], %r2; bra E; P: mul.f32 %r2, %r1, %n; add.f32 %r3, %r2, %r1; bra U; E:", false),
    ] {
        assert_eq!(floats(body).contains("fma"), is_fused, "{body}");
    }
}

#[test]
fn an_approximate_quotient_is_a_product_with_a_reciprocal() {
    for (body, expected) in [
        ("div.approx.ftz.f32 %r2, %n, %r1; add.ftz.f32 %r3, %r2, %n;", "rcp.approx.ftz div.approx.ftz fma.rn.ftz"),
        (
            "div.full.f32 %r2, %n, %r1; add.f32 %r3, %r2, %n;",
            "setp.gt selp mul.rn mul.rn rcp.approx.ftz div.full fma.rn",
        ),
        ("div.rn.f32 %r2, %n, %r1; add.f32 %r3, %r2, %n;", "div.rn add"),
    ] {
        assert!(floats(body).ends_with(expected), "{body}: {}", floats(body));
    }
}
