use launch_runtime::kernels;

kernels!(#[nvcc(defines(TILE = 16))] mod a = "k.cu");
kernels!(#[nvcc(define = 16)] mod b = "k.cu");
kernels!(#[nvcc(define(TILE = SIZE, AREA = 4 * 4, N = 1, N = 2, load = 3))] mod c = "k.cu");
kernels!(#[nvcc(target(sm_80..), flags(fast, "-gencode=arch=compute_80,code=sm_80", "-isystem"))] mod d = "k.cu");
kernels!(#[nvcc(flags("-arch=sm_90"), target(sm_80))] mod e = "k.cu");
kernels!(#[nvcc(define(TILE = 16))] mod f = "k.ptx");

fn main() {}
