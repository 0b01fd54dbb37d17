// Everyday kernels, each with right launches and slips in slips.csv. A language model wrote them.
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

KERNEL relu4(float4 *y, const float4 *x, int n4) {
  int i = GX;
  if (i >= n4) return;
  float4 v = x[i];
  y[i] = make_float4(fmaxf(v.x, 0), fmaxf(v.y, 0), fmaxf(v.z, 0), fmaxf(v.w, 0));
}
KERNEL blur(unsigned char *out, const unsigned char *in, int w, int h) {
  int x = GX, y = GY, sum = 0;
  if (x < 1 || y < 1 || x >= w - 1 || y >= h - 1) return;
  for (int j = -1; j <= 1; j++) for (int i = -1; i <= 1; i++) sum += in[(y + j) * w + x + i];
  out[y * w + x] = sum / 9;
}
KERNEL spmv(float *y, const int *rows, const int *cols, const float *a, const float *x, int n) {
  int r = GX;
  if (r >= n) return;
  float sum = 0;
  for (int j = rows[r]; j < rows[r + 1]; j++) sum += a[j] * x[cols[j]];
  y[r] = sum;
}
KERNEL warp_rows(float *y, const float *x, int rows, int cols) {
  int row = GX / 32, lane = threadIdx.x % 32;
  if (row >= rows) return;
  float sum = 0;
  for (int c = lane; c < cols; c += 32) sum += x[row * cols + c];
  for (int d = 16; d; d /= 2) sum += __shfl_down_sync(~0u, sum, d);
  if (lane == 0) y[row] = sum;
}
KERNEL four_each(__half *y, const float *x, int n) {
  for (int j = 0; j < 4; j++) {
    int i = (blockIdx.x * 4 + j) * blockDim.x + threadIdx.x;
    if (i < n) y[i] = __float2half(x[i]);
  }
}
KERNEL escape_time(int *out, int w, int h, int most) {
  int x = GX, y = GY, n = 0;
  if (x >= w || y >= h) return;
  float a = 0, b = 0;
  for (; n < most && a * a + b * b < 4; n++) { float t = a * a - b * b + 3.f * x / w - 2; b = 2 * a * b + 2.f * y / h - 1; a = t; }
  out[y * w + x] = n;
}
KERNEL clip_in_place(float *x, float most, int n) { int i = GX; if (i < n && x[i] > most) x[i] = most; }
KERNEL count_values(unsigned *bins, const unsigned char *x, int n) { int i = GX; if (i < n) atomicAdd(&bins[x[i]], 1); }
KERNEL laplace3(float *out, const float *in, int n) {
  int x = GX, y = GY, z = blockIdx.z * blockDim.z + threadIdx.z, i = (z * n + y) * n + x;
  if (x > 0 && y > 0 && z > 0 && x < n - 1 && y < n - 1 && z < n - 1)
    out[i] = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n] - 6 * in[i];
}
KERNEL naive_product(float *c, const float *a, const float *b, int m, int n, int k) {
  int row = GY, col = GX;
  if (row >= m || col >= n) return;
  float sum = 0;
  for (int i = 0; i < k; i++) sum += a[row * k + i] * b[i * n + col];
  c[row * n + col] = sum;
}
KERNEL reverse(int *out, const int *in, int n) { int i = GX; if (i < n) out[n - 1 - i] = in[i]; }
PAIR(transpose, (float *out, const float *in, int w, int h), out, in, w, h) {
  __shared__ float tile[32][33];
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) if (x < w && y + j < h) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * w + x];
  if (!SLIP) __syncthreads();
  x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) if (x < h && y + j < w) out[(y + j) * h + x] = tile[threadIdx.x][threadIdx.y + j];
}
PAIR(tiled, (float *c, const float *a, const float *b, int n), c, a, b, n) {
  __shared__ float left[32][32], right[32][32];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 32 + y, col = blockIdx.x * 32 + x;
  float sum = 0;
  for (int t = 0; t < n; t += 32) {
    left[y][x] = a[row * n + t + x], right[y][x] = b[(t + y) * n + col];
    __syncthreads();
    for (int i = 0; i < 32; i++) sum += left[y][i] * right[i][x];
    if (!SLIP) __syncthreads();
  }
  c[row * n + col] = sum;
}
PAIR(scan, (int *out, const int *in), out, in) {
  extern __shared__ int sums[];
  int t = threadIdx.x;
  sums[t] = in[GX];
  __syncthreads();
  for (int d = 1; d < blockDim.x; d *= 2) {
    int other = t >= d ? sums[t - d] : 0;
    if (!SLIP) __syncthreads();
    sums[t] += other;
    __syncthreads();
  }
  out[GX] = sums[t];
}
PAIR(total, (float *out, const float *in, int n), out, in, n) {
  __shared__ float part[256];
  int t = threadIdx.x;
  if (SLIP) { if (GX < n) part[t] = in[GX]; } else part[t] = GX < n ? in[GX] : 0;
  __syncthreads();
  for (int d = blockDim.x / 2; d; d /= 2) { if (t < d) part[t] += part[t + d]; __syncthreads(); }
  if (t == 0) atomicAdd(out, part[0]);
}
PAIR(histogram, (unsigned *bins, const unsigned char *x, int n), bins, x, n) {
  __shared__ unsigned own[256];
  if (!SLIP) own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = GX; i < n; i += gridDim.x * blockDim.x) atomicAdd(&own[x[i]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}
PAIR(histogram_flush, (unsigned *bins, const unsigned char *x, int n), bins, x, n) {
  __shared__ unsigned own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = GX; i < n; i += gridDim.x * blockDim.x) atomicAdd(&own[x[i]], 1);
  if (!SLIP) __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}
