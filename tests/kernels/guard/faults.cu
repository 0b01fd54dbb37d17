// Kernels whose bad accesses depend on data, and kernels that a thread which simply left could hang.
// A language model wrote them. Most write `out` at an index that `at` holds.
// Else `-G` code asserts that an asynchronous copy is aligned, and a guard never sees one that is not.
#define NDEBUG
#include <cooperative_groups.h>
#include <cuda_pipeline.h>
#include <mma.h>
#include <stdint.h>
#include <stdio.h>
#define KERNEL extern "C" __global__ void
#define GID (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL scatter(float *out, const int *at) { out[at[GID] + GID] = 1; }

KERNEL unless_negative(float *out, const int *at) {
  if (at[GID] < 0) return;
  out[GID] = 1;
}

KERNEL counted(float *out, const int *at) {
  for (int j = 0; j <= at[0]; j++) out[GID] += j;
}

KERNEL last_ticket(float *out, int *at) {
  if (atomicAdd(at, 1) == 255) out[255] = 1;
}

__constant__ int limit = 256;
KERNEL below_constant(float *out, const int *) {
  if (GID < limit) out[GID] = 1;
}

KERNEL strided_sum(float *out, const float *in, int first, int stride, int count) {
  float sum = 0;
  for (int j = 0; j < count; j++) sum += in[first + j * stride];
  out[GID] = sum;
}

KERNEL gathered_sum(float *out, const int *at, const float *in) {
  out[GID] = in[at[2 * GID]] * 0.1f + in[at[2 * GID + 1]];
}

__device__ int totals[8];
__constant__ float weights[4] = {1, 2, 3, 4};
KERNEL in_variables(float *out, const int *at) {
  atomicAdd(&totals[at[0]], 1);
  out[GID] = weights[at[1]];
}

__device__ __noinline__ void bump(int *counts, int at) { counts[at]++; }
KERNEL in_local_array(float *out, const int *at) {
  int counts[16] = {};
  bump(counts, at[0]);
  out[GID] = counts[GID % 16];
}

KERNEL ping_pong(float *ping, float *pong, const int *at) {
  float *sides[2] = {ping, pong};
  for (int step = 0; step < at[0]; step++) sides[step & 1][at[1]] += 1;
}

KERNEL copy_async(float *out, const int *at, const float *in) {
  __shared__ float4 stage[32];
  __pipeline_memcpy_async(&stage[threadIdx.x], in + at[0] + 4 * threadIdx.x, 16);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[GID] = stage[threadIdx.x].w;
}

KERNEL matrix_rows(float *out, const int *at) {
  __shared__ __align__(16) unsigned short rows[8][8];
  rows[threadIdx.x / 4][threadIdx.x % 4 * 2] = rows[threadIdx.x / 4][threadIdx.x % 4 * 2 + 1] = 1;
  __syncwarp();
  unsigned pair, address = __cvta_generic_to_shared(rows[threadIdx.x + at[threadIdx.x]]);
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(pair) : "r"(address));
  out[GID] = pair;
}

KERNEL matrix_tile(float *out, const int *at) {
  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> ones;
  nvcuda::wmma::fill_fragment(ones, 1.f);
  nvcuda::wmma::store_matrix_sync(out, ones, 16 + at[0], nvcuda::wmma::mem_row_major);
}

KERNEL under_lock(float *out, int *at) {
  if (threadIdx.x > 0) return;
  while (atomicCAS(&at[1], 0, 1) != 0) {}
  out[at[0]] += 1;
  __threadfence();
  atomicExch(&at[1], 0);
}

KERNEL until_done(float *out, const int *at) {
  __shared__ int is_done;
  if (threadIdx.x == 0) is_done = 0;
  for (;;) {
    __syncthreads();
    if (threadIdx.x == 0) out[at[0]] = 1, is_done = 1;
    __syncthreads();
    if (is_done) return;
  }
}

KERNEL across_grid(float *out, const int *at) {
  if (GID == 0) out[at[0]] = 1;
  cooperative_groups::this_grid().sync();
  out[GID] += 1;
}

