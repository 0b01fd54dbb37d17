//! Results that the PTX ISA fixes. The GPU's tests compare all the others with the hardware.

use launch_tests::instructions::{agrees, module};
use launch_tests::recorded::program;

use crate::{fault, store};

fn gives(form: &str, [a, b, c]: [u64; 3], expected: u64) -> Option<bool> {
    agrees(&program(module(&[form.to_owned()]).as_bytes(), "k0"), [a, b, c, 0], expected)
}

fn single(value: f32) -> u64 {
    value.to_bits().into()
}

#[test]
fn integers_wrap_and_floats_round_as_on_a_gpu() {
    for (form, operands, expected) in [
        ("add.s32 %r32, %a32, %b32", [0xffff_ffff, 2, 0], 1),
        ("mul.hi.u64 %r64, %a64, %b64", [u64::MAX, u64::MAX, 0], u64::MAX - 1),
        ("mad.wide.s32 %r64, %a32, %b32, %c64", [0xffff_ffff, 3, 1], -2i64 as u64),
        ("div.s32 %r32, %a32, %b32", [-7i64 as u64, 2, 0], 0xffff_fffd),
        ("rem.s32 %r32, %a32, %b32", [-7i64 as u64, 2, 0], 0xffff_ffff),
        ("shl.b32 %r32, %a32, %b32", [1, 32, 0], 0),
        ("shr.s16 %r16, %a16, %b32", [0x8000, 99, 0], 0xffff),
        ("bfe.s32 %r32, %a32, %b32, %c32", [0xf0, 4, 4], 0xffff_ffff),
        ("cvt.s8.s32 %r32, %a32", [0x180, 0, 0], 0xffff_ff80),
        ("cvt.rni.s32.f32 %r32, %a32", [single(2.5), 0, 0], 2),
        ("cvt.rzi.u16.f32 %r16, %a32", [single(1e9), 0, 0], 0xffff),
        ("div.rn.f32 %r32, %a32, %b32", [single(1.0), single(3.0), 0], single(1.0 / 3.0)),
        ("setp.ltu.f32 %rp, %a32, %b32", [single(f32::NAN), 0, 0], 1),
    ] {
        assert_eq!(
            [gives(form, operands, expected), gives(form, operands, expected ^ 1)],
            [Some(true), Some(false)],
            "{form}"
        );
    }
}

#[test]
fn a_result_that_the_isa_leaves_open_is_unknown() {
    for (form, operands) in [
        ("div.u32 %r32, %a32, %b32", [1, 0, 0]),
        ("div.s32 %r32, %a32, %b32", [0x8000_0000, 0xffff_ffff, 0]),
        ("div.approx.f32 %r32, %a32, %b32", [single(1.0), single(3.0), 0]),
        ("add.rz.f32 %r32, %a32, %b32", [single(1.0), single(0.1), 0]),
        ("add.sat.s32 %r32, %a32, %b32", [1, 1, 0]),
        ("mul.f32 %d32, %a32, %b32; add.f32 %r32, %d32, %c32", [single(0.1), single(10.0), single(-1.0)]),
        ("shfl.sync.idx.b32 %r32, %a32, 1, 31, -1", [1, 0, 0]),
    ] {
        assert_eq!(gives(form, operands, 0), None, "{form}");
    }
}

#[test]
fn an_index_that_wrapped_is_told_from_one_that_is_negative() {
    let has_wrapped = |n| fault("", &format!("mul.lo.s32 %r4, %n, 65536; {}", store("%r4")), n).unwrap().has_wrapped;
    assert_eq!([1, -1, 32767, 32768, 65537].map(has_wrapped), [false, false, false, true, true]);
}
