// Right launches of these look wrong, and wrong ones look right, unless each operand is read as the ISA means it.
#include <cuda/atomic>
#include <mma.h>
#include <stdint.h>
using namespace nvcuda;

// One flag byte for each of 6 warps, in 6 bytes of dynamic shared memory. The source never passes byte 5.
extern "C" __global__ void count_warps(int *o) {
  extern __shared__ unsigned char flag[];
  int t = threadIdx.x;
  bool any = __any_sync(~0u, o[t] > 0);
  if (t % 32 == 0) flag[t / 32] = any;
  __syncthreads();
  int c = 0;
  for (int w = 0; w < 6; w++) c += flag[w];
  o[t] = c;
}

// Atomics on a byte, which work on the word around it.
extern "C" __global__ void load_flag(unsigned char *f, int *o) {
  o[threadIdx.x] = cuda::atomic_ref<unsigned char, cuda::thread_scope_device>(f[threadIdx.x]).load();
}
extern "C" __global__ void set_flag(unsigned char *f, int *) {
  uintptr_t p = (uintptr_t)(f + threadIdx.x);
  atomicOr((unsigned *)(p & ~3ull), 1u << 8 * (p & 3));
}

extern "C" __global__ void tile_product(float *out, const half *in, int stride) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> c;
  wmma::fill_fragment(c, 0.f);
  wmma::load_matrix_sync(a, in, stride);
  wmma::load_matrix_sync(b, in, stride);
  wmma::mma_sync(c, a, b, c);
  wmma::store_matrix_sync(out, c, 16, wmma::mem_row_major);
}

// Each rank sums its part of the data over all GPUs, four floats at a time.
extern "C" __global__ void sum_over_gpus(float *data, size_t count, unsigned rank, unsigned ranks) {
  size_t first = count * rank / ranks + (blockIdx.x * blockDim.x + threadIdx.x) * 4;
  for (size_t i = first; i < count * (rank + 1) / ranks; i += gridDim.x * blockDim.x * 4) {
    float a, b, c, d;
    asm volatile("multimem.ld_reduce.relaxed.sys.global.add.v4.f32 {%0, %1, %2, %3}, [%4];"
                 : "=f"(a), "=f"(b), "=f"(c), "=f"(d) : "l"(data + i) : "memory");
    asm volatile("multimem.st.relaxed.sys.global.v4.f32 [%0], {%1, %2, %3, %4};"
                 :: "l"(data + i), "f"(a), "f"(b), "f"(c), "f"(d) : "memory");
  }
}