__device__ void await(unsigned barrier) {
  asm volatile("{ .reg .pred p; W: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra W; }" ::"r"(barrier) : "memory");
}

KERNEL at_mbarrier(float *out, const int *at) {
  __shared__ uint64_t word;
  unsigned barrier = __cvta_generic_to_shared(&word);
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(barrier), "r"(blockDim.x) : "memory");
  __syncthreads();
  if (threadIdx.x == 0) out[at[0]] = 1;
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(barrier) : "memory");
  await(barrier);
}

KERNEL at_counted_barrier(float *out, const int *at) {
  if (threadIdx.x < 32) out[at[0]] = 1;
  asm volatile("bar.sync 1, %0;" ::"r"(blockDim.x) : "memory");
}

KERNEL copy_bulk(float *out, const int *at, const float *in) {
  __shared__ __align__(16) float stage[128];
  __shared__ uint64_t word;
  unsigned barrier = __cvta_generic_to_shared(&word), to = __cvta_generic_to_shared(stage);
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 _, [%0], 512;"
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], 512, [%0];"
                 ::"r"(barrier), "r"(to), "l"(in + at[0]) : "memory");
  }
  __syncthreads();
  await(barrier);
  out[GID] = stage[threadIdx.x];
}

KERNEL through_table(float *const *table, float *, const float *) { table[0][GID] = 1; }

KERNEL flip_bytes(unsigned char *bytes, unsigned *seen) {
  seen[GID] = atomicXor((unsigned *)((uintptr_t)(bytes + GID) & ~3ull), ~0u);
}

KERNEL print_numbers(const int *at) { printf("%d %5.1f %lld\n", at[0], 2.5, 1ll << 40); }

// A whole tile of 128 columns is read, from a start that a table gives.
KERNEL routed_tile(const int* y, const int* starts, int* out) {
    int first = starts[blockIdx.y] + blockIdx.x * 128;
    if (first >= starts[blockIdx.y + 1]) return;
    int sum = 0;
    for (int i = threadIdx.x; i < 128 * 36; i += blockDim.x) sum += y[first * 36 + i];
    atomicAdd(&out[blockIdx.y], sum);
}

// Float4 loads of a row, in a mode that a buffer selects.
template <bool OK> __device__ void row_scan(const float* p, const int* mode, float* out, int width) {
    const float* row = p + blockIdx.x * width;
    float sum = 0;
    if (mode[blockIdx.x] <= 128) sum = row[threadIdx.x];
    else if (OK && (uintptr_t)row % 16) for (int i = threadIdx.x; i < width; i += blockDim.x) sum += row[i];
    else for (int i = threadIdx.x; i < width / 4; i += blockDim.x) { float4 v = ((const float4*)row)[i]; sum += v.x + v.y + v.z + v.w; }
    atomicAdd(&out[blockIdx.x], sum);
}
KERNEL scan_any_row(const float* p, const int* m, float* o, int w) { row_scan<false>(p, m, o, w); }
KERNEL scan_aligned_row(const float* p, const int* m, float* o, int w) { row_scan<true>(p, m, o, w); }

// Six bits of data pick a bin in shared memory.
template <int BINS> __device__ void tally(const uint32_t* in, uint32_t* out, int n) {
    __shared__ uint8_t counts[BINS * 128];
    for (int b = 0; b < BINS; b++) counts[b * 128 + threadIdx.x] = 0;
    for (int i = GID; i < n; i += gridDim.x * 128) counts[(in[i] & 63) * 128 + threadIdx.x]++;
    for (int b = 0; b < BINS; b++) atomicAdd(&out[b], counts[b * 128 + threadIdx.x]);
}
KERNEL tally_32_bins(const uint32_t* in, uint32_t* out, int n) { tally<32>(in, out, n); }
KERNEL tally_64_bins(const uint32_t* in, uint32_t* out, int n) { tally<64>(in, out, n); }
