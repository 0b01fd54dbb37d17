// Kernels that were written after the check, to measure it. later.csv has their launches. A language model wrote them.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define KERNEL extern "C" __global__ void
#define GX (blockIdx.x * blockDim.x + threadIdx.x)
#define GY (blockIdx.y * blockDim.y + threadIdx.y)
// `name_slip` is `name` with one mistake in its source.
#define PAIR(name, parameters, ...) \
  template <bool SLIP> __device__ __forceinline__ void name##_body parameters; \
  KERNEL name parameters { name##_body<false>(__VA_ARGS__); } \
  KERNEL name##_slip parameters { name##_body<true>(__VA_ARGS__); } \
  template <bool SLIP> __device__ __forceinline__ void name##_body parameters

KERNEL swiglu(__nv_bfloat16 *y, const __nv_bfloat16 *x, int rows, int width) {
  int i = GX;
  if (i >= rows * width) return;
  float gate = x[i / width * 2 * width + i % width], up = x[i / width * 2 * width + width + i % width];
  y[i] = up * gate / (1 + __expf(-gate));
}
KERNEL resize(uchar4 *out, const uchar4 *in, int w, int h, int from_w, int from_h) {
  int x = GX, y = GY;
  if (x < w && y < h) out[y * w + x] = in[(int)((y + .5f) * from_h / h) * from_w + (int)((x + .5f) * from_w / w)];
}
KERNEL leapfrog(double *x, double *v, const double *force, double dt, long n) {
  long i = GX;
  if (i < n) for (int axis = 0; axis < 3; axis++) v[axis * n + i] += dt * force[axis * n + i], x[axis * n + i] += dt * v[axis * n + i];
}
KERNEL relax_edges(int *distance, const int *from, const int *to, const int *weight, int edges) {
  int e = GX;
  if (e < edges) atomicMin(&distance[to[e]], distance[from[e]] + weight[e]);
}
KERNEL causal_mask(float *scores, int t) {
  int col = GX, row = GY;
  if (row < t && col < t) scores[(blockIdx.z * t + row) * t + col] += col > row ? -1e30f : 0;
}
KERNEL distances(float *d, const float *p, int n, int dim) {
  int i = GY, j = GX;
  if (i >= n || j >= n) return;
  float sum = 0;
  for (int k = 0; k < dim; k++) sum += (p[i * dim + k] - p[j * dim + k]) * (p[i * dim + k] - p[j * dim + k]);
  d[i * n + j] = sqrtf(sum);
}
KERNEL random_walks(float *end, unsigned seed, int steps, int n) {
  unsigned state = seed + GX;
  float at = 0;
  for (int s = 0; s < steps; s++) state = state * 1664525 + 1013904223, at += state >> 31 ? 1 : -1;
  if (GX < n) end[GX] = at;
}
KERNEL eight_in_a_row(int *y, const int *x, int n) {
  for (int i = GX * 8; i < min((int)GX * 8 + 8, n); i++) y[i] = x[i] ^ x[i] >> 1;
}
KERNEL one_hot(float *out, const int *label, int n, int classes) { if (GX < n) out[GX * classes + label[GX]] = 1; }
KERNEL invert_tiles(unsigned char *image, int w, int h) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  if (x < w && y < h) image[y * w + x] = 255 - image[y * w + x];
}
PAIR(attend, (float *out, const float *q, const float *k, const float *v, int t), out, q, k, v, t) {
  extern __shared__ float scores[];
  for (int j = threadIdx.x; j < t; j += blockDim.x) {
    float dot = 0;
    for (int d = 0; d < 64; d++) dot += q[blockIdx.x * 64 + d] * k[j * 64 + d];
    scores[j] = expf(dot / 8);
  }
  if (!SLIP) __syncthreads();
  float sum = 0, total = 0;
  for (int j = 0; j < t; j++) sum += scores[j] * v[j * 64 + threadIdx.x], total += scores[j];
  out[blockIdx.x * 64 + threadIdx.x] = sum / total;
}
PAIR(sobel, (float *out, const float *in, int w, int h), out, in, w, h) {
  __shared__ float tile[18][18];
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y, i = threadIdx.x + 1, j = threadIdx.y + 1;
  auto at = [&](int x, int y) { return in[min(max(y, 0), h - 1) * w + min(max(x, 0), w - 1)]; };
  tile[j][i] = at(x, y);
  int dx = i == 1 ? -1 : i == 16, dy = j == 1 ? -1 : j == 16;
  if (dx) tile[j][i + dx] = at(x + dx, y);
  if (dy) tile[j + dy][i] = at(x, y + dy);
  if (!SLIP && dx && dy) tile[j + dy][i + dx] = at(x + dx, y + dy);
  __syncthreads();
  if (x < w && y < h)
    out[y * w + x] = tile[j - 1][i + 1] + 2 * tile[j][i + 1] + tile[j + 1][i + 1] - tile[j - 1][i - 1] - 2 * tile[j][i - 1] - tile[j + 1][i - 1];
}
PAIR(moments, (float *mean, float *variance, const float *x, int n), mean, variance, x, n) {
  __shared__ float sums[512], squares[512];
  int t = threadIdx.x;
  sums[t] = 0;
  if (!SLIP) squares[t] = 0;
  for (int i = t; i < n; i += 512) { float v = x[blockIdx.x * n + i]; sums[t] += v, squares[t] += v * v; }
  for (int d = 256; d; d /= 2) { __syncthreads(); if (t < d) sums[t] += sums[t + d], squares[t] += squares[t + d]; }
  if (t == 0) mean[blockIdx.x] = sums[0] / n, variance[blockIdx.x] = squares[0] / n - sums[0] * sums[0] / n / n;
}
PAIR(two_level_scan, (int *out, const int *in), out, in) {
  __shared__ int totals[32];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32, v = in[GX];
  for (int d = 1; d < 32; d *= 2) { int other = __shfl_up_sync(~0u, v, d); if (lane >= d) v += other; }
  if (lane == 31) totals[warp] = v;
  __syncthreads();
  if (warp == 0) {
    int total = totals[lane];
    for (int d = 1; d < 32; d *= 2) { int other = __shfl_up_sync(~0u, total, d); if (lane >= d) total += other; }
    totals[lane] = total;
  }
  if (!SLIP) __syncthreads();
  out[GX] = warp ? v + totals[warp - 1] : v;
}
// The slip is harmless: the last round writes only m[15][15], which no other thread reads.
PAIR(eliminate, (float *a), a) {
  __shared__ float m[16][16];
  int x = threadIdx.x, y = threadIdx.y;
  m[y][x] = a[blockIdx.x * 256 + y * 16 + x];
  for (int k = 0; k < 15; k++) {
    __syncthreads();
    if (x == k && y > k) m[y][k] /= m[k][k];
    __syncthreads();
    if (x > k && y > k) m[y][x] -= m[y][k] * m[k][x];
  }
  if (!SLIP) __syncthreads();
  a[blockIdx.x * 256 + y * 16 + x] = m[x][y];
}
PAIR(edit_distance, (int *out, const char *a, const char *b), out, a, b) {
  __shared__ int cost[65][65];
  int t = threadIdx.x;
  cost[0][t + 1] = cost[t + 1][0] = t + 1, cost[0][0] = 0;
  __syncthreads();
  for (int diagonal = 0; diagonal < 127; diagonal++) {
    int j = diagonal - t;
    if (j >= 0 && j < 64) cost[t + 1][j + 1] = min(min(cost[t][j + 1], cost[t + 1][j]) + 1, cost[t][j] + (a[t] != b[j]));
    if (!SLIP) __syncthreads();
  }
  if (t == 63) *out = cost[64][64];
}
PAIR(stage_points, (float *length, const float *xyz), length, xyz) {
  __shared__ float own[3 * 192];
  for (int j = 0; j < 3; j++) own[j * 192 + threadIdx.x] = xyz[blockIdx.x * 576 + j * 192 + threadIdx.x];
  if (!SLIP) __syncthreads();
  length[GX] = norm3df(own[3 * threadIdx.x], own[3 * threadIdx.x + 1], own[3 * threadIdx.x + 2]);
}
PAIR(ragged_product, (float *c, const float *a, const float *b, int n), c, a, b, n) {
  __shared__ float left[16][16], right[16][16];
  int x = threadIdx.x, y = threadIdx.y;
  float sum = 0;
  if (SLIP && (GX >= n || GY >= n)) return;
  for (int t = 0; t < n; t += 16) {
    left[y][x] = GY < n && t + x < n ? a[GY * n + t + x] : 0, right[y][x] = GX < n && t + y < n ? b[(t + y) * n + GX] : 0;
    __syncthreads();
    for (int i = 0; i < 16; i++) sum += left[y][i] * right[i][x];
    __syncthreads();
  }
  if (GX < n && GY < n) c[GY * n + GX] = sum;
}
PAIR(count_inside, (int *total, const float2 *p, int n), total, p, n) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  int own = 0;
  for (int i = GX; i < n; i += gridDim.x * blockDim.x) own += p[i].x * p[i].x + p[i].y * p[i].y < 1;
  atomicAdd(&count, own);
  if (!SLIP) __syncthreads();
  if (threadIdx.x == 0) atomicAdd(total, count);
}
PAIR(rank_sort, (float *out, const float *in), out, in) {
  __shared__ float keys[256];
  float own = keys[threadIdx.x] = in[threadIdx.x];
  if (!SLIP) __syncthreads();
  int rank = 0;
  for (int j = 0; j < 256; j++) rank += keys[j] < own || (keys[j] == own && j < threadIdx.x);
  out[rank] = own;
}
PAIR(square_sum, (float *out, const float *x, int n), out, x, n) {
  __shared__ float part[256];
  int t = threadIdx.x;
  part[t] = GX < n ? x[GX] * x[GX] : 0;
  for (int d = 128; d; d /= 2) { __syncthreads(); if (t < d) part[t] += part[t + d]; }
  if (t == 0) { if (SLIP) *out += part[0]; else atomicAdd(out, part[0]); }
}
PAIR(outer, (float *out, const float *a, const float *b, int m, int n), out, a, b, m, n) {
  if (GY < m && GX < n) out[SLIP ? GY * m + GX : GY * n + GX] = a[GY] * b[GX];
}
PAIR(fold_patches, (float *image, const float *patches, int n), image, patches, n) {
  if (GX < n) for (int k = 0; k < 3; k++) { if (SLIP) image[GX + k] += patches[3 * GX + k]; else atomicAdd(&image[GX + k], patches[3 * GX + k]); }
}
PAIR(row_sums, (float *out, const float *x, int cols), out, x, cols) {
  float sum = 0;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) sum += x[blockIdx.x * cols + c];
  if (SLIP) out[blockIdx.x] = sum; else atomicAdd(&out[blockIdx.x], sum);
}
PAIR(channels_last, (float *out, const float *in, int channels, int pixels), out, in, channels, pixels) {
  if (GX < pixels) out[GX * (SLIP ? 3 : channels) + blockIdx.y] = in[blockIdx.y * pixels + GX];
}
PAIR(ramp, (float *out, int n), out, n) { int i = SLIP ? threadIdx.x : GX; if (i < n) out[i] = i; }
PAIR(wrong_size, (float *y, const float *x, int n), y, x, n) {
  int i = blockIdx.x * (SLIP ? gridDim.x : blockDim.x) + threadIdx.x;
  if (i < n) y[i] = tanhf(x[i]);
}
PAIR(embedding_gradient, (float *table, const float *g, const int *ids), table, g, ids) {
  float *to = &table[ids[blockIdx.x] * blockDim.x + threadIdx.x];
  if (SLIP) *to += g[GX]; else atomicAdd(to, g[GX]);
}
