//! Each kind of access, against each rule.

use launch_core::__private::Origin;
use launch_runtime::Rule;

use crate::{fault, needs, ptx, run};

const SHARED: &str = ".shared .align 16 .b8 tile[64]; .extern .shared .align 16 .b8 dynamic[];";

fn broken(body: &str) -> Option<(Rule, i64, u32, bool)> {
    fault(SHARED, body, 0).map(|access| (access.rule, access.offset, access.size, access.is_write))
}

#[test]
fn every_form_of_access_is_checked_to_its_last_byte() {
    for (access, size, is_write) in [
        ("st.global.u8 [%a+X], %r1;", 1, true),
        ("st.u32 [%a+X], %r1;", 4, true),
        ("st.global.v4.u32 [%a+X], {%r1, %r1, %r1, %r1};", 16, true),
        ("ld.global.nc.v2.u32 {%r4, %r5}, [%a+X]; st.v2.u32 [%b], {%r4, %r5};", 8, false),
        ("ld.volatile.global.u64 %rd1, [%a+X];", 8, false),
        ("atom.global.add.u32 %r4, [%a+X], 1;", 4, true),
        ("atom.cas.b64 %rd1, [%a+X], 0, 1;", 8, true),
        ("red.relaxed.gpu.global.add.f32 [%a+X], %f1;", 4, true),
        ("cp.async.ca.shared.global [tile], [%a+X], 8;", 8, false),
        ("{ .reg .b64 %a; add.s64 %a, %b, 64; } st.u32 [%a+X], 0;", 4, true),
    ] {
        let at = |offset: i64| broken(&access.replace('X', &offset.to_string()));
        assert_eq!((at(0), at(16 - i64::from(size))), (None, None), "{access}");
        assert_eq!(at(16), Some((Rule::BufferOverrun, 16, size, is_write)), "{access}");
        assert_eq!(at(-16), Some((Rule::BufferOverrun, -16, size, is_write)), "{access}");
    }
}

#[test]
fn a_shared_array_ends_where_it_is_declared_to_or_where_the_launch_says() {
    for (array, bytes, origin) in [("tile", 64, Origin::StaticShared), ("dynamic", 256, Origin::DynamicShared)] {
        for access in [
            "mov.u32 %r4, A; st.shared.u32 [%r4+X], 0;",
            "mov.u64 %rd1, A; cvta.shared.u64 %rd1, %rd1; st.u32 [%rd1+X], 0;",
        ] {
            let at = |offset: i64| fault(SHARED, &access.replace('A', array).replace('X', &offset.to_string()), 0);
            assert_eq!(at(bytes - 4), None);
            assert_eq!(at(bytes).map(|bad| (bad.rule, bad.memory.origin)), Some((Rule::SharedOverrun, origin)));
        }
    }
}

#[test]
fn alignment_counts_from_the_address_of_a_view() {
    let at = |offset: u32, view: &str| {
        let body = format!("st.global.v2.u32 [%a+{offset}], {{%r1, %r1}};");
        run(&ptx("", &body), [1, 1], &format!("&mut [u32; 9]{view}, None, 0i32")).fault.map(|fault| fault.access.rule)
    };
    assert_eq!(
        [at(0, ""), at(4, ""), at(0, "[1..]"), at(4, "[1..]")],
        [None, Some(Rule::Misaligned), Some(Rule::Misaligned), None]
    );
}

#[test]
fn a_kernel_that_tests_alignment_or_null_is_followed_down_the_right_arm() {
    let aligned = "and.b64 %rd1, %a, 15; setp.eq.u64 %p1, %rd1, 0; @%p1 st.v4.u32 [%a+16], {%r1, %r1, %r1, %r1};";
    let present = "setp.ne.u64 %p1, %a, 0; @%p1 st.u32 [%a+16], 0;";
    let is_refused = |body, first| run(&ptx("", body), [1, 1], &format!("{first}, None, 0i32")).fault.is_some();
    assert!(is_refused(aligned, "&[u32; 5]") && !is_refused(aligned, "&[u32; 5][1..]"));
    assert!(is_refused(present, "&[u32; 4]") && !is_refused(present, "None"));
    assert!(is_refused("st.u32 [%a], 0;", "None"));
}

