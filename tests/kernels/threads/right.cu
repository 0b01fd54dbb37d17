// Right kernels that come close to a rule. right.csv has their launches. A language model wrote them.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>
#define KERNEL extern "C" __global__ void
#define GX (blockIdx.x * blockDim.x + threadIdx.x)

// A thread past the block writes what another block does, or nothing that is meant to be written.
KERNEL flat_tiles(float *out, int w, int h) {
  int x = blockIdx.x * 16 + threadIdx.x % 16, y = blockIdx.y * 16 + threadIdx.x / 16;
  if (x < w && y < h) out[y * w + x] = x;
}
KERNEL flat_tiles_flat_grid(float *out, int w, int h) {
  int across = (w + 15) / 16, x = blockIdx.x % across * 16 + threadIdx.x % 16, y = blockIdx.x / across * 16 + threadIdx.x / 16;
  if (x < w && y < h) out[y * w + x] = x;
}
KERNEL blocks_interleaved(float *out, int n) { int i = threadIdx.x * gridDim.x + blockIdx.x; if (i < n) out[i] = i; }
KERNEL blocks_backwards(float *out, int n) { int i = (gridDim.x - 1 - blockIdx.x) * 128 + threadIdx.x; if (i < n) out[i] = i; }
KERNEL one_block_of_many(float *out, int rows, int cols) {
  int row = blockIdx.x * 4 + threadIdx.y;
  if (row < rows) for (int c = threadIdx.x; c < cols; c += 32) out[row * cols + c] = c;
}
KERNEL padded_rows(float *out, int cols, int pitch) { if (threadIdx.x < cols) out[blockIdx.x * pitch + threadIdx.x] = 1; }
KERNEL red_cells(float *u, int n) {
  int y = blockIdx.y * 8 + threadIdx.y, x = 2 * (blockIdx.x * 32 + threadIdx.x) + y % 2;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) u[y * n + x] = u[y * n + x - 1] + u[y * n + x + 1];
}

// A block past the grid reads or writes, and no work is left undone.
KERNEL live_prefix(float *y, const float *x, const int *live, int capacity) {
  int i = GX;
  if (i < capacity && i < *live) y[i] = x[i];
}
KERNEL two_each_sum(float *out, const float *x, int n) {
  float sum = 0;
  for (int i = blockIdx.x * 512 + threadIdx.x; i < n; i += gridDim.x * 512) sum += x[i] + (i + 256 < n ? x[i + 256] : 0);
  atomicAdd(out, sum);
}
KERNEL residual_with_halo(float *out, const float *x, int n) {
  __shared__ float line[128];
  int t = threadIdx.x, i = blockIdx.x * 126 + t;
  line[t] = i < n ? x[i] : 0;
  __syncthreads();
  if (t > 0 && t < 127 && i < n - 1) atomicAdd(out, line[t - 1] - 2 * line[t] + line[t + 1]);
}
KERNEL clamped(float *y, const float *x, int n) { int i = min((int)GX, n - 1); y[i] = 2 * x[i]; }
KERNEL work_queue(float *y, int *next, int n) { for (int i; (i = atomicAdd(next, 1)) < n;) y[i] = i; }

