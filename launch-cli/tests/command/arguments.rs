//! `--args`: its syntax, the checks of the arguments, and the dry run.

use serde_json::{Value, json as object};

use crate::{MEMORY, Outcome, PTX, with_args};

#[track_caller]
fn json(flags: &str, args: &str) -> Value {
    with_args(&format!("{flags} --json"), args).object()
}

fn memory(kernel: &str) -> String {
    format!("--target sm_90 --ptx {MEMORY}/kernels.ptx --kernel {kernel}")
}

fn saxpy() -> String {
    memory("saxpy --grid 4 --block 256")
}

fn rules(found: &Value) -> Vec<&str> {
    found["violations"].as_array().unwrap().iter().map(|violation| violation["rule"].as_str().unwrap()).collect()
}

/// The flags for a kernel `k` with this text, which `name` keeps apart from others.
fn written(name: &str, kernel: &str) -> String {
    let path = format!("{}/{name}.ptx", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, format!(".version 8.0\n.target sm_75\n{kernel}")).unwrap();
    format!("--target sm_90 --grid 1 --block 1 --ptx {path}")
}

/// A kernel that writes the byte of its buffer at the index that `load` reads from a `parameter`.
fn indexing(name: &str, parameter: &str, load: &str) -> String {
    let body = format!(".reg .b64 %p, %i; ld.param.u64 %p, [p]; {load}; add.s64 %p, %p, %i; st.global.u8 [%p], 0;");
    written(name, &format!(".address_size 64\n.entry k(.param .u64 p, .param {parameter}) {{ {body} ret; }}"))
}

#[test]
fn an_overrun_has_its_witness_as_data() {
    let found = json(&saxpy(), "&mut [f32; 1000], &[f32; 1000][1..], 2.0f32, 1000i32");
    let violation = &found["violations"][0];
    assert_eq!(rules(&found), ["buffer_overrun"]);
    assert_eq!([&violation["argument"], &violation["value"], &violation["limit"]], [1, 4000, 3996]);
    let witness = object!(
        { "thread": [231, 0, 0], "block": [3, 0, 0], "argument": 1, "offset": 3996, "size": 4, "access": "read" }
    );
    assert_eq!(violation["witness"], witness);
    assert_eq!((&found["gpus"][0]["violations"], &found["blocks_per_sm"]), (&found["violations"], &object!(8)));
}

#[test]
fn a_buffer_may_be_written_in_several_ways() {
    for buffer in [
        "&[f32; 999]",
        "&mut[f32;9_99usize]",
        "& mut [ f32 ; 0x3e7 ] [ .. ]",
        "Some(&[f32; 0b11_1110_0111])",
        "&[f32; 1000][1..]",
        "&[f32; 2000][..999]",
        "&[f32; 2000][2..=1000]",
        "&[f32; 2000][1..][1..1000]",
        "&[f16; 1998]",
        "&[half::bf16; 1998]",
        "&[bool; 3996]",
        "&[[f32; 3]; 333]",
    ] {
        for args in
            [format!("&[f32; 1000], {buffer}, 1f32, 1000i32"), format!("(&[f32; 1000], {buffer}, 1f32, 1000i32,)")]
        {
            let violation = &json(&saxpy(), &args)["violations"][0];
            assert_eq!([&violation["argument"], &violation["limit"]], [1, 3996], "{args}");
        }
    }
}