#[test]
fn what_touches_no_memory_is_no_fault() {
    for body in [
        "prefetch.global.L2 [%a+4096];",
        "cp.async.cg.shared.global [tile], [%a+4096], 16, 0;",
        "cp.async.ca.shared.global [tile], [%a+8], 8, 4;",
        // The assembler drops a load that nothing uses.
        "ld.global.u32 %r4, [%a+4096];",
    ] {
        assert_eq!(broken(body), None, "{body}");
    }
}

#[test]
fn a_raw_address_is_not_checked() {
    let report = run(&ptx("", "st.u32 [%a+1], 0;"), [1, 1], "0u64, None, 0i32");
    assert_eq!((report.fault, report.gaps), (None, vec![launch_dry_run::Gap::Address]));
}

#[test]
fn only_the_bytes_that_are_used_count_of_a_widened_load() {
    let load = |mask: u32, offset: i32| {
        let load = format!("ld.global.v4.u32 {{%r4, %r5, %r6, %r7}}, [%a+{offset}];");
        format!(".pragma \"used_bytes_mask {mask}\"; {load} st.v4.u32 [%b], {{%r4, %r5, %r6, %r7}};")
    };
    let rule = |body: &str, first| {
        run(&ptx("", body), [1, 1], &format!("{first}, &[u8; 16], 0i32")).fault.map(|fault| fault.access.rule)
    };
    assert_eq!([rule(&load(0x3fff, 0), "&[u16; 7]"), rule(&load(0xfff0, -4), "&[u32; 4][1..]")], [None; 2]);
    assert_eq!(rule(&load(0x3fff, 0), "&[u16; 6]"), Some(Rule::BufferOverrun));
    assert_eq!(rule(&load(0xfff, 0), "&[u32; 9][1..]"), Some(Rule::Misaligned));
    let next = load(0x3fff, 0) + "ld.v4.u32 {%r4, %r5, %r6, %r7}, [%a];";
    assert_eq!(rule(&next, "&[u16; 7]"), Some(Rule::BufferOverrun));
    let three_lanes = "ld.v4.u32 {%r4, %r5, %r6, %r7}, [%a]; st.v4.u32 [%b], {%r4, %r5, %r6, %r6};";
    assert_eq!([rule(three_lanes, "&[u32; 3]"), rule(three_lanes, "&[u32; 2]")], [None, Some(Rule::BufferOverrun)]);
}

#[test]
fn a_matrix_is_checked_to_its_last_element() {
    let fragment = "{%f1, %f1, %f1, %f1, %f1, %f1, %f1, %f1}";
    let tile = |form: &str, stride: &str| {
        ptx("", &format!("wmma.store.d.sync.aligned.{form}.global.f32 [%a], {fragment}{stride};"))
    };
    needs(7 * 40 + 32, &tile("row.m8n32k16", ", %n"), [1, 32], 40);
    needs(31 * 40 + 8, &tile("col.m8n32k16", ", %n"), [1, 32], 40);
    needs(256, &tile("row.m16n16k16", ""), [1, 32], 0);

    let rows = |count| {
        let load = format!(
            "mov.u32 %r4, tile; mad.lo.s32 %r4, %r3, %n, %r4; ldmatrix.sync.aligned.m8n8.{count}.shared.b16 {{%r5}}, [%r4];"
        );
        let kernel = ptx(".shared .align 16 .b8 tile[128];", &format!("{load} st.u32 [%a], %r5;"));
        run(&kernel, [1, 32], "&mut [u32; 1], None, 16i32").fault.map(|fault| fault.access.offset)
    };
    assert_eq!([rows("x1"), rows("x2")], [None, Some(15 * 16)]);
}

#[test]
fn an_atomic_on_a_byte_may_use_the_word_around_it() {
    let kernel = ptx(
        "",
        "mad.wide.s32 %rd1, %n, 1, %a; and.b64 %rd1, %rd1, -4; ld.u32 %r4, [%rd1]; atom.cas.b32 %r4, [%rd1], %r4, 1;",
    );
    let is_refused =
        |view: &str, n: i32| run(&kernel, [1, 1], &format!("&mut [u8; 9]{view}, None, {n}i32")).fault.is_some();
    assert_eq!(
        [is_refused("", 8), is_refused("[1..]", 0), is_refused("", 12), is_refused("", -1)],
        [false, false, true, true]
    );
    assert!(run(&ptx("", "st.u32 [%a+8], 0;"), [1, 1], "&mut [u8; 9], None, 0i32").fault.is_some());
}
