//! Makes a launch that passes and one that the driver refuses, then prints the libraries that are loaded.

fn main() {
    launch_runtime::gpu(0).unwrap();
    let context = launch_runtime::cudarc::driver::CudaContext::new(0).unwrap();
    let f = context.load_module(".entry k() { ret; }".into()).unwrap().load_function("k").unwrap();
    unsafe { launch_runtime::launch!(f, grid = 1, block = 1) }.unwrap();

    let ranked = ".entry k() .reqnctapercluster 8 .maxclusterrank 4 { ret; }";
    let f = context.load_module(ranked.into()).unwrap().load_function("k").unwrap();
    let error = unsafe { launch_runtime::launch!(f, grid = 8, block = 1) }.unwrap_err();
    assert!(error.to_string().contains("error 912"), "{error}");
    assert_eq!(error.into_driver_error().0, launch_runtime::cudarc::driver::sys::CUresult::CUDA_ERROR_UNKNOWN);
    print!("{}", std::fs::read_to_string("/proc/self/maps").unwrap());
}
