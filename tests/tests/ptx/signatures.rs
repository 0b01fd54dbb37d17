//! Signatures, against the source that their kernels were compiled from.

use launch_analysis::Signature;
use launch_ptx::scan;

fn read(file: &str) -> String {
    std::fs::read_to_string(format!("{}/{file}", env!("FIXTURES"))).unwrap()
}

/// Each kernel's name and arguments.
fn signatures(ptx: &str) -> Vec<(String, Vec<String>)> {
    let entries = scan(ptx.as_bytes()).unwrap().entries;
    let inferred = Signature::read_all(&entries, ptx.as_bytes());
    entries
        .iter()
        .zip(inferred)
        .map(|(entry, inferred)| (entry.name.clone(), inferred.arguments(entry).unwrap()))
        .collect()
}

/// The arguments of a kernel with the 64-bit parameters `a` and `b`, which are in `%a` and `%b`.
fn of_body(functions: &str, body: &str) -> String {
    let head = ".entry k(.param .u64 a, .param .u64 b) { .reg .b64 %a, %b, %p; .reg .b32 %v; .reg .pred %q;";
    let loads = "ld.param.u64 %a, [a]; ld.param.u64 %b, [b];";
    let ptx = format!(".version 8.0\n.target sm_90\n.address_size 64\n{functions}\n{head} {loads} {body} ret; }}");
    signatures(&ptx).remove(0).1.join(", ")
}

#[test]
fn old_and_new_compilers_give_the_same_signatures() {
    let expected = [
        "scale(&mut [f32], &[f32], f32, i32)",
        "copy(&mut [_], &[_], i32)",
        "gather(&mut [f32], &[f32], &[i32])",
        "gather_narrowed(&mut [f32], &[f32], &[_])",
        "shift_half(&mut [f16], f16)",
        "square_pairs(&mut [bf16])",
        "signs(&mut [_], &[_])",
        "round_to_bf16(&mut [_], &[_])",
        "either_type(&mut [_], &[f32], u8)",
        "unpack_depth(&mut [f32], &[f32])",
        "at_byte(&mut [u8], u64)",
        "swapping(&mut [f32], &mut [f32], &[f32], i32)",
        "by_calls(&mut [f64], &mut [f64], &[f64])",
        "hands_on(&mut? [f32], &mut [_])",
        "carved(&mut [f32], &mut [_], &[f32], &[_])",
        "by_lanes(&mut [f32], &[f32])",
        "waiting(&mut [f32])",
    ];
    for file in ["slips.ptx", "slips-sm120.ptx"] {
        let found = signatures(&read(file)).into_iter().map(|(name, all)| format!("{name}({})", all.join(", ")));
        assert_eq!(Vec::from_iter(found), expected, "{file}");
    }
}

/// The type in Rust without its sign, for one in C++.
fn signless(declared: &str) -> &str {
    let types = [("char", "8"), ("float", "f32"), ("double", "f64"), ("half", "f16"), ("size_t", "64"), ("long", "64")];
    types.into_iter().find(|(name, _)| declared.contains(name)).map_or("32", |(_, rust)| rust)
}

#[test]
fn no_signature_contradicts_its_source() {
    let builds = ["kernels", "kernels-debug", "kernels-sm120", "idioms", "idioms-debug"];
    for (build, least_typed) in builds.into_iter().zip([42, 39, 42, 74, 69]) {
        let (source, mut typed) = (read(&format!("memory/{}.cu", build.split('-').next().unwrap())), 0);
        for (name, arguments) in signatures(&read(&format!("memory/{build}.ptx"))) {
            let list = source.split_once(&format!(" {name}(")).unwrap().1.split_once(')').unwrap().0;
            for (declared, argument) in list.split(", ").zip(arguments) {
                let context = format!("{build}: {name}: `{declared}` is {argument}");
                let declared = &declared[..=declared.find('*').or(declared.rfind(' ')).unwrap()];
                assert!(argument.starts_with('&') == declared.ends_with('*') || argument == "_", "{context}");
                assert!(!argument.starts_with(if declared.contains("const") { "&mut [" } else { "&[" }), "{context}");
                let element = argument.rsplit('[').next().unwrap().trim_end_matches(']');
                if element != "_" && !element.contains(';') {
                    assert_eq!(element.trim_start_matches(['i', 'u']), signless(declared), "{context}");
                    typed += usize::from(argument.starts_with('&'));
                }
            }
        }
        assert!(typed >= least_typed, "{build}: {typed}");
    }
}

