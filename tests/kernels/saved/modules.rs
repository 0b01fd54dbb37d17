// The calls whose saved copies are in tests/saved-kernels. Between them they use each kind of option.
kernels!(#[nvcc(define(THREADS = 128))] pub mod ptx = "kernels/saved/scale.cu");
kernels!(
    #[nvcc(define(THREADS = 256, T = "unsigned int", NDEBUG), target(sm_80, sm_90), flags("--use_fast_math"))]
    pub mod fatbin = "kernels/saved/scale.cu"
);
