//! What a message tells of the kernel.

use crate::{ptx, run, store};

fn message(declarations: &str, body: &str, shape: [u32; 2]) -> String {
    let report = run(&ptx(declarations, body), shape, "&mut [u32; 100], &[u32; 4], 128i32");
    report.fault.unwrap().violation().to_string()
}

#[test]
fn an_overrun_by_the_last_threads_of_a_kernel_with_no_guard_asks_for_one() {
    assert_eq!(
        message("", &store("%i"), [4, 32]),
        "thread (31, 0, 0) of block (3, 0, 0) writes element 127 of argument 1, which has 100\n\
         help: this launch needs at least 128 elements there\n\
         help: the kernel never compares this thread's index with a length; \
         add a guard such as `if (i < n)`, or launch fewer threads"
    );
    for (body, shape, is_advised) in [
        (store("%i"), [1, 128], true),
        (format!("setp.ne.u32 %p1, %r3, 0; @%p1 ret; {}", store("%r1")), [128, 32], true),
        // The guard is there, although every thread passes it.
        (format!("setp.ge.s32 %p1, %i, %n; @%p1 ret; {}", store("%i")), [4, 32], false),
        (format!("min.s32 %r4, %i, %n; {}", store("%r4")), [4, 32], false),
        // Even one thread would overrun.
        (format!("add.s32 %r4, %i, %n; {}", store("%r4")), [4, 32], false),
    ] {
        assert_eq!(message("", &body, shape).contains("add a guard"), is_advised, "{body}");
    }
}

#[test]
fn an_overrun_static_shared_array_has_its_name_in_the_source() {
    for (symbol, name) in [
        ("_ZZ6matmulE4tile", "tile"),
        ("_ZZ6matmulE4tile_0", "tile"),
        ("_ZZ6matmulE6tile_0", "tile_0"),
        ("_ZZ4gemmILi32EfEvPT0_E5buf1x", "buf1x"),
        ("_ZZN2ns6reduceEPfE12partial_sums", "partial_sums"),
        ("_ZN2ns5stageE", "stage"),
        ("_ZN4demo4gemm4TILE17h0123456789abcdefE", "TILE"),
        ("tile2d", "tile2d"),
    ] {
        let arrays = format!(".shared .align 4 .b8 other[64]; .shared .align 4 .b8 {symbol}[64];");
        let words = message(&arrays, &format!("st.shared.u32 [other], 0; st.shared.u32 [{symbol}+64], 0;"), [1, 1]);
        let expected = format!("writes bytes 64 to 67 of the static shared array `{name}`, which has 64\n");
        assert!(words.contains(&expected), "{words}");
    }
}
