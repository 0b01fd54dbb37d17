use launch_runtime::kernels;

kernels!(#[checks(strikt, allow(unused_axes))] mod misspelled = concat!(env!("FIXTURES"), "/slips.ptx"));
kernels!(#[checks = "strict"] mod no_list = concat!(env!("FIXTURES"), "/slips.ptx"));

fn main() {}
