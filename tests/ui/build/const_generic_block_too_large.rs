use launch_runtime::cudarc::driver::CudaFunction;
use launch_runtime::launch;

fn run<const SIDE: usize>(f: &CudaFunction) {
    _ = unsafe { launch!(f, grid = 1, block = (SIDE, SIDE), target = sm_35) };
}

fn main() {
    let instances: [fn(&CudaFunction); 2] = [run::<32>, run::<64>];
    std::hint::black_box(instances);
}
