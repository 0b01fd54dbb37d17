//! A guarded kernel fuses the products that ptxas fuses in the original, and no others.

use launch_guard::Mode;

use crate::guard_k;

/// The float instructions of the guarded kernel that has `body` after `%r1 = %n * %n`, and then stores `%r3`.
fn floats(body: &str) -> String {
    let body = format!("setp.eq.u32 %p1, %n, 0; mul.f32 %r1, %n, %n; {body} st.global.u32 [%a], %r3;");
    let text = guard_k("", &body, Mode::Safe).unwrap().ptx;
    Vec::from_iter(text.split_whitespace().filter_map(|word| word.strip_suffix(".f32"))).join(" ")
}

#[test]
fn a_product_is_fused_if_only_sums_of_its_block_use_it() {
    for (body, expected) in [
        ("ld.global.u32 %r2, [%b]; sub.f32 %r3, %r1, %r2;", "mul neg fma.rn"),
        ("neg.f32 %r2, %r1; sub.f32 %r3, %n, %r2;", "mul neg fma.rn"),
        ("mov.b32 %r2, %r1; add.sat.f32 %r3, %n, %r2;", "mul fma.rn.sat"),
        ("mul.f32 %r2, %n, %r4; add.f32 %r3, %r1, %r2;", "mul mul fma.rn"),
        ("@%p1 bra E; ld.global.u32 %r2, [%b]; mul.f32 %r4, %r2, %n; add.f32 %r3, %r4, %n; E:", "mul mul fma.rn"),
        ("add.f32 %r3, %r1, %r1;", "mul add"),
        ("add.rn.f32 %r3, %r1, %n;", "mul add.rn"),
        ("add.ftz.f32 %r3, %r1, %n;", "mul add.ftz"),
        ("st.global.u32 [%a+4], %r1; add.f32 %r3, %r1, %n;", "mul add"),
        ("@%p1 ret; add.f32 %r3, %r1, %n;", "mul add"),
        // The arm becomes part of the product's block, where ptxas would fuse the two.
        ("@%p1 bra E; ld.global.u32 %r2, [%b]; add.f32 %r3, %r1, %r2; E:", "mul.rn add"),
    ] {
        assert_eq!(floats(body), expected, "{body}");
    }
}
