//! Nothing that is unknown refuses a launch, and what is certain despite it does.

use launch_dry_run::{Gap, Launch, Passed};
use launch_runtime::Dim3;
use launch_tests::recorded::program;

use crate::{element, ptx, run, store};

/// Makes `%p1` depend on what `%b` holds.
const DATA: &str = "ld.global.u32 %r9, [%b]; setp.eq.u32 %p1, %r9, 0;";

#[test]
fn an_access_that_data_may_avoid_passes() {
    let bad = store("%n");
    for body in [
        format!("@%p1 bra END; {bad} END:"),
        format!("@%p1 ret; {bad}"),
        format!("@%p1 exit; {bad}"),
        format!("@%p1 mov.u32 %n, 0; {bad}"),
        format!("selp.u32 %n, %n, 0, %p1; {bad}"),
        format!("@%p1 bra END; mov.u32 %n, 0; END: {bad}"),
        format!("setp.lt.s32 %p2, %r9, 0; vote.sync.any.pred %p3, %p2, -1; @%p3 ret; {bad}"),
        format!("min.s32 %n, %n, %r9; {bad}"),
        "@%p1 st.u32 [%a+400], 0;".to_owned(),
        "selp.b64 %rd1, %a, %b, %p1; st.u32 [%rd1+400], 0;".to_owned(),
        format!("T: .branchtargets X, Y; brx.idx %r9, T; X: {bad} Y:"),
    ] {
        assert_eq!(element(&format!("{DATA} {body}"), 100), None, "{body}");
    }
}

#[test]
fn an_access_that_is_made_whatever_the_data_is_refused() {
    let bad = store("%n");
    for body in [
        format!("@%p1 bra END; st.u32 [%a], 0; END: {bad}"),
        format!("@%p1 bra ELSE; {bad} bra END; ELSE: {bad} END:"),
        format!("L: ld.volatile.u32 %r9, [%b]; setp.eq.u32 %p1, %r9, 0; @%p1 bra L; {bad}"),
        format!("setp.gt.s32 %p2, %n, 0; vote.sync.any.pred %p3, %p2, -1; @!%p3 ret; {bad}"),
        format!("and.b32 %r9, %r9, 0; add.s32 %n, %n, %r9; {bad}"),
        format!("T: .branchtargets X, Y; brx.idx 1, T; X: ret; Y: {bad}"),
    ] {
        assert_eq!(element(&format!("{DATA} {body}"), 100), Some(100), "{body}");
    }
}

#[test]
fn a_stack_slot_that_may_have_been_overwritten_is_unknown() {
    let after = |write: &str| {
        let stack =
            ".local .align 8 .b8 depot[16]; mov.u64 %rd1, depot; cvta.local.u64 %rd1, %rd1; st.u32 [%rd1+4], %n;";
        element(&format!("{stack} {DATA} cvt.u64.u32 %rd2, %r9; {write} ld.u32 %r4, [%rd1+4]; {}", store("%r4")), 100)
    };
    for write in ["", "st.u32 [%rd1], %r9;", "add.s64 %rd2, %a, %rd2; st.u32 [%rd2], 0;"] {
        assert_eq!(after(write), Some(100), "{write}");
    }
    for write in [
        "add.s64 %rd2, %rd1, %rd2; st.u32 [%rd2], 0;",
        "st.u32 [%rd2], 0;",
        "@%p1 st.u32 [%rd1+4], 0;",
        "@%p1 bra END; st.u64 [%rd1], 0; END:",
        "st.u8 [%rd1+4], %r9;",
        "wmma.store.d.sync.aligned.row.m8n8k4.f64 [%rd1], {%rd3, %rd3};",
    ] {
        assert_eq!(after(write), None, "{write}");
    }
}

#[test]
fn an_unmodelled_instruction_loses_its_results_and_an_unknown_one_its_thread() {
    assert_eq!(element(&format!("popc.b32 %r4, %n; dp4a.u32.u32 %n, %n, %n, %n; {}", store("%n")), 100), None);
    assert_eq!(element(&format!("dp4a.u32.u32 %r4, %n, %n, %n; bar.sync %n; {}", store("%n")), 100), Some(100));
    let report = run(&ptx("", "teleport.now %r4; st.u32 [%a], 0;"), [1, 1], "None, None, 0i32");
    assert_eq!((report.fault, report.gaps), (None, vec![Gap::Stopped("teleport.now".to_owned())]));
}

#[test]
fn a_broadcast_of_the_warps_index_is_known() {
    let is_refused = |shift: u32, block| {
        let body = format!(
            "shr.u32 %r4, %r3, {shift}; mov.u32 %r6, 0; shfl.sync.idx.b32 %r5|%p1, %r4, %r6, 31, -1; {}",
            store("%r5")
        );
        run(&ptx("", &body), [1, block], "&mut [u32; 1], None, 0i32").fault.is_some()
    };
    assert_eq!(
        [is_refused(5, 64), is_refused(5, 32), is_refused(4, 32), is_refused(5, 48)],
        [true, false, false, false]
    );
}

#[test]
fn a_grid_gets_past_its_sync_only_if_it_is_cooperative() {
    let body =
        "mov.u32 %r4, %envreg2; mov.u32 %r5, %envreg1; mov.b64 %rd1, {%r4, %r5}; setp.eq.u64 %p1, %rd1, 0; @%p1 exit;
        atom.add.u32 %r6, [%rd1+4], 1; st.u32 [%a], 0;";
    let (program, one, arguments) = (program(ptx("", body).as_bytes(), "k"), Dim3::new(1, 1, 1), &[Passed::Null; 3]);
    let launch =
        |cooperative| Launch { grid: one, block: one, cluster: None, cooperative, shared: 0, arguments, items: &[] };
    assert_eq!([false, true].map(|cooperative| program.run(&launch(cooperative)).fault.is_some()), [false, true]);
}
