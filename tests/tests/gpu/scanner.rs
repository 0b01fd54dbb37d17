//! The scanner agrees with the driver about every fixture kernel.

use launch_runtime::cudarc::driver::{CudaFunction, sys};
use launch_runtime::cudarc::nvrtc::{Ptx, compile_ptx};

use crate::gpu;

pub(crate) fn parameter_sizes(function: &CudaFunction) -> Vec<u32> {
    let size = |index| {
        let (mut offset, mut size) = (0, 0);
        let outcome = unsafe { sys::cuFuncGetParamInfo(function.cu_function(), index, &raw mut offset, &raw mut size) };
        outcome.result().ok().map(|()| size as u32)
    };
    (0..).map_while(size).collect()
}

#[test]
#[ignore = "needs a GPU"]
fn parameters_equal_the_drivers_and_shared_memory_is_no_more() {
    macro_rules! files {
        ($($path:literal),+) => { vec![$(include_bytes!(concat!("../../", $path, ".ptx")).to_vec()),+] };
    }
    let gpu = gpu();
    let mut files =
        files!("kernels/zoo", "kernels/zoo-lineinfo", "kernels/zoo-debug", "kernels/work", "kernels/directives");
    files.extend(files!("kernels/triton-softmax", "kernels/bom-crlf-nul"));
    files.extend(files!("../examples/kernels/tour", "../examples/kernels/matmul", "../examples/kernels/reduce"));
    let by_nvrtc = compile_ptx(include_str!("../../kernels/zoo.cu").replace("#include <cstdio>", "")).unwrap();
    files.push(by_nvrtc.as_bytes().unwrap().to_vec());

    let (mut kernels, mut exact) = (0, 0);
    for bytes in files {
        let text = [&bytes[launch_ptx::text_start(&bytes)..], &[0]].concat();
        let module = gpu.context.load_module(Ptx::from_binary(text)).unwrap();
        for entry in launch_ptx::scan(&bytes).unwrap().entries {
            let function = module.load_function(&entry.name).unwrap();
            let sizes: Vec<u32> = entry.params.unwrap().iter().map(|param| param.size).collect();
            assert_eq!(sizes, parameter_sizes(&function), "{}", entry.name);
            let shared = function.shared_size_bytes().unwrap() as u32;
            assert!(entry.facts.static_shared <= shared, "{}: {} > {shared}", entry.name, entry.facts.static_shared);
            kernels += 1;
            exact += usize::from(entry.facts.static_shared == shared);
        }
    }
    println!("scanner: {kernels} kernels, static shared memory exact for {exact}");
}
