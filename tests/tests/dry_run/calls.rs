//! Calls, and what passes through them.

use crate::{fault, ptx, run, store};

fn element(function: &str, body: &str) -> Option<i64> {
    fault(function, body, 100).map(|access| access.offset / 4)
}

#[test]
fn a_struct_by_value_carries_its_pointer_and_a_result_comes_back() {
    let function = ".func (.param .b64 sum) at(.param .align 8 .b8 span[16]) {
        .reg .b64 %x; .reg .b32 %y;
        ld.param.u64 %x, [span]; ld.param.u32 %y, [span+8]; mad.wide.s32 %x, %y, 4, %x; st.param.b64 [sum], %x; ret;
    }";
    let body = "{ .param .align 8 .b8 given[16]; .param .b64 got;
        st.param.b64 [given], %a; st.param.b32 [given+8], %n; call.uni (got), at, (given); ld.param.b64 %rd1, [got]; }
        st.u32 [%rd1], 0;";
    assert_eq!(element(function, body), Some(100));
}

#[test]
fn a_function_may_write_its_callers_stack_or_end_the_thread() {
    let after = |inside: &str, guard: &str| {
        let function = format!(".func f(.reg .b64 %to) {{ {inside} ret; }}");
        let body = format!(
            ".local .align 4 .b8 depot[4]; mov.u64 %rd1, depot; cvta.local.u64 %rd1, %rd1; st.u32 [%rd1], %n;
            ld.global.u32 %r9, [%b]; setp.eq.u32 %p1, %r9, 0; {guard} call f, (%rd1); ld.u32 %r4, [%rd1]; {}",
            store("%r4")
        );
        element(&function, &body)
    };
    assert_eq!([after("", ""), after("", "@%p1"), after("st.u32 [%to], 7;", "")], [Some(100), Some(100), Some(7)]);
    assert_eq!([after("st.u32 [%to], 0;", "@%p1"), after("exit;", ""), after("exit;", "@%p1")], [None; 3]);
}

#[test]
fn a_call_that_cannot_be_followed_ends_the_thread() {
    for (function, call) in [
        (".extern .func f();", "call f;"),
        (".func f() { call f; ret; }", "call f;"),
        ("", "P: .callprototype _ (); call %rd1, (), P;"),
    ] {
        assert_eq!(element(function, &format!("{call} {}", store("%n"))), None, "{function}");
        assert_eq!(element(function, &format!("{} {call}", store("%n"))), Some(100), "{function}");
    }
}

#[test]
fn a_line_in_the_toolkit_gives_way_to_that_which_uses_it() {
    let line = |body: &str| {
        let files = r#".file 1 "own.cu" .file 2 "/cuda/include/cuda_fp16.h" .file 3 "cuda_fp16.hpp""#;
        let function = ".func f(.reg .b64 %to) { .loc 3 90 1 st.u32 [%to], 0; ret; }";
        let report = run(&ptx(&format!("{files} {function}"), body), [1, 1], "None, None, 0i32");
        report.fault.unwrap().line.map(|at| format!("{}:{}", at.file, at.line)).unwrap()
    };
    let inlined = |file| {
        format!(
            ".loc 1 7 1 .loc {file} 50 1, function_name N, inlined_at 1 7 1 .loc 3 90 1, function_name N+4, inlined_at {file} 50 1 st.u32 [%a], 0;"
        )
    };
    assert_eq!([line(&inlined(2)), line(&inlined(1))], ["own.cu:7", "own.cu:50"]);
    assert_eq!([line(".loc 1 8 1 call f, (%a);"), line("call f, (%a);")], ["own.cu:8", "cuda_fp16.hpp:90"]);
}