#[test]
fn a_value_reaches_the_kernel_with_its_bytes() {
    let of_size = |size: u32, load: &str| {
        indexing(&format!("{size}-{load}"), &format!(".align 8 .b8 v[{size}]"), &format!("ld.param.{load} %i, [v]"))
    };
    let second = indexing("second", ".align 4 .b8 v[8]", "ld.param.s32 %i, [v+4]");
    for (flags, value, offset) in [
        (of_size(1, "s8"), "-128i8", -128i64),
        (of_size(1, "u8"), "0xff_u8", 255),
        (of_size(1, "u8"), "true", 1),
        (of_size(2, "u16"), "1.5f16", 0x3e00),
        (of_size(2, "u16"), "-1.5bf16", 0xbfc0),
        (of_size(4, "s32"), "- 1_000i32", -1000),
        (of_size(4, "u32"), "0x1f32u32", 0x1f32),
        (of_size(4, "u32"), "-2f32", 0xc000_0000),
        (of_size(4, "u32"), "2.5e-1_f32", 0x3e80_0000),
        (of_size(8, "u64"), "0o17usize", 15),
        (of_size(8, "u64"), "5e-324f64", 1),
        (second.clone(), "[3i32, -4i32]", -4),
        (second.clone(), "[3, 4i32,]", 4),
        (second.clone(), "[7u32; 2]", 7),
        (second.clone(), "[[1u16, 2], [3, 1]]", 0x1_0003),
    ] {
        let found = json(&flags, &format!("&mut [u8; 1], {value}"));
        assert_eq!(found["violations"][0]["witness"]["offset"], offset, "{value}");
        assert_eq!(found["violations"][0]["value"], if offset < 0 { offset } else { offset + 1 }, "{value}");
    }
}

#[test]
fn each_rule_of_the_dry_run_is_applied() {
    for (kernel, args, rule) in [
        ("saxpy --elements 1000 --block 256", "&mut [f32; 1000], &[f32; 1001][1..], 2.0f32, 1000i32", None),
        ("saxpy --elements 1000 --block 256", "&mut [f32; 1000], None, 2.0f32, 1000i32", Some("buffer_overrun")),
        ("add_bias --elements 9 --block 32", "&mut [f32; 9], &[f32; 9], None, 9i32, 3i32", None),
        ("copy_by_four --grid 1 --block 32", "&mut [f32; 128], &[f32; 132][4..], 128i32", None),
        ("copy_by_four --grid 1 --block 32", "&mut [f32; 128], &[f32; 129][1..], 128i32", Some("misaligned")),
        ("block_sum --grid 1 --block 64 --shared 256", "&mut [f32; 1], &[f32; 64], 64i32", None),
        ("block_sum --grid 1 --block 64 --shared 64", "&mut [f32; 1], &[f32; 64], 64i32", Some("shared_overrun")),
    ] {
        assert_eq!(rules(&json(&memory(kernel), args)), Vec::from_iter(rule), "{kernel} {args}");
    }
}

#[test]
fn arguments_are_checked_as_for_a_typed_kernel() {
    for (args, expected) in [
        ("", &["argument_count"][..]),
        ("-1i32", &["argument_count"]),
        ("None, None, 2.0f64, 1usize", &["argument_size", "argument_size"]),
        ("None, None, 2i32, 1f32", &["argument_type", "argument_type"]),
        ("None, None, [2i32], 0i32", &[]),
        ("None, None, 2f32, [0u8; 40000]", &["argument_size", "argument_bytes"]),
    ] {
        assert_eq!(rules(&json(&saxpy(), args)), expected, "{args}");
    }
    let violation = &json(&saxpy(), "None, None, 2i32, 0i32")["violations"][0];
    assert_eq!((&violation["argument"], &violation["witness"]), (&object!(2), &Value::Null));
    assert!(violation["message"].as_str().unwrap().contains("parameter `saxpy_param_2` takes a float"));
}

#[test]
fn each_gpu_has_the_violations_that_it_would_meet() {
    let flags = format!("{} --target sm_80 --shared 200KiB", saxpy());
    let found = json(&flags, "&mut [f32; 9], &[f32; 10], 2f32, 10i32");
    assert_eq!(rules(&found), ["shared_memory", "buffer_overrun"]);
    assert_eq!([rules(&found["gpus"][0]), rules(&found["gpus"][1])], [["shared_memory"], ["buffer_overrun"]]);
}

