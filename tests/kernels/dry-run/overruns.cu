// Kernels whose overruns take more than following one thread through straight code.
#include <cassert>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
#define I (blockIdx.x * blockDim.x + threadIdx.x)
extern "C" {
// With a short `out`, either the assert fires or the store overruns.
__global__ void asserted(float* out, const int* at) { assert(at[I] >= 0); out[I] = 1; }
__global__ void vote(float* out, const int*) { if (__all_sync(~0u, I < 256)) out[I] = 1; }
// Each lane finds its place by an inclusive scan over its warp.
__global__ void scan(float* out, const int*) {
    int lane = threadIdx.x % 32, sum = lane % 3 + 1;
    for (int distance = 1; distance < 32; distance *= 2) {
        int below = __shfl_up_sync(~0u, sum, distance);
        if (lane >= distance) sum += below;
    }
    out[sum - 1] = 1;
}
// A persistent block: an uncounted loop over tiles around a long loop.
__global__ void tiles(float* out, const float* in, int rows, int cols, int depth) {
    for (int t = blockIdx.x;; t += gridDim.x) {
        int r = t / cols, c = t % cols;
        if (r >= rows) break;
        float sum = 0;
#pragma unroll
        for (int k = 0; k < 1024; k++) sum += in[k * depth + threadIdx.x];
        out[(r * cols + c) * 32 + threadIdx.x] = sum;
    }
}
// Each warp sums a row. With -G, cooperative groups make each thread take many calls.
__global__ void rows(float* out, const float* in, int n) {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    int row = blockIdx.x * warp.meta_group_size() + warp.meta_group_rank();
    float sum = 0;
    for (int i = warp.thread_rank(); i < n; i += warp.size()) sum += in[row * n + i];
    sum = cg::reduce(warp, sum, cg::plus<float>());
    if (warp.thread_rank() == 0) out[row] = sum;
}
}
