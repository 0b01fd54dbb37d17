#![forbid(unsafe_code)]

launch_runtime::kernels!(#[strict] pub mod ptx = concat!(env!("FIXTURES"), "/slips.ptx"));

fn main() {}
