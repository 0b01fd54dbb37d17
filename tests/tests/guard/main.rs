//! The rewriter of `launch-guard`, with no GPU.

mod assembly;
mod holes;
mod products;
mod random;
mod records;
mod refusals;
mod replay;

use launch_guard::{Buffer, Field, Guarded, Kernel, Mode, NotGuardable, Options, Variables};
use launch_ptx::Outline;

/// A module with these `declarations` and a kernel `k(a, b, n)`, whose parameters are in `%a`, `%b` and `%n`.
fn ptx(declarations: &str, body: &str) -> String {
    format!(
        ".version 8.0\n.target sm_90\n.address_size 64\n{declarations}
        .visible .entry k(.param .u64 a, .param .u64 b, .param .u32 n) {{
            .reg .pred %p<4>; .reg .b32 %r<8>, %n; .reg .b64 %rd<8>, %a, %b;
            ld.param.u64 %a, [a]; ld.param.u64 %b, [b]; ld.param.u32 %n, [n];
            {body}
            ret;
        }}"
    )
}

fn buffer(parameter: usize, element_size: u32, is_writable: bool) -> Buffer {
    Buffer { field: Field { parameter, offset: 0 }, item: None, element_size, is_writable }
}

fn options(mode: Mode, buffers: &[Buffer]) -> Options<'_> {
    Options { mode, buffers, are_aligned: false, allowed: &[], max_registers: None, variables: Variables::Own }
}

fn guard(ptx: &[u8], name: &str, options: &Options<'_>) -> Result<Guarded, NotGuardable> {
    Kernel::decode(ptx, &Outline::read(ptx).unwrap(), name)?.guard(options)
}

/// The kernel of [`ptx`], guarded for a `&mut [u32]` and a `&[u32]`.
fn guard_k(declarations: &str, body: &str, mode: Mode) -> Result<Guarded, NotGuardable> {
    guard(ptx(declarations, body).as_bytes(), "k", &options(mode, &[buffer(0, 4, true), buffer(1, 4, false)]))
}