#[test]
fn a_register_that_is_used_again_keeps_its_pointers_apart() {
    let body = "mov.u64 %p, %a; bra L; L: ld.global.b32 %v, [%p]; mov.u64 %p, %b; bra M; M: st.global.b32 [%p], %v;";
    assert_eq!(of_body("", body), "&[_], &mut [_]");
    assert_eq!(of_body("", "mov.u64 %p, %a; @%q mov.u64 %p, %b; st.global.b32 [%p], 0;"), "&mut [_], &mut [_]");
}

#[test]
fn a_place_on_the_stack_that_is_used_again_tells_nothing() {
    let slot = |pointer| format!("st.local.u64 [s], {pointer}; ld.local.u64 %p, [s];");
    let (read, write) = (slot("%a") + "ld.b32 %v, [%p];", slot("%b") + "st.b32 [%p], %v;");
    assert_eq!(of_body("", &format!(".local .u64 s; {write}")), "_, &mut [_]");
    assert_eq!(of_body("", &format!(".local .u64 s; {read} {write}")), "_, _");
}

#[test]
fn a_sum_of_two_parameters_tells_nothing_unless_one_is_an_address() {
    let access = "add.s64 %p, %a, %b; st.global.u8 [%p], 0;";
    assert_eq!(of_body("", access), "_, _");
    assert_eq!(of_body("", &format!("cvta.to.global.u64 %b, %b; {access}")), "u64, &mut [_]");
    let by_distance = "sub.s64 %p, %b, %a; cvta.to.global.u64 %a, %a; add.s64 %p, %a, %p; st.global.u8 [%p], 0;";
    assert_eq!(of_body("", by_distance), "_, _");
}

#[test]
fn a_write_that_a_constant_may_turn_off_is_uncertain() {
    let function =
        ".func f(.reg .b64 p, .reg .b32 on) { .reg .pred q; setp.eq.b32 q, on, 0; @q ret; st.b32 [p], 1; ret; }";
    assert_eq!(of_body(function, "call f, (%a, 0); mov.b32 %v, %tid.x; call f, (%b, %v);"), "&mut? [i32], &mut [i32]");
}

#[test]
fn code_that_cannot_be_followed_may_write() {
    let read = "ld.global.b32 %v, [%a];";
    assert_eq!(of_body(".extern .func f();", &format!("{read} call f;")), "&mut? [_], _");
    assert_eq!(of_body(".func f() { call f; ret; }", &format!("{read} call f;")), "&mut? [_], _");
}

#[test]
fn calls_that_multiply_are_given_up() {
    let level = |at: usize| format!(".func f{}() {{ call f{at}; call f{at}; ret; }}\n", at + 1);
    let functions = String::from(".func f0() { ret; }\n") + &String::from_iter((0..50).map(level));
    assert_eq!(of_body(&functions, "st.global.b32 [%a], 0; call f50;"), "_, _");
}

#[test]
fn an_arm_that_a_constant_turns_off_needs_nothing() {
    let ptx = read("dead-arms.ptx");
    let module = scan(ptx.as_bytes()).unwrap();
    let all = Signature::read_all(&module.entries, ptx.as_bytes());
    let of = |name| {
        let at = launch_image::find_kernel(&module.entries, name).unwrap();
        (all[at].launch_usage.needs_dynamic_shared, all[at].tuple(&module.entries[at]).unwrap())
    };
    assert_eq!(of("fill<false>"), (false, "(&mut [f32], &[f32])".to_owned()));
    assert_eq!(of("fill<true>"), (true, "(&mut [_], &mut [_])".to_owned()));
    assert!(!of("never_staged").0);
}