// Threads meet at one element, and something orders them.
KERNEL lanes_add_once(float *out, const float *x) {
  float v = x[GX];
  for (int d = 16; d; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  out[GX / 32] += v;
}
KERNEL warps_take_turns(float *out, const float *x) {
  for (int warp = 0; warp < 4; warp++) {
    if (threadIdx.x / 32 == warp) out[blockIdx.x * 32 + threadIdx.x % 32] += x[GX];
    __syncthreads();
  }
}
KERNEL blocks_take_a_lock(float *out, int *lock, const float *x) {
  if (threadIdx.x) return;
  while (atomicCAS(lock, 0, 1)) {}
  __threadfence();
  *out += x[blockIdx.x];
  __threadfence();
  atomicExch(lock, 0);
}
KERNEL block_takes_a_lock(float *out, int *lock, const float *x) {
  if (threadIdx.x == 0) while (atomicCAS(lock, 0, 1)) {}
  __syncthreads();
  out[threadIdx.x] += x[GX];
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) atomicExch(lock, 0);
}
KERNEL last_block_sums(float *out, float *parts, unsigned *done, const float *x) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    parts[blockIdx.x] = x[blockIdx.x];
    __threadfence();
    is_last = atomicInc(done, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x == 0) for (int b = 0; b < gridDim.x; b++) *out += parts[b];
}
KERNEL grid_takes_turns(float *out) {
  for (int b = 0; b < gridDim.x; b++) {
    if (blockIdx.x == b) out[threadIdx.x] += 1;
    cooperative_groups::this_grid().sync();
  }
}
KERNEL overlapping_tiles(float *y, const float *x) { int i = blockIdx.x * 96 + threadIdx.x; y[i] = x[i] * x[i + 1]; }
KERNEL clamp_in_place(float *x) { x[GX / 2] = fmaxf(x[GX / 2], 0); }
KERNEL any_negative(int *out, const float *x) {
  __shared__ int seen;
  if (threadIdx.x == 0) seen = 0;
  __syncthreads();
  if (x[GX] < 0) seen = 1;
  __syncthreads();
  out[GX] = seen;
}
KERNEL shortest_paths(int *d) {
  __shared__ int tile[16][16];
  int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = d[y * 16 + x];
  __syncthreads();
  for (int k = 0; k < 16; k++) {
    int through = tile[y][k] + tile[k][x];
    if (through < tile[y][x]) tile[y][x] = through;
    __syncthreads();
  }
  d[y * 16 + x] = tile[y][x];
}
KERNEL odd_even_sort(int *x) {
  __shared__ int keys[128];
  int t = threadIdx.x;
  keys[t] = x[t], keys[t + 64] = x[t + 64];
  __syncthreads();
  for (int round = 0; round < 128; round++) {
    int i = 2 * t + round % 2;
    if (i < 127 && keys[i] > keys[i + 1]) { int own = keys[i]; keys[i] = keys[i + 1], keys[i + 1] = own; }
    __syncthreads();
  }
  x[t] = keys[t], x[t + 64] = keys[t + 64];
}
KERNEL two_buffers(float *out, const float *x, int n) {
  __shared__ float tiles[2][128];
  float sum = 0;
  for (int t = 0; t < n; t++) {
    tiles[t % 2][threadIdx.x] = x[t * 128 + threadIdx.x];
    __syncthreads();
    sum += tiles[t % 2][127 - threadIdx.x];
  }
  out[threadIdx.x] = sum;
}
KERNEL copied_in(float *out, const float *x) {
  __shared__ float tile[128];
  __pipeline_memcpy_async(&tile[threadIdx.x], &x[GX], 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  out[GX] = tile[127 - threadIdx.x];
}
KERNEL named_barrier(float *out, const float *x) {
  __shared__ float tile[32];
  if (threadIdx.x < 32) { tile[threadIdx.x] = x[threadIdx.x]; asm volatile("bar.arrive 1, 64;" ::: "memory"); }
  else { asm volatile("bar.sync 1, 64;" ::: "memory"); out[threadIdx.x - 32] = tile[threadIdx.x - 32]; }
}
KERNEL counting_barrier(int *out, const int *x) {
  __shared__ int tile[128];
  tile[threadIdx.x] = x[GX];
  int count = __syncthreads_count(x[GX] > 0);
  out[GX] = count + tile[127 - threadIdx.x];
}
KERNEL unused_lanes_sum_garbage(float *out, const float *x) {
  __shared__ float warps[32];
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = x[GX];
  __syncthreads();
  float v = warps[threadIdx.x % 32];
  for (int d = 2; d; d /= 2) v += __shfl_down_sync(~0u, v, d);
  if (threadIdx.x == 0) out[blockIdx.x] = v;
}
KERNEL ragged_tile(float *out, const float *x, int n) {
  __shared__ float tile[128];
  if (GX < n) tile[threadIdx.x] = x[GX];
  __syncthreads();
  float most = tile[threadIdx.x ^ 1];
  if (tile[threadIdx.x] > most) most = tile[threadIdx.x];
  if (GX < n) out[GX] = most;
}

// Each launch does one chunk of the work.
KERNEL from_element(float *y, int start, int n) { int i = start + GX; if (i < n) y[i] = i; }
KERNEL from_block(float *y, size_t start, size_t n) { size_t i = (start + blockIdx.x) * blockDim.x + threadIdx.x; if (i < n) y[i] = i; }

// A read that races with an atomic only decides whether to make one, or comes after a barrier.
KERNEL peek_before_atomic(int *out, const int *in) {
  __shared__ int best;
  if (!threadIdx.x) best = 0;
  __syncthreads();
  int own = in[GX];
  if (own > 0 && own > best) atomicMax(&best, own);
  __syncthreads();
  if (!threadIdx.x) out[blockIdx.x] = best;
}
KERNEL queue_until_full(int *out, const int *in) {
  __shared__ int count;
  if (!threadIdx.x) count = 0;
  __syncthreads();
  if (count < 16 && in[GX] > 0) {
    int at = atomicAdd(&count, 1);
    if (at < 16) out[blockIdx.x * 16 + at] = GX;
  }
}
KERNEL count_of_own_warp(int *out, const int *in) {
  __shared__ int counts[4];
  int warp = threadIdx.x / 32;
  if (threadIdx.x % 32 == 0) counts[warp] = 0;
  __syncwarp();
  if (in[GX] > 0) atomicAdd(&counts[warp], 1);
  __syncwarp();
  out[GX] = counts[warp];
}

// Only the reads have a bounds test, and the output has room for more blocks.
KERNEL partial_sums_with_room(float *partial, const float *in, int n) {
  float sum = 0;
  for (int i = GX; i < n; i += gridDim.x * blockDim.x) sum += in[i];
  for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
  if (!threadIdx.x) partial[blockIdx.x] = sum;
}
KERNEL window_with_room(float *out, const float *in, int n) {
  float sum = 0;
  for (int i = GX; i < GX + 3; i++) sum += i < n ? in[i] : 0;
  out[GX] = sum;
}
