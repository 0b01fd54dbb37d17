//! Forms of operand that a decoder can drop, or take for an input.

use launch_dry_run::{Gap, Launch, Report};
use launch_runtime::{Dim3, Rule};
use launch_tests::recorded::{Argument, arguments, program};

use crate::{element, fault, ptx, run, store};

/// A dry run of `kernel` in the fixture `file`, with this grid, block and dynamic shared memory.
fn of_file(file: &str, kernel: &str, [grid, block, shared]: [u32; 3], list: &str) -> Report {
    let (ptx, given) = (std::fs::read(format!("{}/dry-run/{file}.ptx", env!("FIXTURES"))).unwrap(), arguments(list));
    let (grid, block, arguments) =
        (Dim3::new(grid, 1, 1), Dim3::new(block, 1, 1), Vec::from_iter(given.iter().map(Argument::passed)));
    program(&ptx, kernel).run(&Launch {
        grid,
        block,
        cluster: None,
        cooperative: false,
        shared,
        arguments: &arguments,
        items: &[],
    })
}

fn rule(file: &str, kernel: &str, shape: [u32; 3], list: &str) -> Option<Rule> {
    of_file(file, kernel, shape, list).fault.map(|fault| fault.access.rule)
}

const ALONE: [u32; 3] = [1, 1, 0];
const OVERRUN: Option<Rule> = Some(Rule::BufferOverrun);
const MISALIGNED: Option<Rule> = Some(Rule::Misaligned);

#[test]
fn a_sink_lane_is_no_access() {
    assert_eq!(rule("masked_store", "seven", ALONE, "&mut [f32; 7], &[f32; 7]"), None);
    assert_eq!(rule("masked_store", "seven", ALONE, "&mut [f32; 6], &[f32; 7]"), OVERRUN);
    assert_eq!(rule("sink_load", "k", ALONE, "&mut [u32; 4]"), None);
    assert_eq!(rule("sink_load", "k", ALONE, "&mut [u32; 3]"), OVERRUN);
    assert_eq!(fault("", "st.global.v4.b64 [%a+-8], {_, %b, %b, _};", 0), None);
    assert_eq!(element("atom.add.u32 _, [%a+16], 1;", 0), Some(4));
}

#[test]
fn only_the_bytes_that_reach_an_effect_count() {
    let with = |shared| rule("operands", "count_warps", [1, 192, shared], "&mut [i32; 192]");
    assert_eq!([with(6), with(5)], [None, Some(Rule::SharedOverrun)]);

    // Each picks byte 5 of the eight, and nothing above it.
    for pick in [
        "bfe.u32 %r6, %r5, 8, 8; mov.b64 %rd1, {%r4, %r5};",
        "bfe.s32 %r6, %r5, 8, 8;",
        "and.b32 %r6, %r5, 0xff00;",
        "shl.b32 %r6, %r5, 16;",
        "prmt.b32 %r6, %r4, %r5, 0x0015;",
        "bfi.b32 %r6, %r5, %r4, 4, 16;",
        "shr.u32 %r7, %r5, 8; cvt.s32.s8 %r6, %r7;",
        "mov.b64 %rd1, {%r4, %r5}; shr.u64 %rd2, %rd1, 40; cvt.u32.u64 %r7, %rd2; and.b32 %r6, %r7, 255;",
        "{ .reg .b16 %l, %h; mov.b32 {%l, %h}, %r5; cvt.u32.u16 %r6, %l; }",
        "add.s32 %r7, %r5, 1; st.u16 [%b], %r7;",
    ] {
        let kernel = ptx("", &format!("ld.v2.b32 {{%r4, %r5}}, [%a]; {pick} st.u32 [%b], %r6;"));
        let is_refused = |bytes| run(&kernel, [1, 1], &format!("&[u8; {bytes}], &[u32; 1], 0i32")).fault.is_some();
        assert_eq!([is_refused(6), is_refused(5)], [false, true], "{pick}");
    }
}

#[test]
fn any_small_atomic_may_use_the_word_around_it() {
    for kernel in ["load_flag", "set_flag"] {
        let with = |flags: &str| rule("operands", kernel, [1, 33, 0], &format!("&mut {flags}, &mut [i32; 33]"));
        assert_eq!([with("[u8; 33]"), with("[u8; 34][1..]"), with("[u8; 32]")], [None, None, OVERRUN], "{kernel}");
    }
    let store_beside_swap = ptx("", "atom.cas.b32 %r4, [%a], 0, 1; st.u32 [%a+8], 0;");
    assert!(run(&store_beside_swap, [1, 1], "&mut [u8; 9], None, 0i32").fault.is_some());
}

