//! A launch that either fails an assertion or overruns is refused.

use crate::{fault, overruns, store};

/// The element that a thread is refused for, when `%p1` depends on data and the store comes after `body`.
fn element_after(functions: &str, body: &str) -> Option<i64> {
    let body = format!("ld.global.u32 %r9, [%b]; setp.eq.u32 %p1, %r9, 0; {body} {}", store("%n"));
    fault(functions, &body, 100).map(|access| access.offset / 4)
}

#[test]
fn an_overrun_after_an_assert_of_cuda_is_refused() {
    overruns("asserted", [1, 256], "&mut [f32; #], &mut [i32; 256]", [256, 128]);
}

#[test]
fn the_arm_that_does_not_fail_is_followed() {
    let panic = "_ZN4core9panicking18panic_bounds_check17h0123456789abcdefE";
    let external = format!(".extern .func {panic}() .noreturn;");
    for (functions, body) in [
        ("", "@%p1 trap;"),
        ("", "@%p1 bra OK; trap; exit; OK:"),
        ("", "@%p1 bra FAIL; bra OK; FAIL: st.u32 [%b], 1; trap; OK:"),
        ("", "mov.u32 %r4, 0; L: @%p1 trap; add.s32 %r4, %r4, 1; setp.lt.s32 %p2, %r4, 1000000; @%p2 bra L;"),
        ("", "@%p1 bra OK; setp.eq.u32 %p2, %r9, 7; @%p2 trap; OK:"),
        (&external, &format!("@%p1 bra OK; call.uni {panic}; exit; OK:")),
        (".func handler() { trap; } .func panic() { call handler; exit; }", "@%p1 call panic;"),
        (".func panic() { L: bra L; }", "@%p1 bra OK; call panic; exit; OK:"),
        (".func check(.reg .b32 %x) { .reg .pred %q; setp.eq.u32 %q, %x, 0; @%q ret; trap; }", "call check, (%r9);"),
    ] {
        assert_eq!(element_after(functions, body), Some(100), "{functions} {body}");
    }
}

#[test]
fn an_arm_that_may_end_well_is_no_failure() {
    for (functions, body) in [
        ("", "@%p1 bra OK; exit; trap; OK:"),
        ("", "@%p1 bra OK; setp.eq.u32 %p2, %r9, 7; @%p2 ret; trap; OK:"),
        (".func quit() { exit; }", "@%p1 bra OK; call quit; trap; OK:"),
        (".extern .func elsewhere();", "@%p1 bra OK; call elsewhere; trap; OK:"),
    ] {
        assert_eq!(element_after(functions, body), None, "{functions} {body}");
    }
}

#[test]
fn an_access_after_a_certain_failure_is_not_made() {
    for body in ["trap;", "setp.gt.s32 %p2, %n, 3; @%p2 trap;", "setp.lt.s32 %p2, %n, 4; @%p2 bra OK; trap; OK:"] {
        assert_eq!(element_after("", body), None, "{body}");
    }
}
