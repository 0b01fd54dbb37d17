//! A test kernel for each instruction that the dry run models, to compare its results with the GPU's.

use std::fmt::Write;

use launch_dry_run::{Launch, Passed, Program};
use launch_runtime::Dim3;

/// Every modelled form of an instruction, as PTX. Each reads `%a`, `%b`, `%c` and `%d`, and writes `%r`. A register's
/// name ends in its width, as in `%a32`, or in `p` for a predicate.
pub fn forms() -> Vec<String> {
    let mut forms = Vec::new();
    // In a template, `T` stands for the type, `N` for its bits and `W` for twice as many.
    let mut add = |types: &str, names: &str, operands: &str| {
        for (ty, name) in types.split(' ').flat_map(|ty| names.split(' ').map(move |name| (ty, name))) {
            let (bits, wide) = ty[1..].parse::<u32>().map_or(("p", 0), |bits| (&ty[1..], 2 * bits));
            forms.push(
                format!("{name}.T {operands}").replace('T', ty).replace('N', bits).replace('W', &wide.to_string()),
            );
        }
    };
    let (integers, bits, floats) = ("s16 u16 s32 u32 s64 u64", "b16 b32 b64", "f32 f64");
    let (one, two, three) = ("%rN, %aN", "%rN, %aN, %bN", "%rN, %aN, %bN, %cN");
    add(integers, "add sub mul.lo mul.hi div rem min max", two);
    add(integers, "mad.lo mad.hi sad", three);
    add("s32 u32 s64 u64", "add.cc sub.cc", two);
    add("s32 u32", "mad.lo.cc mad.hi.cc mad24.lo", three);
    add("s32 u32", "mul24.lo", two);
    add("s16 u16 s32 u32", "mul.wide", "%rW, %aN, %bN");
    add("s16 u16 s32 u32", "mad.wide", "%rW, %aN, %bN, %cW");
    add("s16 s32 s64", "abs neg", one);
    add("b16 b32 b64 pred", "and or xor", two);
    add("b16 b32 b64 pred", "not mov", one);
    add(bits, "cnot", one);
    add(bits, "shl shr", "%rN, %aN, %b32");
    add(integers, "shr", "%rN, %aN, %b32");
    add(bits, "selp", "%rN, %aN, %bN, %cp");
    add("b32", "shf.l.wrap shf.l.clamp shf.r.wrap shf.r.clamp prmt", three);
    for table in ["0x96", "0xe8", "0x1a", "0xca"] {
        add("b32", "lop3", &format!("{three}, {table}"));
    }
    add("b32 b64", "popc clz", "%r32, %aN");
    add("b32 b64", "brev", one);
    add("s32 u32 s64 u64", "bfind bfind.shiftamt", "%r32, %aN");
    add("s32 u32 s64 u64", "bfe", "%rN, %aN, %b32, %c32");
    add("b32 b64", "bfi", "%rN, %aN, %bN, %c32, %d32");
    add("b64", "mov", "%r64, {%a32, %b32}");
    add("b64", "mov", "%r64, {%a16, %b16, %c16, %d16}");
    add("b64", "mov", "{_, %r32}, %a64");
    add("b32", "mov", "{%r16, _}, %a32");

    let tests = "%rp, %aN, %bN";
    add(integers, "setp.eq setp.ne setp.lt setp.le setp.gt setp.ge", tests);
    add("u16 u32 u64", "setp.lo setp.ls setp.hi setp.hs", tests);
    add(bits, "setp.eq setp.ne", tests);
    add(floats, "setp.eq setp.ne setp.lt setp.le setp.gt setp.ge setp.num setp.nan", tests);
    add(floats, "setp.equ setp.neu setp.ltu setp.leu setp.gtu setp.geu", tests);
    add("s32 f32", "setp.lt.and setp.lt.or setp.lt.xor", "%dp|%rp, %aN, %bN, !%cp");
    add("f32", "setp.lt.ftz", tests);

    add(floats, "add sub mul add.rn sub.rn mul.rn div.rn min max", two);
    add(floats, "fma.rn mad.rn", three);
    add(floats, "abs neg rcp.rn sqrt.rn", one);
    add("f32", "add.ftz mul.ftz div.rn.ftz min.ftz", two);
    add("f32", "fma.rn.ftz", three);
    // The assembler may fuse these two.
    add(floats, "mul", "%dN, %aN, %bN; add.T %rN, %dN, %cN");

    let whole = ["s8", "u8", "s16", "u16", "s32", "u32", "s64", "u64"];
    let mut convert = |modes: &str, to: &str, from: &str| {
        let register = |ty: &str| ty[1..].parse::<u32>().unwrap().max(if ty.starts_with('f') { 32 } else { 16 });
        for mode in modes.split(' ') {
            forms.push(format!("cvt{mode}.{to}.{from} %r{}, %a{}", register(to), register(from)));
        }
    };
    for ty in whole {
        whole.into_iter().for_each(|from| convert("", ty, from));
        for float in ["f32", "f64"] {
            convert(".rn .rz .rm .rp", float, ty);
            convert(".rni .rzi .rmi .rpi", ty, float);
        }
    }
    for [to, from] in [["u8", "s32"], ["s8", "u32"], ["s16", "s64"], ["u32", "s32"], ["s32", "u64"], ["u64", "s16"]] {
        convert(".sat", to, from);
    }
    convert(".rn .rz .rm .rp .rn.sat .rn.ftz", "f32", "f64");
    convert(" .ftz", "f64", "f32");
    convert(".rni .rzi .rmi .rpi .sat", "f32", "f32");
    convert(".rni .rzi .rmi .rpi .sat", "f64", "f64");
    // A register may be wider than its type.
    forms.extend(
        ["cvt.s8.s32 %r32, %a32", "cvt.s32.s8 %r32, %a32", "cvt.u16.u32 %r64, %a64", "cvt.s64.s32 %r64, %a64"]
            .map(String::from),
    );
    forms.extend(["ld.param.s8 %r32, [a+1]", "ld.param.u16 %r64, [a+2]", "ld.param.s32 %r64, [a+4]"].map(String::from));
    forms
}