#[test]
fn every_output_of_an_instruction_is_forgotten() {
    assert_eq!(rule("second_output", "k", ALONE, "&mut [u32; 4], 0u32"), None);
    assert_eq!(rule("second_output_mbarrier", "k", ALONE, "&mut [u32; 4]"), None);
    let lanes = "{ .reg .v2 .b32 V; mov.b32 V.x, %n; W mov.b32 %r4, V.r; }";
    assert_eq!(element(&(lanes.replace('W', "") + &store("%r4")), 100), Some(100));
    assert_eq!(element(&(lanes.replace('W', "ld.v2.b32 V, [%b];") + &store("%r4")), 100), None);
}

#[test]
fn an_input_that_stands_first_is_kept() {
    for instruction in
        ["tcgen05.dealloc.cta_group::1.sync.aligned.b32 %n, 32;", "nanosleep.u32 %n;", "bar.warp.sync %n;"]
    {
        assert_eq!(element(&format!("{instruction} {}", store("%n")), 100), Some(100), "{instruction}");
    }
}

#[test]
fn cvta_of_a_number_is_unknown_unless_it_is_global() {
    let unless_null =
        "mov.b64 %rd1, 0; cvta.to.global.u64 %rd2, %rd1; setp.eq.b64 %p1, %a, %rd2; @!%p1 st.u32 [%a+16], 0;";
    assert_eq!(element(unless_null, 0), Some(4));
    assert_eq!(rule("cvta_of_number", "k", ALONE, "&mut [u32; 4]"), None);
}

#[test]
fn a_variable_with_an_offset_is_a_pointer() {
    let at = |offset: u32| {
        fault(".shared .align 4 .b8 s[16];", &format!("mov.u32 %r4, s+{offset}; st.shared.u32 [%r4], 0;"), 0)
    };
    assert_eq!([at(12).is_some(), at(16).is_some()], [false, true]);
}

#[test]
fn wide_and_vector_registers_are_loaded_like_any_other() {
    for kernel in ["b128", "vec"] {
        let with = |length: u32| rule("wide_registers", kernel, ALONE, &format!("&mut [u32; 4], &[u32; {length}]"));
        assert_eq!([with(4), with(1027), with(1028)], [OVERRUN, OVERRUN, None], "{kernel}");
    }
}

#[test]
fn a_matrix_needs_the_alignment_of_the_loads_that_it_becomes() {
    let with = |out: u32, at: u32, stride: u32| {
        let list = format!("&mut [f32; 300][{out}..], &[f16; 400][{at}..], {stride}i32");
        rule("operands", "tile_product", [1, 32, 0], &list)
    };
    assert_eq!([with(0, 0, 16), with(2, 2, 18)], [None; 2]);
    assert_eq!([with(0, 1, 16), with(0, 0, 17), with(1, 0, 16)], [MISALIGNED; 3]);
}

#[test]
fn multimem_is_checked_like_its_plain_form() {
    let with = |count: u32| {
        rule("operands", "sum_over_gpus", [4, 256, 0], &format!("&mut [f32; {count}], {count}u64, 2u32, 8u32"))
    };
    assert_eq!([with(1028), with(1056)], [MISALIGNED, None]);
}

#[test]
fn bulk_copies_and_barriers_in_memory_are_checked() {
    let declarations = ".shared .align 16 .b8 s[64]; .shared .align 8 .b64 bar;";
    let broken = |body: &str, n| fault(declarations, body, n).map(|access| access.rule);
    let copy = "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [s], [%a], %n, [bar];";
    assert_eq!([broken(copy, 16), broken(copy, 32)], [None, OVERRUN]);
    assert_eq!(broken(&copy.replace("bytes", "bytes.ignore_oob").replace("%n", "%n, 0, 0"), 32), None);
    assert_eq!(broken("cp.async.bulk.global.shared::cta.bulk_group [%a], [s+8], 16;", 0), MISALIGNED);
    assert_eq!(broken("mbarrier.init.shared.b64 [bar+8], 1;", 0), Some(Rule::SharedOverrun));
}

#[test]
fn what_is_not_checked_is_listed() {
    for (instruction, operands) in [
        ("tex.1d.v4.s32.s32", "{%r4, %r5, %r6, %r7}, [%a, {%n}]"),
        ("wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16", "{%r4, %r5}, %a, %b, 1, 1, 1, 0, 0"),
        ("st.shared::cluster.u32", "[%n], 0"),
    ] {
        let report = run(&ptx("", &format!("{instruction} {operands};")), [1, 1], "None, None, 0i32");
        assert_eq!(report.gaps, [Gap::Unmodelled(instruction.to_owned())]);
    }
}
