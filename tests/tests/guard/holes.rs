//! PTX that says more than its registers and addresses show.

use launch_guard::{Mode, NotGuardable};

use crate::{guard, guard_k, options};

fn safe(declarations: &str, body: &str) -> String {
    guard_k(declarations, body, Mode::Safe).unwrap().ptx
}

#[test]
fn a_load_that_only_decides_a_carry_is_made_whole() {
    for low_bits in ["", "st.global.u8 [%a+4], %r2;"] {
        let body = format!(
            "ld.global.u32 %r1, [%b]; sub.cc.u32 %r2, %r1, %n; subc.u32 %r3, 0, 0; st.global.u32 [%a], %r3; {low_bits}"
        );
        let text = safe("", &body);
        assert!(text.contains("ld.global.u32 %r") && !text.contains("0xff;"), "{text}");
    }
}

#[test]
fn a_carry_is_set_before_a_safe_kernel_reads_it() {
    let text = safe("", "addc.u32 %r1, 0, 0; st.global.u32 [%a], %r1;");
    assert!(text.find("add.cc.u32").unwrap() < text.find("addc.u32").unwrap());
}

#[test]
fn a_safe_kernel_leaves_no_part_of_a_register_unwritten() {
    let refusal = guard_k("", ".reg .b16 %h; mov.b32 %r1, {%h, _};", Mode::Safe).err();
    assert_eq!(refusal, Some(NotGuardable::Operand("mov.b32".to_owned())));
}

#[test]
fn the_padding_after_a_parameter_reads_as_zero() {
    let reading = |offset: u32| {
        let ptx = format!(
            ".version 8.0\n.target sm_90\n.address_size 64\n.global .u32 v;
            .entry k(.param .align 8 .b8 p[3]) {{ .reg .b32 %r; ld.param.u32 %r, [p+{offset}]; st.global.u32 [v], %r; }}"
        );
        guard(ptx.as_bytes(), "k", &options(Mode::Safe, &[])).unwrap().ptx
    };
    assert!(reading(0).contains("and.b32 %r0, %r0, 0xffffff;") && reading(4).contains("mov.b32 %r0, 0;"));
}

#[test]
fn a_stride_in_parentheses_counts() {
    let with = |stride: &str| {
        let store = "wmma.store.d.sync.aligned.row.m16n16k16.global.f32 [%a], {%n, %n, %n, %n, %n, %n, %n, %n}";
        safe("", &format!("{store}, {stride};"))
    };
    assert_eq!(with("(4096)").replace("(4096)", "4096"), with("4096"));
}

#[test]
fn an_instruction_for_shared_memory_is_held_to_that() {
    for instruction in ["mbarrier.init.b64 [%rd1], 1;", "stmatrix.sync.aligned.m8n8.x1.b16 [%rd1], {%n};"] {
        for address in ["mov.u64 %rd1, %a;", "cvta.global.u64 %rd1, v;"] {
            // With no shared array, no address is good.
            let text = safe(".global .align 16 .b8 v[16];", &format!("{address} {instruction}"));
            assert!(
                text.contains("mov.pred %gp") && !text.contains("setp.lt.u64") && !text.contains("setp.le"),
                "{text}"
            );
        }
    }
}

#[test]
fn the_least_offset_is_checked_like_any_other() {
    for base in ["mov.u64 %rd1, %a;", "mad.wide.s32 %rd1, %n, 1, %a;"] {
        let text = safe("", &format!("{base} add.s64 %rd2, %rd1, 0x8000000000000000; st.global.u8 [%rd2], 0;"));
        assert!(text.contains("setp.lt.u64"), "{text}");
    }
}

#[test]
fn a_directive_cannot_open_a_comment() {
    let with = |pragma: &str| {
        let ptx = format!(
            ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() .maxntid 8, 8 .pragma \"{pragma}\"; {{ }}"
        );
        guard(ptx.as_bytes(), "k", &options(Mode::Safe, &[])).is_ok()
    };
    assert_eq!(["nounroll", "/*"].map(with), [true, false]);
}

#[test]
fn a_pointer_on_the_stack_may_be_replaced_where_its_slot_does_not_show_it() {
    let is_held_to_both = |store: &str| {
        let body = format!(
            ".local .align 8 .b8 one[16], other[8]; st.local.u64 [one], %a; cvta.local.u64 %rd1, one; cvta.local.u64 %rd2, other;
            mad.wide.u32 %rd3, %n, 1, %rd1; setp.eq.u32 %p1, %n, 0; {store} ld.local.u64 %rd7, [one]; ld.volatile.global.u32 %r7, [%rd7];"
        );
        let text = guard_k(".shared .b64 s;", &body, Mode::Checked).unwrap().ptx;
        text.contains("%bad_region, 0;") && text.contains("%bad_region, 1;")
    };
    for store in [
        "st.u64 [%rd3], %b;",
        "selp.b64 %rd4, %rd1, %rd2, %p1; st.u64 [%rd4], %b;",
        "st.shared.u64 [s], %rd1; ld.shared.u64 %rd4, [s]; st.u64 [%rd4], %b;",
        "ld.shared.u64 %rd4, [s]; st.u64 [%rd3], %rd4;",
        "ld.shared.u8 %r1, [s]; st.u8 [%rd3], %r1;",
        "cvt.u32.u64 %r1, %b; st.local.u32 [one], %r1;",
        "st.local.u32 [one], %b;",
        "st.u32 [%rd3], %b;",
        "mov.b64 {%r1, %r2}, %b; st.u32 [%rd3], %r1; st.u32 [%rd3+4], %r2;",
    ] {
        assert!(is_held_to_both(store), "{store}");
    }
    assert!(!is_held_to_both("st.u32 [%rd3], %n;") && !is_held_to_both("st.u64 [%rd3], 0;"));
}

#[test]
fn only_memory_that_the_kernel_cannot_write_is_loaded_as_read_only() {
    for (address, is_kept) in [("%b", true), ("%a", false), ("v", false)] {
        for load in ["ld.global.nc.u32", "ldu.global.u32"] {
            let text = safe(".global .u32 v;", &format!("{load} %r1, [{address}]; st.global.u32 [%a], %r1;"));
            assert_eq!(text.contains(load), is_kept, "{load} [{address}]");
        }
    }
}