/// A module with a kernel `kN(a, b, c, d, expected, if_same, if_other)` for each form. The kernel stores its result
/// through `if_same` if that equals `expected`, and otherwise through `if_other`.
pub fn module(forms: &[String]) -> String {
    let mut ptx = ".version 8.0\n.target sm_80\n.address_size 64\n".to_owned();
    let parameters = ["a", "b", "c", "d", "expected", "if_same", "if_other"].map(|name| format!(".param .u64 {name}"));
    for (at, form) in forms.iter().enumerate() {
        writeln!(ptx, ".visible .entry k{at}({}) {{", parameters.join(", ")).unwrap();
        for name in ["r", "a", "b", "c", "d"] {
            let declare = ".reg .pred %Xp; .reg .b16 %X16; .reg .b32 %X32; .reg .b64 %X64;\n";
            let load =
                "ld.param.b16 %X16, [X]; ld.param.b32 %X32, [X]; ld.param.b64 %X64, [X]; setp.lt.s16 %Xp, %X16, 2;\n";
            ptx += &[declare, if name == "r" { "" } else { load }].concat().replace('X', name);
        }
        let widen = match ["%rp", "%r16", "%r32"].into_iter().find(|result| form.contains(result)) {
            Some("%rp") => "selp.b64 %r64, 1, 0, %rp;".to_owned(),
            Some(result) => format!("cvt.u64.u{} %r64, {result};", &result[2..]),
            None => String::new(),
        };
        writeln!(ptx, "{form};\n{widen}").unwrap();
        ptx += "ld.param.u64 %a64, [expected]; ld.param.u64 %b64, [if_same]; ld.param.u64 %c64, [if_other];
            setp.eq.u64 %ap, %r64, %a64; selp.b64 %d64, %b64, %c64, %ap; st.u64 [%d64], %r64; ret; }\n";
    }
    ptx
}

/// Whether the dry run of such a kernel computes `expected`, or `None` if it does not know the result. Both pointers
/// are null, so the argument that it faults on gives the answer.
pub fn agrees(program: &Program, operands: [u64; 4], expected: u64) -> Option<bool> {
    let words = [operands[0], operands[1], operands[2], operands[3], expected].map(u64::to_le_bytes);
    let arguments: Vec<_> = words.iter().map(|word| Passed::Bytes(word)).chain([Passed::Null; 2]).collect();
    let one = Dim3::new(1, 1, 1);
    let report = program.run(&Launch {
        grid: one,
        block: one,
        cluster: None,
        cooperative: false,
        shared: 0,
        arguments: &arguments,
        items: &[],
    });
    report.fault.map(|fault| fault.access.witness().argument == Some(5))
}

/// A random operand for `form`: near the limit of some type, small, or any bits.
pub fn operand(form: &str, rng: &mut fastrand::Rng) -> u64 {
    let source = form.split(' ').next().unwrap().rsplit('.').next().unwrap();
    let edges =
        [0.0, 0.5, 1.0, 1.5, 2.5, 255.5, 65535.5, 2147483648.0, 4294967296.0, 1e19, 3e38, 1.2e-38, 1e-40, 1e-310];
    let magnitude = match rng.u8(..8) {
        0..3 => rng.choice(edges).unwrap(),
        3 => rng.choice([f64::INFINITY, f64::NAN]).unwrap(),
        4 => rng.u32(..100).into(),
        _ => rng.f64() * 2f64.powi(rng.i32(-4..40)),
    };
    let float = if rng.bool() { magnitude } else { -magnitude };
    match (source, rng.u8(..8)) {
        ("f32", 1..) => (float as f32).to_bits().into(),
        ("f64", 1..) => float.to_bits(),
        (_, 0) => rng.u64(..),
        (_, 1) => rng.u64(..) >> rng.u32(..64),
        (_, 2..5) => {
            (1u64 << rng.choice([0, 7, 8, 15, 16, 23, 24, 31, 32, 63]).unwrap()).wrapping_add_signed(rng.i64(-2..2))
        }
        _ => rng.i64(-4..70) as u64,
    }
}