PAIR(halo, (float *out, const float *in, int n), out, in, n) {
  __shared__ float line[128 + 2];
  int t = threadIdx.x, i = GX;
  line[t + 1] = in[i];
  if (t == 0) line[0] = i ? in[i - 1] : 0;
  if (!SLIP && t == 127) line[129] = i + 1 < n ? in[i + 1] : 0;
  __syncthreads();
  out[i] = line[t] + line[t + 1] + line[t + 2];
}
PAIR(rms_norm, (float *y, const float *x, int cols), y, x, cols) {
  __shared__ float warps[32], scale;
  float sum = 0;
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) sum += x[c] * x[c];
  for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x < 32) {
    sum = warps[threadIdx.x];
    for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
    if (threadIdx.x == 0) scale = rsqrtf(sum / cols + 1e-5f);
  }
  if (!SLIP) __syncthreads();
  for (int c = threadIdx.x; c < cols; c += blockDim.x) y[c] = x[c] * scale;
}
PAIR(softmax, (float *y, const float *x, int cols), y, x, cols) {
  __shared__ float part[128];
  int t = threadIdx.x;
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  float most = -1e30f, sum = 0;
  for (int c = t; c < cols; c += 128) most = fmaxf(most, x[c]);
  part[t] = most;
  __syncthreads();
  for (int d = 64; d; d /= 2) { if (t < d) part[t] = fmaxf(part[t], part[t + d]); __syncthreads(); }
  most = part[0];
  if (!SLIP) __syncthreads();
  for (int c = t; c < cols; c += 128) sum += expf(x[c] - most);
  part[t] = sum;
  __syncthreads();
  for (int d = 64; d; d /= 2) { if (t < d) part[t] += part[t + d]; __syncthreads(); }
  for (int c = t; c < cols; c += 128) y[c] = expf(x[c] - most) / part[0];
}
PAIR(argmax, (int *out, const float *x), out, x) {
  __shared__ float best[256];
  __shared__ int where[256];
  int t = threadIdx.x;
  best[t] = x[GX], where[t] = t;
  __syncthreads();
  for (int d = 128; d; d /= 2) {
    if (t < d && best[t + d] > best[t]) best[t] = best[t + d], where[t] = where[t + d];
    if (!SLIP) __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = where[0];
}
PAIR(bitonic, (int *x), x) {
  __shared__ int keys[256];
  int t = threadIdx.x;
  keys[t] = x[GX];
  __syncthreads();
  for (int k = 2; k <= 256; k *= 2)
    for (int j = k / 2; j; j /= 2) {
      int other = t ^ j;
      if (other > t && (keys[t] > keys[other]) == !(t & k)) { int own = keys[t]; keys[t] = keys[other], keys[other] = own; }
      if (!SLIP) __syncthreads();
    }
  x[GX] = keys[t];
}
PAIR(bodies, (float4 *force, const float4 *at, int n), force, at, n) {
  __shared__ float4 tile[128];
  float4 own = at[GX], sum = {};
  for (int start = 0; start < n; start += 128) {
    tile[threadIdx.x] = at[start + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 128; j++) {
      float dx = tile[j].x - own.x, dy = tile[j].y - own.y, r = rsqrtf(dx * dx + dy * dy + 1e-9f);
      sum.x += dx * r * r * r, sum.y += dy * r * r * r;
    }
    if (!SLIP) __syncthreads();
  }
  force[GX] = sum;
}
PAIR(lookup, (float *out, const float *table, const int *ids), out, table, ids) {
  __shared__ float own[256];
  own[threadIdx.x] = table[threadIdx.x];
  if (!SLIP) __syncthreads();
  out[GX] = own[ids[GX] & 255];
}
PAIR(dot, (float *out, const float *a, const float *b, int n), out, a, b, n) {
  if (GX < n) { if (SLIP) *out += a[GX] * b[GX]; else atomicAdd(out, a[GX] * b[GX]); }
}
PAIR(block_sums, (float *out, const float *in), out, in) {
  __shared__ float part[128];
  int t = threadIdx.x;
  part[t] = in[GX];
  __syncthreads();
  for (int d = 64; d; d /= 2) { if (t < d) part[t] += part[t + d]; __syncthreads(); }
  if (t == 0) out[SLIP ? 0 : blockIdx.x] = part[0];
}
PAIR(shared_sum, (float *out, const float *in), out, in) {
  __shared__ float sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  if (SLIP) sum += in[GX]; else atomicAdd(&sum, in[GX]);
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}
PAIR(count_positive, (int *count, const float *x, int n), count, x, n) {
  if (GX < n && x[GX] > 0) { if (SLIP) ++*count; else atomicAdd(count, 1); }
}
PAIR(gray, (float *out, const float *rgb, int w, int h), out, rgb, w, h) {
  int x = GX, y = GY, i = y * w + x;
  if (x < w && y < h) out[SLIP ? y * h + x : i] = rgb[3 * i] + rgb[3 * i + 1] + rgb[3 * i + 2];
}
PAIR(bias_gradient, (float *bias, const float *g, int cols), bias, g, cols) {
  for (int c = threadIdx.x; c < cols; c += blockDim.x) { float v = g[blockIdx.x * cols + c]; if (SLIP) bias[c] += v; else atomicAdd(&bias[c], v); }
}
PAIR(scale, (float *y, const float *x, int n), y, x, n) {
  int i = SLIP ? blockIdx.x + threadIdx.x : GX;
  if (i < n) y[i] += 2 * x[i];
}
PAIR(strided, (float *y, const float *x, int n), y, x, n) {
  for (int i = SLIP ? threadIdx.x : GX; i < n; i += SLIP ? blockDim.x : blockDim.x * gridDim.x) y[i] += x[i];
}
PAIR(stride_of_block, (float *y, const float *x, int n), y, x, n) {
  for (int i = GX; i < n; i += SLIP ? blockDim.x : blockDim.x * gridDim.x) y[i] += x[i];
}
PAIR(largest, (float *out, const float *x, int n), out, x, n) {
  if (GX < n) { if (SLIP) *out = fmaxf(*out, x[GX]); else atomicMax((int *)out, __float_as_int(x[GX])); }
}
KERNEL built_in_block(float *y, const float *x, int n) { int i = blockIdx.x * 256 + threadIdx.x; if (i < n) y[i] += x[i]; }
KERNEL any_block_sum(float *out, const float *in) {
  extern __shared__ float part[];
  int t = threadIdx.x;
  part[t] = in[GX];
  __syncthreads();
  for (int d = 1; d < blockDim.x; d *= 2) { if (t % (2 * d) == 0) part[t] += part[t + d]; __syncthreads(); }
  if (t == 0) out[blockIdx.x] = part[0];
}
KERNEL unrolled_tail(float *out, const float *in) {
  __shared__ float part[128];
  volatile float *v = part;
  int t = threadIdx.x;
  part[t] = in[GX];
  __syncthreads();
  for (int d = blockDim.x / 2; d > 32; d /= 2) { if (t < d) part[t] += part[t + d]; __syncthreads(); }
  if (t < 32) for (int d = 32; d; d /= 2) v[t] += v[t + d];
  if (t == 0) out[blockIdx.x] = part[0];
}
// The lanes of a warp first read each other's elements, which must not hide the race between the warps.
PAIR(sum_by_warps, (float *out, const float *in), out, in) {
  __shared__ float part[128];
  int t = threadIdx.x;
  part[t] = in[GX];
  for (int d = 16; d; d /= 2) { if (!SLIP || d < 16) __syncwarp(); if (t % 32 < d) part[t] += part[t + d]; }
  if (!SLIP) __syncthreads();
  if (t == 0) out[blockIdx.x] = part[0] + part[32] + part[64] + part[96];
}
PAIR(cleared_sum, (float *out, const float *in), out, in) {
  __shared__ float sum;
  if (threadIdx.x == 0) sum = 0;
  if (!SLIP) __syncthreads();
  atomicAdd(&sum, in[GX]);
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}
PAIR(reverse_bf16, (float *out, const __nv_bfloat16 *in), out, in) {
  __shared__ __nv_bfloat16 tile[128];
  tile[threadIdx.x] = in[GX];
  if (!SLIP) __syncthreads();
  out[GX] = __bfloat162float(tile[127 - threadIdx.x]);
}
KERNEL adam(float *w, float *m, float *v, const float *g, float rate, size_t n) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  m[i] = .9f * m[i] + .1f * g[i], v[i] = .99f * v[i] + .01f * g[i] * g[i];
  w[i] -= rate * m[i] / (sqrtf(v[i]) + 1e-8f);
}
KERNEL rope(__half2 *q, int tokens, int heads, int pairs) {
  int i = GX, token = blockIdx.y, head = blockIdx.z;
  if (i >= pairs || token >= tokens || head >= heads) return;
  float s, c;
  sincosf(token * powf(1e4f, -(float)i / pairs), &s, &c);
  float2 x = __half22float2(q[(token * heads + head) * pairs + i]);
  q[(token * heads + head) * pairs + i] = __floats2half2_rn(x.x * c - x.y * s, x.x * s + x.y * c);
}
KERNEL max_pool(float *y, const float *x, int planes, int h, int w) {
  int i = GX, ow = w / 2, oh = h / 2;
  if (i >= planes * oh * ow) return;
  const float *p = x + (i / (oh * ow) * h + i / ow % oh * 2) * w + i % ow * 2;
  y[i] = fmaxf(fmaxf(p[0], p[1]), fmaxf(p[w], p[w + 1]));
}
KERNEL scatter(float *out, const float *x, const int *to, int n) { int i = GX; if (i < n) out[to[i]] = x[i]; }
KERNEL compact(int *out, int *count, const int *x, int n) { int i = GX; if (i < n && x[i]) out[atomicAdd(count, 1)] = i; }
KERNEL life(unsigned char *next, const unsigned char *now, int w, int h) {
  int x = GX, y = GY, around = 0;
  if (x >= w || y >= h) return;
  for (int j = -1; j < 2; j++) for (int i = -1; i < 2; i++) if (i || j) around += now[(y + j + h) % h * w + (x + i + w) % w];
  if (around == 3) next[y * w + x] = 1; else if (around == 2) next[y * w + x] = now[y * w + x]; else next[y * w + x] = 0;
}
KERNEL nearest_center(int *label, const float *points, const float *centers, int n, int k, int dim) {
  int i = GX, best = 0;
  if (i >= n) return;
  float least = 1e30f;
  for (int c = 0; c < k; c++) {
    float d = 0;
    for (int j = 0; j < dim; j++) { float e = points[i * dim + j] - centers[c * dim + j]; d += e * e; }
    if (d < least) least = d, best = c;
  }
  label[i] = best;
}
KERNEL search(int *at, const float *sorted, const float *wanted, int length, int n) {
  int i = GX, low = 0, high = length;
  if (i >= n) return;
  while (low < high) { int middle = (low + high) / 2; if (sorted[middle] < wanted[i]) low = middle + 1; else high = middle; }
  at[i] = low;
}
KERNEL add_bias(float *y, const float *bias, int rows, int cols) {
  int row = blockIdx.x, col = threadIdx.x;
  if (row < rows && col < cols) y[row * cols + col] += bias[col];
}
KERNEL unpack_nibbles(float *y, const unsigned *packed, float scale, int words) {
  int i = GX;
  if (i < words) for (int j = 0; j < 8; j++) y[8 * i + j] = scale * (packed[i] >> 4 * j & 15);
}
PAIR(convolve, (float *out, const float *in, const float *weights, int w, int h), out, in, weights, w, h) {
  __shared__ float tile[20][20];
  for (int j = threadIdx.y; j < 20; j += 16)
    for (int i = threadIdx.x; i < 20; i += 16) {
      int x = blockIdx.x * 16 + i - 2, y = blockIdx.y * 16 + j - 2;
      tile[j][i] = x >= 0 && y >= 0 && x < w && y < h ? in[y * w + x] : 0;
    }
  if (!SLIP) __syncthreads();
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  float sum = 0;
  for (int j = 0; j < 5; j++) for (int i = 0; i < 5; i++) sum += weights[j * 5 + i] * tile[threadIdx.y + j][threadIdx.x + i];
  if (x < w && y < h) out[y * w + x] = sum;
}
PAIR(gemv, (float *y, const __half *a, const __half *x, int rows, int cols), y, a, x, rows, cols) {
  __shared__ __half part[128];
  int row = GX;
  float sum = 0;
  for (int start = 0; start < cols; start += 128) {
    part[threadIdx.x] = x[start + threadIdx.x];
    __syncthreads();
    if (row < rows) for (int j = 0; j < 128; j++) sum += __half2float(a[row * cols + start + j]) * __half2float(part[j]);
    if (!SLIP) __syncthreads();
  }
  if (row < rows) y[row] = sum;
}
PAIR(blocked_product, (float *c, const float *a, const float *b, int n), c, a, b, n) {
  __shared__ float left[64][8], right[8][64];
  int t = threadIdx.x, x = t % 16 * 4, y = t / 16 * 4;
  float sums[4][4] = {};
  for (int k = 0; k < n; k += 8) {
    for (int i = t; i < 512; i += 256) {
      left[i / 8][i % 8] = a[(blockIdx.y * 64 + i / 8) * n + k + i % 8];
      right[i / 64][i % 64] = b[(k + i / 64) * n + blockIdx.x * 64 + i % 64];
    }
    if (!SLIP) __syncthreads();
    for (int p = 0; p < 8; p++) for (int j = 0; j < 4; j++) for (int i = 0; i < 4; i++) sums[j][i] += left[y + j][p] * right[p][x + i];
    __syncthreads();
  }
  for (int j = 0; j < 4; j++) for (int i = 0; i < 4; i++) c[(blockIdx.y * 64 + y + j) * n + blockIdx.x * 64 + x + i] = sums[j][i];
}
PAIR(layer_norm, (__nv_bfloat16 *y, const __nv_bfloat16 *x, int cols), y, x, cols) {
  __shared__ float warps[8];
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  auto total = [&](float v) {
    for (int d = 16; d; d /= 2) v += __shfl_xor_sync(~0u, v, d);
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = v;
    __syncthreads();
    v = 0;
    for (int i = 0; i < 8; i++) v += warps[i];
    if (!SLIP) __syncthreads();
    return v;
  };
  float sum = 0, squares = 0;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) sum += (float)x[c];
  float mean = total(sum) / cols;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) squares += ((float)x[c] - mean) * ((float)x[c] - mean);
  float scale = rsqrtf(total(squares) / cols + 1e-5f);
  for (int c = threadIdx.x; c < cols; c += blockDim.x) y[c] = ((float)x[c] - mean) * scale;
}
PAIR(sweep_scan, (int *out, const int *in), out, in) {
  __shared__ int tree[512];
  int t = threadIdx.x, step = 1;
  tree[2 * t] = in[2 * t], tree[2 * t + 1] = in[2 * t + 1];
  for (int d = 256; d; d /= 2, step *= 2) { __syncthreads(); if (t < d) tree[step * (2 * t + 2) - 1] += tree[step * (2 * t + 1) - 1]; }
  if (t == 0) tree[511] = 0;
  for (int d = 1; d < 512; d *= 2) {
    step /= 2;
    __syncthreads();
    if (t < d) { int a = step * (2 * t + 1) - 1, b = a + step, own = tree[a]; tree[a] = tree[b], tree[b] += own; }
  }
  if (!SLIP) __syncthreads();
  out[t] = tree[t], out[t + 256] = tree[t + 256];
}
PAIR(smallest, (double *out, const double *x, int n), out, x, n) {
  extern __shared__ double least[];
  int t = threadIdx.x;
  if (GX < n) least[t] = x[GX]; else if (!SLIP) least[t] = 1e300;
  __syncthreads();
  for (int d = blockDim.x / 2; d; d /= 2) { if (t < d && least[t + d] < least[t]) least[t] = least[t + d]; __syncthreads(); }
  if (t == 0) out[blockIdx.x] = least[0];
}
PAIR(diffuse, (float *u, int steps), u, steps) {
  __shared__ float line[256];
  int t = threadIdx.x;
  line[t] = u[GX];
  for (int s = 0; s < steps; s++) {
    __syncthreads();
    float next = t > 0 && t < 255 ? (line[t - 1] + line[t + 1]) / 2 : line[t];
    if (!SLIP) __syncthreads();
    line[t] = next;
  }
  u[GX] = line[t];
}
PAIR(butterflies, (float2 *x), x) {
  __shared__ float2 values[256];
  int t = threadIdx.x;
  x += blockIdx.x * 256;
  values[t] = x[t], values[t + 128] = x[t + 128];
  __syncthreads();
  for (int span = 1; span < 256; span *= 2) {
    int i = t / span * 2 * span + t % span;
    float2 a = values[i], b = values[i + span];
    values[i] = make_float2(a.x + b.x, a.y + b.y), values[i + span] = make_float2(a.x - b.x, a.y - b.y);
    if (SLIP) __syncwarp(); else __syncthreads();
  }
  x[t] = values[t], x[t + 128] = values[t + 128];
}
PAIR(quantize_rows, (signed char *q, float *scales, const float *x), q, scales, x) {
  __shared__ int most;
  if (!SLIP && threadIdx.x == 0) most = 0;
  __syncthreads();
  atomicMax(&most, __float_as_int(fabsf(x[GX])));
  __syncthreads();
  q[GX] = rintf(127 * x[GX] / __int_as_float(most));
  if (threadIdx.x == 0) scales[blockIdx.x] = __int_as_float(most);
}
PAIR(column_sums, (float *out, const float *x, int rows, int cols), out, x, rows, cols) {
  __shared__ float part[8][32];
  float sum = 0;
  if (GX < cols) for (int r = threadIdx.y; r < rows; r += blockDim.y) sum += x[r * cols + GX];
  part[threadIdx.y][threadIdx.x] = sum;
  if (!SLIP) __syncthreads();
  if (threadIdx.y || GX >= cols) return;
  for (int j = 1; j < 8; j++) sum += part[j][threadIdx.x];
  out[GX] = sum;
}
PAIR(broadcast_offset, (int *out, int *next), out, next) {
  __shared__ int start;
  if (threadIdx.x == 0) start = atomicAdd(next, blockDim.x);
  if (!SLIP) __syncthreads();
  out[GX] = start + threadIdx.x;
}
PAIR(filter, (float *y, const float *x, const float *taps, int count, int n), y, x, taps, count, n) {
  __shared__ float own[128];
  if (SLIP) { if (threadIdx.x < count) own[threadIdx.x] = taps[threadIdx.x]; }
  else for (int i = threadIdx.x; i < count; i += blockDim.x) own[i] = taps[i];
  __syncthreads();
  float sum = 0;
  if (GX < n) { for (int i = 0; i < count; i++) sum += own[i] * x[GX + i]; y[GX] = sum; }
}
PAIR(mean_loss, (float *loss, const float *p, const int *target, int n, int classes), loss, p, target, n, classes) {
  if (GX >= n) return;
  float own = -logf(p[GX * classes + target[GX]]) / n;
  if (SLIP) *loss += own; else atomicAdd(loss, own);
}
PAIR(split_product, (float *y, const float *a, const float *x, int rows, int cols), y, a, x, rows, cols) {
  if (GX >= rows) return;
  float sum = 0;
  for (int c = blockIdx.y; c < cols; c += gridDim.y) sum += a[GX * cols + c] * x[c];
  if (SLIP) y[GX] = sum; else atomicAdd(&y[GX], sum);
}
PAIR(batched_copy, (float *out, const float *in, int n), out, in, n) {
  if (GX < n) out[(SLIP ? 0 : blockIdx.y * n) + GX] = in[blockIdx.y * n + GX];
}
PAIR(warp_totals, (float *out, const float *x), out, x) {
  float v = x[GX];
  for (int d = 16; d; d /= 2) v += __shfl_down_sync(~0u, v, d);
  if (threadIdx.x % 32 == 0) out[SLIP ? blockIdx.x : GX / 32] = v;
}
PAIR(interleave, (float *out, const float *re, const float *im, int n), out, re, im, n) {
  int i = GX;
  if (i < n) out[SLIP ? i : 2 * i] = re[i], out[(SLIP ? i : 2 * i) + 1] = im[i];
}
PAIR(checker, (int *out, int w, int h), out, w, h) {
  int x = GX, y = SLIP ? blockIdx.x * blockDim.y + threadIdx.y : GY;
  if (x < w && y < h) out[y * w + x] = (x ^ y) & 1;
}
PAIR(tally, (int *bins, const int *x, int n), bins, x, n) { if (GX < n) { if (SLIP) bins[x[GX]]++; else atomicAdd(&bins[x[GX]], 1); } }
PAIR(decay, (float *x, float by, int n), x, by, n) { int i = SLIP ? threadIdx.x : GX; if (i < n) x[i] *= by; }
KERNEL into_window(float *y, int start, int n) { int i = GX; if (i < n) y[start + i] = i; }