#[test]
fn what_was_not_followed_is_said() {
    let narrow = written("narrow", ".address_size 32\n.entry k(.param .u32 p) { ret; }");
    let floats = "&mut [f32; 9], &[f32; 9], 2f32, 9i32";
    for (flags, args, gap) in [
        (memory("saxpy --grid auto --block 32"), floats, "the grid is not known; `auto` needs --sms"),
        (memory("saxpy --elements 0 --block 32"), floats, "there is nothing to launch"),
        (memory("saxpy --grid 1 --block 2048"), floats, "the launch is illegal without it"),
        (saxpy(), "0u64, &[f32; 9], 2f32, 9i32", "could not follow accesses whose address is a raw one"),
        (narrow, "0u32", "the PTX cannot be decoded: line 3: "),
    ] {
        let found = json(&flags, args);
        let said =
            found["dry_run"]["gaps"].as_array().unwrap().iter().find(|said| said.as_str().unwrap().contains(gap));
        let said = said.unwrap_or_else(|| panic!("{flags}: {}", found["dry_run"]));
        assert!(found["assumptions"].as_array().unwrap().contains(said));
        assert!(with_args(&flags, args).stdout.contains(gap));
    }
    let open = json(&memory("saxpy"), floats)["assumptions"].to_string();
    assert!(["the least grid", "the recommended block", "proves nothing"].iter().all(|words| open.contains(words)));
}

#[test]
fn the_kernel_is_described_for_each_gpu() {
    let found = crate::json(&format!("--target sm_80 --target sm_90 --ptx {PTX} --kernel count --registers 40"), "");
    let parameters = found["kernel"]["parameters"].as_array().unwrap();
    assert_eq!((parameters.len(), &parameters[1]), (2, &object!({ "name": "count_n", "size": 4, "kind": "integer" })));
    assert_eq!((&found["kernel"]["name"], &found["kernel"]["registers"]), (&object!("count"), &object!(40)));
    assert_eq!([&found["gpus"][0]["kernel"], &found["gpus"][1]["kernel"]], [&found["kernel"]; 2]);

    let found = crate::json(&format!("--target sm_90 --ptx {PTX} --kernel static_40k"), "");
    assert_eq!((&found["kernel"]["static_shared"], &found["kernel"]["registers"]), (&object!(40960), &Value::Null));
    assert_eq!(found["dry_run"], Value::Null);
}

#[test]
fn a_malformed_item_exits_2_and_is_named() {
    let deep = format!("{}0u8{}", "[".repeat(10_000), "]".repeat(10_000));
    for (item, cause) in [
        ("1000", "a number ends in its type"),
        ("0x1f32", "a number ends in its type"),
        ("n", "expected a buffer such as"),
        ("inff32", "expected a buffer such as"),
        ("256u8", "`256u8` does not fit in `u8`"),
        ("-1u32", "does not fit in `u32`"),
        ("-129i8", "does not fit in `i8`"),
        ("0x8000_0000i32", "does not fit in `i32`"),
        ("1e39f32", "does not fit in `f32`"),
        ("70000f16", "does not fit in `f16`"),
        ("1.5i32", "`1.5` is no whole number"),
        ("1.2.3f32", "`1.2.3` is no decimal number"),
        ("1i32 2i32", "no whole number"),
        ("&[float; 9]", "`float` is no type of an element"),
        ("&[f32]", "a buffer is written"),
        ("&[f32; 9] 1", "a buffer is written"),
        ("&[f32; ]", "a number is missing"),
        ("&[f32; -1]", "-1 is negative"),
        ("&[f32; 4611686018427387904]", "do not fit in 63 bits"),
        ("&[[f32; 0]; 9]", "an element has at least 1 byte"),
        ("&[f32; 9][10..]", "goes past the end of 9 elements"),
        ("&[f32; 9][..=9]", "goes past the end of 9 elements"),
        ("&[f32; 9][5..4]", "ends before it starts"),
        ("&[f32; 9][5]", "a view takes a range"),
        ("&[f32; 9", "`]` is missing"),
        ("1i32]", "`]` closes nothing"),
        ("[f32; 9]", "it lacks its `&`"),
        ("[]", "an empty array has no type"),
        ("[1i32, 2f32]", "`1i32` and `2f32` differ in type"),
        ("[0u8; 18446744073709551615]", "a value has at most 1 MiB"),
        ("Some(1i32)", "`Some` holds a buffer"),
        (&deep, "brackets nest at most 16 deep"),
    ] {
        let Outcome { status, stdout, stderr } = with_args(&saxpy(), &format!("None, {item}"));
        let is_named = stderr.contains(&format!("argument 2, `{}`: ", launch_ptx::Shortened(item)));
        assert!(status == 2 && stdout.is_empty() && is_named && stderr.contains(cause), "{item}: {stderr}");
    }
    assert!(with_args(&saxpy(), "None,, None").stderr.contains("argument 2 is missing"));
    let without_ptx = with_args("--target sm_90", "None");
    assert!(without_ptx.status == 2 && without_ptx.stderr.contains("--ptx"));
}

