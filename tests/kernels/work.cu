// Kernels whose results the GPU tests compare with the CPU's, and those that the benchmarks time.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

#define KERNEL extern "C" __global__ void

__device__ size_t thread_index() { return blockIdx.x * (size_t)blockDim.x + threadIdx.x; }

KERNEL axpy(float *y, const float *x, float a, size_t n) {
    size_t i = thread_index();
    if (i < n) y[i] += a * x[i];
}

KERNEL add(unsigned *values, const unsigned *optional, unsigned amount, size_t n) {
    size_t i = thread_index();
    if (i < n) values[i] += amount + (optional ? optional[i] : 0);
}

// Slow enough that a reader on another stream which did not wait would see old values.
KERNEL slow_fill(unsigned *values, unsigned value, size_t n) {
    for (long long start = clock64(); clock64() - start < 2000000;) {
    }
    size_t i = thread_index();
    if (i < n) values[i] = value;
}

KERNEL index_3d(unsigned *out, unsigned width, unsigned height, unsigned depth) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    unsigned z = blockIdx.z * blockDim.z + threadIdx.z;
    unsigned i = (z * height + y) * width + x;
    if (x < width && y < height && z < depth) out[i] += i;
}

// One block reverses n values through n words of dynamic shared memory.
KERNEL reverse(unsigned *values, unsigned n) {
    extern __shared__ unsigned staged[];
    for (unsigned i = threadIdx.x; i < n; i += blockDim.x) staged[i] = values[i];
    __syncthreads();
    for (unsigned i = threadIdx.x; i < n; i += blockDim.x) values[i] = staged[n - 1 - i];
}

// Each block reads the index of the next block of its cluster from that block's shared memory.
KERNEL cluster_neighbour(unsigned *out) {
    __shared__ unsigned mine;
    cg::cluster_group cluster = cg::this_cluster();
    if (threadIdx.x == 0) mine = blockIdx.x;
    cluster.sync();
    if (threadIdx.x == 0) {
        out[blockIdx.x] = *cluster.map_shared_rank(&mine, (cluster.block_rank() + 1) % cluster.num_blocks());
    }
    cluster.sync();
}

// Every value becomes the sum of all, which no thread knows before the grid-wide sync.
KERNEL broadcast_sum(unsigned *values, unsigned *total, size_t n) {
    size_t stride = gridDim.x * (size_t)blockDim.x;
    for (size_t i = thread_index(); i < n; i += stride) atomicAdd(total, values[i]);
    cg::this_grid().sync();
    for (size_t i = thread_index(); i < n; i += stride) values[i] = *total;
}

KERNEL nothing(float *, const float *, const float *, float, size_t) {}

KERNEL gather(float *out, const float *in, const unsigned *indexes, size_t n) {
    size_t i = thread_index();
    if (i < n) out[i] = in[indexes[i]];
}

KERNEL escape_time(float *out, size_t n) {
    size_t i = thread_index();
    if (i >= n) return;
    float cx = (i % 8192) / 4096.0f - 1.5f, cy = (i / 8192) / 4096.0f - 1.0f, x = 0, y = 0;
    int steps = 0;
    for (; steps < 256 && x * x + y * y < 4; steps++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    out[i] = steps;
}

KERNEL stencil(float *out, const float *in, unsigned width, unsigned height) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
    size_t i = (size_t)y * width + x;
    out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
}

// Keeps 128 floats live at once.
KERNEL many_registers(float *out, const float *in, unsigned rounds, size_t n) {
    size_t i = thread_index();
    if (i >= n) return;
    float state[128], sum = 0;
#pragma unroll
    for (int j = 0; j < 128; j++) state[j] = in[i] + j;
#pragma unroll 1
    for (unsigned round = 0; round < rounds; round++) {
#pragma unroll
        for (int j = 0; j < 128; j++) state[j] = state[j] * 0.5f + state[(j + 37) % 128] * 0.25f;
    }
#pragma unroll
    for (int j = 0; j < 128; j++) sum += state[j];
    out[i] = sum;
}
