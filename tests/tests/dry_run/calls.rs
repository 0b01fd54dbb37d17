//! Calls, and what passes through them.

use crate::{fault, store};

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
