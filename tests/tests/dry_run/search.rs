//! Which threads are followed.

use crate::{needs, overruns, ptx, store};

fn guarded(body: &str) -> String {
    ptx("", &format!("setp.ge.u32 %p1, %i, %n; @%p1 ret; {body}"))
}

#[test]
fn a_grid_of_four_billion_threads_takes_a_few_dozen() {
    let kernel = guarded("mad.wide.u32 %rd1, %i, 4, %a; st.u32 [%rd1], 0;");
    let report = needs(3_000_000_001, &kernel, [1 << 22, 1024], 3_000_000_001);
    assert!(report.threads < 120, "{report:?}");
    let access = report.fault.unwrap().access;
    assert_eq!((access.block.x, access.thread.x), (2_929_687, 512));
}

#[test]
fn a_last_element_that_only_an_inner_thread_touches_is_found() {
    let peak = "sub.s32 %r4, %n, %i; min.s32 %r4, %r4, %i;";
    needs(50_001, &guarded(&format!("{peak} {}", store("%r4"))), [400, 256], 100_000);
    let remainder = "rem.u32 %r4, %i, 7001;";
    needs(7001, &guarded(&format!("{remainder} {}", store("%r4"))), [400, 256], 100_000);
    let one_thread = "setp.ne.u32 %p2, %i, 54321; @%p2 ret;";
    needs(54_322, &guarded(&format!("{one_thread} {}", store("%i"))), [400, 256], 100_000);
}

#[test]
fn the_witness_is_the_thread_that_reaches_farthest() {
    let report = crate::run(&guarded(&store("%i")), [400, 256], "&mut [u32; 10], None, 100000i32");
    assert_eq!(report.fault.unwrap().access.offset, 4 * 99_999);
}

#[test]
fn the_last_tile_of_a_persistent_block_is_reached() {
    let list = "&mut [f32; #], &[f32; 32768], 64i32, 64i32, 32i32";
    overruns("tiles", [33, 32], list, [131_072, 131_071]);
    overruns("tiles", [33, 32], "&mut [f32; 131072], &[f32; #], 64i32, 64i32, 32i32", [32_768, 32_767]);
}

#[test]
fn the_lane_that_writes_the_last_row_is_reached() {
    for fewer in [512, 1023] {
        overruns("rows", [256, 128], "&mut [f32; #], &[f32; 786432], 768i32", [1024, fewer]);
    }
}