#[test]
fn no_list_panics() {
    let pieces = ["&", "mut ", "[", "]", "(", ")", ";", ",", "..", "=", "-", "0", "9", "0x", "f32", "u8", "é", "Some"];
    let mut rng = fastrand::Rng::with_seed(12);
    for _ in 0..150 {
        let mut list = "&mut [f32; 9][1..9], &[[u8; 4]; 9], 2.0f32, [[9i16], [0]]".to_owned();
        for _ in 0..rng.usize(1..3) {
            let at = list.floor_char_boundary(rng.usize(..list.len()));
            list.replace_range(
                at..list.ceil_char_boundary((at + rng.usize(..3)).min(list.len())),
                rng.choice(pieces).unwrap(),
            );
        }
        let outcome = with_args(&saxpy(), &list);
        assert!(outcome.status <= 2, "{list}: {}", outcome.stderr);
    }
}

/// `launch-dry-run` is held to all of them. Faults of `masked_fill` depend on its data.
#[test]
fn recorded_launches_get_the_verdict_of_compute_sanitizer() {
    let table = include_str!("../../../tests/kernels/memory/launches.csv");
    for line in table.lines().skip(1).step_by(7).filter(|line| !line.contains("masked_fill")) {
        let [launch, args, verdict] = line.split('"').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let [ptx, kernel, grid, block, shared, ""] = launch.split(',').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let flags = format!("--ptx {MEMORY}/{ptx} --kernel {kernel} --grid {grid} --block {block} --shared {shared}");
        let found = json(&format!("--target sm_90 {flags}"), args);
        assert_eq!(found["violations"][0]["witness"].is_null(), verdict.ends_with(",clean"), "{line}");
    }
}

#[test]
fn a_tuple_is_a_struct_whose_buffers_are_checked() {
    let flags = |kernel| format!("--target sm_90 --ptx ../tests/kernels/guard/structs.ptx --strict --kernel {kernel}");
    let [unguarded, guarded] =
        ["increment_unguarded", "increment_guarded"].map(|name| flags(name) + " --grid 2,2 --block 16,16");
    let plane = "(&mut [f64; 289], 17i64, 17i64),";
    assert_eq!(rules(&json(&unguarded, plane)), ["buffer_overrun"]);
    for (args, expected) in [
        (plane, &[][..]),
        ("((&mut [f64; 289], (17i64), (17i64,)),)", &[]),
        ("((&mut [f64; 289], 17i64, 17i64))", &["argument_count"]),
        ("(&mut [f64; 289], 17i32, 17i32),", &["argument_size"]),
        ("(&[f64; 289], 17i64, 17i64),", &["written_borrow"]),
        ("(None, 17i64, 17i64),", &["buffer_overrun"]),
    ] {
        assert_eq!(rules(&json(&guarded, args)), expected, "{args}");
    }
    let gather = flags("gather") + " --grid 1 --block 64";
    let short = with_args(&gather, "(1u8, (&mut [f32; 64], 64i32), (&[f32; 31], 31i32), None), 2f32");
    assert!(short.stdout.contains("element 31 of item 4 of argument 1"), "{}", short.stdout);
    assert!(with_args(&gather, "(), 2f32").stderr.contains("an empty tuple is no argument"));
}
