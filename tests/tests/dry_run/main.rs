//! The engine of `launch-dry-run`.

mod accesses;
mod advice;
mod arithmetic;
mod assertions;
mod bad_input;
mod calls;
mod history;
mod loops;
mod operands;
mod replay;
mod search;
mod uncertainty;
mod warps;

use launch_core::__private::BadAccess;
use launch_dry_run::{Launch, Program, Report};
use launch_runtime::Dim3;
use launch_tests::recorded::{Argument, arguments, program};

/// A kernel `k(a, b, n)` after these `declarations`. It starts with `%a` and `%b` holding its two pointers,
/// `%n` its number, and `%i` its thread's index on x.
fn ptx(declarations: &str, body: &str) -> String {
    format!(
        ".version 8.0\n.target sm_90\n.address_size 64\n{declarations}
        .visible .entry k(.param .u64 a, .param .u64 b, .param .u32 n) {{
            .reg .pred %p<8>; .reg .b32 %r<16>, %n, %i; .reg .b64 %rd<16>, %a, %b; .reg .f32 %f<8>;
            ld.param.u64 %a, [a]; ld.param.u64 %b, [b]; ld.param.u32 %n, [n];
            mov.u32 %r1, %ctaid.x; mov.u32 %r2, %ntid.x; mov.u32 %r3, %tid.x; mad.lo.s32 %i, %r1, %r2, %r3;
            {body}
            ret;
        }}"
    )
}

/// Writes the `u32` of `%a` at the index in this register, which is signed.
fn store(index: &str) -> String {
    format!("mul.wide.s32 %rd14, {index}, 4; add.s64 %rd15, %a, %rd14; st.global.u32 [%rd15], 0;")
}

/// A dry run of `ptx` with 256 bytes of dynamic shared memory.
fn run(ptx: &str, shape: [u32; 2], list: &str) -> Report {
    run_program(&program(ptx.as_bytes(), "k"), shape, list)
}

fn run_program(program: &Program, [grid, block]: [u32; 2], list: &str) -> Report {
    let given = arguments(list);
    let arguments: Vec<_> = given.iter().map(Argument::passed).collect();
    let (grid, block) = (Dim3::new(grid, 1, 1), Dim3::new(block, 1, 1));
    program.run(&Launch {
        grid,
        block,
        cluster: None,
        cooperative: false,
        shared: 256,
        arguments: &arguments,
        items: &[],
    })
}

/// The kernel `name` of `kernels/dry-run/{file}.cu`, built without and with `-G`.
fn builds(file: &str, name: &str) -> [Program; 2] {
    let path = |suffix| format!("{}/kernels/dry-run/{file}{suffix}.ptx", env!("CARGO_MANIFEST_DIR"));
    ["", "-debug"].map(|suffix| program(&std::fs::read(path(suffix)).unwrap(), name))
}

/// Asserts of both builds of a kernel of `overruns.cu` that the launch passes with `elements` for the `#` in
/// `list`, and is refused for the last of them with `fewer`.
#[track_caller]
fn overruns(name: &str, shape: [u32; 2], list: &str, [elements, fewer]: [u64; 2]) {
    for (build, program) in builds("overruns", name).iter().enumerate() {
        let with = |elements: u64| run_program(program, shape, &list.replace('#', &elements.to_string()));
        assert_eq!(with(elements).fault, None, "build {build}");
        let short = with(fewer);
        let offset = short.fault.as_ref().map(|fault| fault.access.offset as u64);
        assert_eq!(offset, Some(4 * (elements - 1)), "build {build}: {short:?}");
    }
}

/// The bad access of one thread, which has 4 elements in `%a` and in `%b`.
fn fault(declarations: &str, body: &str, n: i32) -> Option<BadAccess> {
    run(&ptx(declarations, body), [1, 1], &format!("&mut [u32; 4], &[u32; 4], {n}i32")).fault.map(|fault| fault.access)
}

/// The element of `%a` that such a thread is refused for.
fn element(body: &str, n: i32) -> Option<i64> {
    fault("", body, n).map(|access| access.offset / 4)
}

/// Asserts that the launch passes with `elements` in `%a`, and is refused for the last of them with one fewer.
#[track_caller]
fn needs(elements: u64, ptx: &str, shape: [u32; 2], n: u32) -> Report {
    let with = |elements: u64| run(ptx, shape, &format!("&mut [u32; {elements}], &[u32; 4], {n}u32"));
    assert_eq!(with(elements).fault, None);
    let short = with(elements - 1);
    assert_eq!(short.fault.as_ref().map(|fault| fault.access.offset as u64), Some(4 * (elements - 1)), "{short:?}");
    short
}
