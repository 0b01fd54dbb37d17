// Right kernels that may look wrong. lookalikes.csv has their launches. A language model wrote them.
#include <cuda_fp16.h>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda_pipeline.h>
#include <mma.h>
#include <cub/cub.cuh>
namespace cg = cooperative_groups;
#define KERNEL extern "C" __global__ void
#define TX threadIdx.x
#define TY threadIdx.y
#define BX blockIdx.x
#define BY blockIdx.y
#define GX (blockIdx.x * blockDim.x + threadIdx.x)
#define GY (blockIdx.y * blockDim.y + threadIdx.y)
#define SYNC __syncthreads()
#define ALL 0xffffffffu
__device__ float warp_sum(float v) {
  for (int d = 16; d; d /= 2) v += __shfl_xor_sync(ALL, v, d);
  return v;
}

KERNEL volatile_tail(float *o, const float *x, int n) {
  extern __shared__ float d[];
  int i = BX * blockDim.x * 2 + TX;
  d[TX] = (i < n ? x[i] : 0) + (i + blockDim.x < n ? x[i + blockDim.x] : 0);
  SYNC;
  for (int s = blockDim.x / 2; s > 32; s /= 2) {
    if (TX < s) d[TX] += d[TX + s];
    SYNC;
  }
  if (TX < 32) {
    volatile float *v = d;
    v[TX] += v[TX + 32];
    v[TX] += v[TX + 16];
    v[TX] += v[TX + 8];
    v[TX] += v[TX + 4];
    v[TX] += v[TX + 2];
    v[TX] += v[TX + 1];
  }
  if (!TX) o[BX] = d[0];
}
KERNEL syncwarp_tail(float *o, const float *x) {
  __shared__ float s[128];
  s[TX] = x[GX];
  SYNC;
  if (TX < 64) s[TX] += s[TX + 64];
  SYNC;
  if (TX < 32) {
    float v = s[TX];
    for (int d = 32; d; d /= 2) {
      v += s[TX + d];
      __syncwarp();
      s[TX] = v;
      __syncwarp();
    }
  }
  if (!TX) o[BX] = s[0];
}
KERNEL odd_block_sum(float *o, const float *x) {
  __shared__ float s[256];
  s[TX] = x[GX];
  SYNC;
  for (int m = blockDim.x; m > 1;) {
    int h = (m + 1) / 2;
    if (TX + h < m) s[TX] += s[TX + h];
    SYNC;
    m = h;
  }
  if (!TX) o[BX] = s[0];
}
KERNEL all_store_sum(float *o, const float *x) {
  __shared__ float s[32];
  float v = warp_sum(x[GX]);
  s[TX / 32] = v;
  SYNC;
  v = TX % 32 < blockDim.x / 32 ? s[TX % 32] : 0;
  o[BX] = warp_sum(v);
}
KERNEL each_sums_all(float *o, const float *x) {
  __shared__ float m;
  float t = 0;
  for (int k = 0; k < 128; k++) t += x[BX * 128 + (k + TX) % 128];
  m = t;
  SYNC;
  o[GX] = x[GX] / m;
}
KERNEL cg_sum(float *o, const float *x, int n) {
  auto b = cg::this_thread_block();
  auto t = cg::tiled_partition<32>(b);
  float v = GX < n ? x[GX] : 0;
  v = cg::reduce(t, v, cg::plus<float>());
  if (!t.thread_rank()) atomicAdd(o, v);
}
KERNEL cub_sum(float *o, const float *x, int n) {
  using R = cub::BlockReduce<float, 128>;
  __shared__ R::TempStorage t;
  float v;
  if (GX < n) v = x[GX];
  v = R(t).Sum(v, min(128, n - (int)BX * 128));
  if (!TX) o[BX] = v;
}
KERNEL cub_raking(float *o, const float *x) {
  using R = cub::BlockReduce<float, 96, cub::BLOCK_REDUCE_RAKING>;
  __shared__ R::TempStorage t;
  float v = R(t).Sum(x[GX]);
  if (!TX) o[BX] = v;
}
KERNEL cub_scan(int *o, const int *x, int n) {
  using L = cub::BlockLoad<int, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using S = cub::BlockScan<int, 128>;
  using T = cub::BlockStore<int, 128, 4, cub::BLOCK_STORE_WARP_TRANSPOSE>;
  __shared__ union {
    L::TempStorage l;
    S::TempStorage s;
    T::TempStorage t;
  } u;
  int v[4], m = min(512, n - (int)BX * 512);
  L(u.l).Load(x + BX * 512, v, m);
  SYNC;
  S(u.s).ExclusiveSum(v, v);
  SYNC;
  T(u.t).Store(o + BX * 512, v, m);
}
KERNEL cub_sort(int *x) {
  using S = cub::BlockRadixSort<int, 128, 4>;
  __shared__ S::TempStorage t;
  int v[4];
  for (int k = 0; k < 4; k++) v[k] = x[GX * 4 + k];
  S(t).Sort(v);
  for (int k = 0; k < 4; k++) x[GX * 4 + k] = v[k];
}
KERNEL cub_merge(float *x) {
  using S = cub::BlockMergeSort<float, 64, 4>;
  __shared__ S::TempStorage t;
  float v[4];
  for (int k = 0; k < 4; k++) v[k] = x[GX * 4 + k];
  S(t).Sort(v, [](float a, float b) { return a < b; });
  for (int k = 0; k < 4; k++) x[GX * 4 + k] = v[k];
}
KERNEL cub_heads(int *o, const int *x) {
  using D = cub::BlockDiscontinuity<int, 128>;
  __shared__ D::TempStorage t;
  int v[1] = {x[GX]}, f[1];
  D(t).FlagHeads(f, v, [](int a, int b) { return a != b; });
  o[GX] = f[0];
}
KERNEL ragged_scan(float *o, const float *x, int n) {
  __shared__ float s[256];
  if (GX < n) s[TX] = x[GX];
  SYNC;
  for (int d = 1; d < 256; d *= 2) {
    float t = TX >= d ? s[TX - d] : 0;
    SYNC;
    s[TX] += t;
    SYNC;
  }
  if (GX < n) o[GX] = s[TX];
}
KERNEL ragged_blelloch(int *o, const int *x, int n) {
  __shared__ int s[256];
  int a = 2 * TX, b = a + 1;
  if (a < n) s[a] = x[a];
  if (b < n) s[b] = x[b];
  int f = 1;
  for (int d = 128; d; d /= 2) {
    SYNC;
    if (TX < d) s[f * (b + 1) - 1] += s[f * b - 1];
    f *= 2;
  }
  if (!TX) s[255] = 0;
  for (int d = 1; d < 256; d *= 2) {
    f /= 2;
    SYNC;
    if (TX < d) {
      int t = s[f * b - 1];
      s[f * b - 1] = s[f * (b + 1) - 1];
      s[f * (b + 1) - 1] += t;
    }
  }
  SYNC;
  if (a < n) o[a] = s[a];
  if (b < n) o[b] = s[b];
}
KERNEL carry_scan(int *o, const int *x, int n) {
  __shared__ int s[2][256], c;
  if (!TX) c = 0;
  for (int b = 0; b < n; b += 256) {
    int p = 0;
    s[0][TX] = b + TX < n ? x[b + TX] : 0;
    SYNC;
    for (int d = 1; d < 256; d *= 2) {
      s[1 - p][TX] = s[p][TX] + (TX >= d ? s[p][TX - d] : 0);
      p ^= 1;
      SYNC;
    }
    int v = s[p][TX] + c;
    if (b + TX < n) o[b + TX] = v;
    SYNC;
    if (TX == 255) c = v;
  }
}
KERNEL shuffle_scan(int *o, const int *x) {
  __shared__ int w[32];
  int v = x[GX], l = TX % 32;
  for (int d = 1; d < 32; d *= 2) {
    int t = __shfl_up_sync(ALL, v, d);
    if (l >= d) v += t;
  }
  if (l == 31) w[TX / 32] = v;
  SYNC;
  if (TX < 32) {
    int u = w[l];
    for (int d = 1; d < 32; d *= 2) {
      int t = __shfl_up_sync(ALL, u, d);
      if (l >= d) u += t;
    }
    w[l] = u;
  }
  SYNC;
  o[GX] = v + (TX >= 32 ? w[TX / 32 - 1] : 0);
}
KERNEL add_offsets(int *o, const int *s, int n) {
  int i = (BX + 1) * 256 + TX;
  if (i < n) o[i] += s[BX];
}
KERNEL chunk(float *y, int s, int n) {
  int i = s + GX;
  if (i < n) y[i] *= 2;
}
KERNEL chunk_number(float *y, int c, int n) {
  int i = c * 1024 + GX;
  if (i < n) y[i] *= 2;
}
KERNEL chunk_of_grid(float *y, int c, int n) {
  int i = (c * gridDim.x + BX) * blockDim.x + TX;
  if (i < n) y[i] *= 2;
}
KERNEL chunk_times_size(float *y, int c, int m, int n) {
  int i = c * m + GX;
  if (i < n) y[i] *= 2;
}
KERNEL band(float *y, int r, int w, int h) {
  int x = GX, j = GY + r;
  if (x < w && j < h) y[j * w + x] = x + j;
}
struct Range {
  int start, end;
};
KERNEL chunk_struct(float *y, Range r) {
  int i = r.start + GX;
  if (i < r.end) y[i] *= 2;
}
__constant__ int first;
KERNEL chunk_constant(float *y, int n) {
  int i = first + GX;
  if (i < n) y[i] *= 2;
}
KERNEL chunk_sum(float *o, const float *x, int s, int n) {
  int i = s + GX;
  float v = warp_sum(i < n ? x[i] : 0);
  if (TX % 32 == 0) atomicAdd(o, v);
}
KERNEL chunk_to_staging(float *o, const float *x, int s, int n) {
  if (s + GX < n) o[GX] = x[s + GX];
}
KERNEL chunk_to_large_staging(float *o, const float *x, int s, int n) {
  if (s + GX < n) o[GX] = x[s + GX];
}
KERNEL chunk_of_vectors(float *o, const float *x, int s, int n) {
  int i = s + 4 * GX;
  if (i + 3 < n) *(float4 *)(o + i) = *(const float4 *)(x + i);
}
KERNEL chunk_down(float *y, int top) {
  int i = top - GX;
  if (i >= 0) y[i] *= 2;
}
KERNEL stride_unrolled(float *y, int n) {
  int s = gridDim.x * blockDim.x;
  for (int i = GX; i < n; i += 4 * s)
    for (int k = 0; k < 4; k++)
      if (i + k * s < n) y[i + k * s] += 1;
}
KERNEL stride_tail(float *y, const float *x, int n) {
  for (int i = GX; i < n / 4; i += gridDim.x * blockDim.x) ((float4 *)y)[i] = ((const float4 *)x)[i];
  int i = n / 4 * 4 + GX;
  if (i < n) y[i] = x[i];
}
KERNEL stride_2d(float *y, int w, int h) {
  for (int j = GY; j < h; j += gridDim.y * blockDim.y)
    for (int i = GX; i < w; i += gridDim.x * blockDim.x) y[j * w + i] = i * j;
}
KERNEL slices(float *y, int n) {
  int p = (n + gridDim.x - 1) / gridDim.x, e = min(n, (BX + 1) * p);
  for (int i = BX * p + TX; i < e; i += blockDim.x) y[i] = i;
}
KERNEL last_takes_rest(float *y, int n) {
  int p = n / gridDim.x, e = BX == gridDim.x - 1 ? n : min(n, (BX + 1) * p);
  for (int i = BX * p + TX; i < e; i += blockDim.x) y[i] = i;
}
KERNEL first_takes_rest(float *y, int n) {
  if (GX < n) y[GX] = 1;
  if (GX == 0)
    for (int i = gridDim.x * blockDim.x; i < n; i++) y[i] = 1;
}
KERNEL persistent_tiles(float *y, int w, int h) {
  int tw = (w + 15) / 16, th = (h + 15) / 16;
  for (int t = BX; t < tw * th; t += gridDim.x) {
    int i = t % tw * 16 + TX, j = t / tw * 16 + TY;
    if (i < w && j < h) y[j * w + i] = t;
  }
}
KERNEL stride_argument(float *y, int n, int s) {
  for (int i = GX; i < n; i += s) y[i] = i;
}
KERNEL warp_stride_rows(float *y, const float *a, int r, int c) {
  for (int i = GX / 32; i < r; i += gridDim.x * blockDim.x / 32) {
    float v = 0;
    for (int j = TX % 32; j < c; j += 32) v += a[i * c + j];
    y[i] = warp_sum(v);
  }
}
KERNEL mirror_half(float *y, const float *x, int n) {
  int i = GX;
  if (i < n) {
    y[i] = x[n - 1 - i];
    y[n - 1 - i] = x[i];
  }
}
KERNEL window(float *y, int n) {
  int i = GX;
  if (i < (n + 1) / 2) {
    float v = sinf(i * 3.14f / n);
    y[i] = v;
    y[n - 1 - i] = v;
  }
}
KERNEL fft_stage(float *y, int h, int n) {
  int i = GX / h * 2 * h + GX % h;
  if (i + h < n) {
    float a = y[i], b = y[i + h];
    y[i] = a + b;
    y[i + h] = a - b;
  }
}
KERNEL bitonic_step(int *y, int j, int k) {
  int i = GX, p = i ^ j;
  if (p > i) {
    int a = y[i], b = y[p];
    if ((a > b) == !(i & k)) {
      y[i] = b;
      y[p] = a;
    }
  }
}
KERNEL borders(float *y, int w, int h) {
  int i = GX;
  if (i < w) {
    y[i] = 0;
    y[(h - 1) * w + i] = 0;
  }
  if (i < h) {
    y[i * w] = 0;
    y[i * w + w - 1] = 0;
  }
}
KERNEL periodic_borders(float *y, int n) {
  int i = GX + 1, p = n + 2;
  if (i <= n) {
    y[i] = y[n * p + i];
    y[(n + 1) * p + i] = y[p + i];
    y[i * p] = y[i * p + n];
    y[i * p + n + 1] = y[i * p + 1];
  }
}
KERNEL symmetric(float *y, const float *x, int n) {
  int i = GX, j = GY;
  if (i < n && j < n) {
    float d = fabsf(x[i] - x[j]);
    y[i * n + j] = d;
    y[j * n + i] = d;
  }
}
KERNEL triangle(float *y, const float *x, int n) {
  int r = (sqrtf(8.f * BX + 1) - 1) / 2, c = BX - r * (r + 1) / 2, i = r * 16 + TY, j = c * 16 + TX;
  if (i < n && j <= i) y[i * n + j] = x[i] * x[j];
}
KERNEL wavefront(int *t, int d, int n) {
  int i = max(1, d - n + 1) + GX, j = d - i;
  if (i < n && j >= 1) t[i * n + j] = min(t[(i - 1) * n + j], t[i * n + j - 1]) + 1;
}
KERNEL trailing(float *a, int k, int n) {
  int i = k + 1 + GY, j = k + 1 + GX;
  if (i < n && j < n) a[i * n + j] -= a[i * n + k] * a[k * n + j];
}
KERNEL overlap_stencil(float *o, const float *x, int w, int h) {
  __shared__ float s[16][16];
  int i = BX * 14 + TX - 1, j = BY * 14 + TY - 1;
  if (i >= 0 && j >= 0 && i < w && j < h) s[TY][TX] = x[j * w + i];
  SYNC;
  if (TX > 0 && TX < 15 && TY > 0 && TY < 15 && i > 0 && j > 0 && i < w - 1 && j < h - 1)
    o[j * w + i] = s[TY - 1][TX] + s[TY + 1][TX] + s[TY][TX - 1] + s[TY][TX + 1];
}
KERNEL shrinking_steps(float *o, const float *x, int n) {
  __shared__ float s[2][130];
  int i = BX * 120 + TX - 4;
  s[0][TX + 1] = x[min(max(i, 0), n - 1)];
  SYNC;
  for (int t = 0; t < 4; t++) {
    s[~t & 1][TX + 1] = s[t & 1][TX] + s[t & 1][TX + 2];
    SYNC;
  }
  if (TX >= 4 && TX < 124 && i < n) o[i] = s[0][TX + 1];
}
KERNEL march_z(float *o, const float *x, int n, int d) {
  __shared__ float s[18][18];
  int c = GY * n + GX;
  float lo = x[c], m = x[c + n * n];
  for (int z = 1; z < d - 1; z++) {
    c += n * n;
    float hi = x[c + n * n];
    SYNC;
    s[TY + 1][TX + 1] = m;
    if (!TX) {
      s[TY + 1][0] = BX ? x[c - 1] : 0;
      s[TY + 1][17] = BX < gridDim.x - 1 ? x[c + 16] : 0;
    }
    if (!TY) {
      s[0][TX + 1] = x[c - n];
      s[17][TX + 1] = x[c + 16 * n];
    }
    SYNC;
    o[c] = lo + hi + s[TY][TX + 1] + s[TY + 2][TX + 1] + s[TY + 1][TX] + s[TY + 1][TX + 2];
    lo = m;
    m = hi;
  }
}
KERNEL thrice_loaded(float *o, const float *x, int n) {
  __shared__ float s[130];
  int i = GX;
  for (int k = 0; k < 3; k++) s[TX + k] = x[min(max(i + k - 1, 0), n - 1)];
  SYNC;
  if (i < n) o[i] = s[TX] + s[TX + 1] + s[TX + 2];
}
KERNEL all_load_taps(float *o, const float *x, const float *t) {
  __shared__ float s[9];
  s[TX % 9] = t[TX % 9];
  SYNC;
  float v = 0;
  for (int k = 0; k < 9; k++) v = v * x[GX] + s[k];
  o[GX] = v;
}
KERNEL clamped_slot(float *o, const float *x, int n) {
  __shared__ float s[65];
  s[min(TX, 64)] = x[min(GX, n - 1)];
  SYNC;
  if (GX < n) o[GX] = s[TX % 64];
}
KERNEL spare_element(float *o, const float *x, int n) { o[GX < n ? GX : n] = x[GX] * 2; }
KERNEL red_black(float *y) {
  __shared__ float s[16][16];
  s[TY][TX] = y[TY * 16 + TX];
  SYNC;
  for (int t = 0; t < 20; t++) {
    if ((TX + TY + t) % 2 && TX && TY && TX < 15 && TY < 15)
      s[TY][TX] = .25f * (s[TY - 1][TX] + s[TY + 1][TX] + s[TY][TX - 1] + s[TY][TX + 1]);
    SYNC;
  }
  y[TY * 16 + TX] = s[TY][TX];
}
KERNEL ragged_transpose(float *o, const float *x, int w, int h) {
  __shared__ float s[32][33];
  for (int k = TY; k < 32; k += 8) {
    int i = BX * 32 + TX, j = BY * 32 + k;
    if (i < w && j < h) s[k][TX] = x[j * w + i];
  }
  SYNC;
  for (int k = TY; k < 32; k += 8) {
    int i = BY * 32 + TX, j = BX * 32 + k;
    if (i < h && j < w) o[j * h + i] = s[TX][k];
  }
}
KERNEL diagonal_transpose(float *o, const float *x, int n) {
  __shared__ float s[32][32];
  int by = BX, bx = (BX + BY) % gridDim.x;
  for (int k = TY; k < 32; k += 8) s[k][TX ^ k] = x[(by * 32 + k) * n + bx * 32 + TX];
  SYNC;
  for (int k = TY; k < 32; k += 8) o[(bx * 32 + k) * n + by * 32 + TX] = s[TX][TX ^ k];
}
KERNEL transpose_in_place(float *a, int n) {
  __shared__ float p[16][17], q[16][17];
  if (BX < BY) return;
  int u = GY * n + GX, v = (BX * 16 + TY) * n + BY * 16 + TX;
  p[TY][TX] = a[u];
  q[TY][TX] = a[v];
  SYNC;
  a[u] = q[TX][TY];
  a[v] = p[TX][TY];
}
KERNEL prefetch_product(float *c, const float *a, const float *b, int n, int k) {
  __shared__ float p[2][16][16], q[2][16][16];
  p[0][TY][TX] = a[GY * k + TX];
  q[0][TY][TX] = b[TY * n + GX];
  SYNC;
  float v = 0;
  for (int t = 0; t < k / 16; t++) {
    if (t + 1 < k / 16) {
      p[~t & 1][TY][TX] = a[GY * k + t * 16 + 16 + TX];
      q[~t & 1][TY][TX] = b[(t * 16 + 16 + TY) * n + GX];
    }
    for (int j = 0; j < 16; j++) v += p[t & 1][TY][j] * q[t & 1][j][TX];
    SYNC;
  }
  c[GY * n + GX] = v;
}
KERNEL unpadded_product(float *c, const float *a, const float *b, int n) {
  __shared__ float p[16][16], q[16][16];
  float v = 0;
  for (int t = 0; t < n; t += 16) {
    if (GY < n && t + TX < n) p[TY][TX] = a[GY * n + t + TX];
    if (GX < n && t + TY < n) q[TY][TX] = b[(t + TY) * n + GX];
    SYNC;
    for (int j = 0; j < min(16, n - t); j++) v += p[TY][j] * q[j][TX];
    SYNC;
  }
  if (GX < n && GY < n) c[GY * n + GX] = v;
}
KERNEL split_k(float *c, const float *a, const float *b, int n, int k) {
  float v = 0;
  for (int j = blockIdx.z * 64; j < min(k, blockIdx.z * 64 + 64); j++) v += a[GY * k + j] * b[j * n + GX];
  atomicAdd(c + GY * n + GX, v);
}
KERNEL tensor_tile(float *c, const half *a, const half *b) {
  using namespace nvcuda::wmma;
  __shared__ float s[4][256];
  fragment<matrix_a, 16, 16, 16, half, row_major> p;
  fragment<matrix_b, 16, 16, 16, half, col_major> q;
  fragment<accumulator, 16, 16, 16, float> r;
  fill_fragment(r, 0);
  load_matrix_sync(p, a + BX * 256, 16);
  load_matrix_sync(q, b, 16);
  mma_sync(r, p, q, r);
  store_matrix_sync(s[TX / 32], r, 16, mem_row_major);
  SYNC;
  for (int i = TX; i < 256; i += 128) c[BX * 256 + i] = s[0][i] + s[1][i] + s[2][i] + s[3][i];
}
KERNEL three_stages(float *o, const float *x) {
  __shared__ float s[3][128];
  for (int t = 0; t < 2; t++) {
    __pipeline_memcpy_async(&s[t][TX], x + (BX * 8 + t) * 128 + TX, 4);
    __pipeline_commit();
  }
  float v = 0;
  for (int t = 0; t < 8; t++) {
    __pipeline_wait_prior(1);
    SYNC;
    if (t + 2 < 8) __pipeline_memcpy_async(&s[(t + 2) % 3][TX], x + (BX * 8 + t + 2) * 128 + TX, 4);
    __pipeline_commit();
    v += s[t % 3][127 - TX];
  }
  o[GX] = v;
}
KERNEL group_copy(float *o, const float *x) {
  __shared__ float s[128];
  auto b = cg::this_thread_block();
  cg::memcpy_async(b, s, x + BX * 128, 512);
  cg::wait(b);
  o[GX] = s[127 - TX];
}
KERNEL warp_histograms(int *o, const unsigned char *x, int n) {
  __shared__ int s[4][64];
  for (int i = TX % 32; i < 64; i += 32) s[TX / 32][i] = 0;
  __syncwarp();
  for (int i = GX; i < n; i += gridDim.x * blockDim.x) atomicAdd(&s[TX / 32][x[i] / 4], 1);
  SYNC;
  if (TX < 64) atomicAdd(o + TX, s[0][TX] + s[1][TX] + s[2][TX] + s[3][TX]);
}
KERNEL byte_histograms(int *o, const unsigned char *x, int n) {
  __shared__ __align__(4) unsigned char s[16 * 64];
  for (int k = 0; k < 4; k++) ((int *)s)[k * 64 + TX] = 0;
  SYNC;
  for (int i = GX; i < n; i += gridDim.x * blockDim.x) s[(x[i] & 15) * 64 + TX]++;
  SYNC;
  if (TX < 16) {
    int v = 0;
    for (int k = 0; k < 64; k++) v += s[TX * 64 + k];
    o[BX * 16 + TX] = v;
  }
}
KERNEL staged_filter(float *o, int *c, const float *x, int n) {
  __shared__ float s[256];
  __shared__ int m, b;
  if (!TX) m = 0;
  SYNC;
  if (GX < n && x[GX] > 0) s[atomicAdd(&m, 1)] = x[GX];
  SYNC;
  if (!TX) b = atomicAdd(c, m);
  SYNC;
  if (TX < m) o[b + TX] = s[TX];
}
KERNEL ballot_bits(unsigned *o, const float *x, int n) {
  unsigned m = __ballot_sync(ALL, GX < n && x[GX] > 0);
  if (GX < n) o[GX / 32] = m;
}
KERNEL until_stable(int *y) {
  __shared__ int s[128];
  __shared__ bool c;
  s[TX] = y[GX];
  do {
    SYNC;
    if (!TX) c = false;
    int v = max(s[TX], s[(TX + 1) % 128]);
    SYNC;
    if (v != s[TX]) {
      s[TX] = v;
      c = true;
    }
    SYNC;
  } while (c);
  y[GX] = s[TX];
}
KERNEL winner_writes(float *o, int *w, const float *x) {
  __shared__ float s[128];
  __shared__ int at;
  s[TX] = x[GX];
  SYNC;
  for (int d = 64; d; d /= 2) {
    if (TX < d) s[TX] = fmaxf(s[TX], s[TX + d]);
    SYNC;
  }
  if (x[GX] == s[0]) at = TX;
  SYNC;
  if (!TX) {
    o[BX] = s[0];
    w[BX] = at;
  }
}
struct Particle {
  float x, y, z;
  char kind;
};
struct __align__(16) Point {
  float x, y, z;
};
KERNEL padded_struct(Point *o, const float *x) {
  __shared__ Point s[128];
  s[TX].x = x[GX];
  s[TX].y = 1;
  s[TX].z = 2;
  SYNC;
  o[GX] = s[127 - TX];
}
struct Best {
  double v;
  int i;
};
KERNEL padded_pair(Best *o, const double *x) {
  __shared__ Best s[128];
  s[TX].v = x[GX];
  s[TX].i = GX;
  SYNC;
  for (int d = 64; d; d /= 2) {
    if (TX < d && s[TX + d].v > s[TX].v) s[TX] = s[TX + d];
    SYNC;
  }
  if (!TX) o[BX] = s[0];
}
KERNEL padded_words(float *o, const float *x) {
  __shared__ Particle s[128];
  s[TX].x = s[TX].y = s[TX].z = x[GX];
  s[TX].kind = 1;
  SYNC;
  for (int i = TX; i < 512; i += 128) o[BX * 512 + i] = ((float *)s)[i];
}
KERNEL padded_output(float *o, const float *x, int n) {
  __shared__ float s[128];
  if (GX < n) s[TX] = x[GX];
  SYNC;
  o[GX] = s[TX ^ 1];
}
KERNEL optional_bias(float *o, const float *x, float beta) {
  __shared__ float s[128];
  if (beta != 0) s[TX] = o[GX];
  SYNC;
  o[GX] = x[GX] + (beta != 0 ? beta * s[127 - TX] : 0);
}
KERNEL reuse_scratch(float *o, float *l, const float *x, int n) {
  __shared__ float s[2][4];
  x += BX * n;
  float m = -1e30f;
  for (int i = TX; i < n; i += 128) m = fmaxf(m, x[i]);
  for (int d = 16; d; d /= 2) m = fmaxf(m, __shfl_xor_sync(ALL, m, d));
  s[0][TX / 32] = m;
  SYNC;
  m = fmaxf(fmaxf(s[0][0], s[0][1]), fmaxf(s[0][2], s[0][3]));
  float t = 0;
  for (int i = TX; i < n; i += 128) t += expf(x[i] - m);
  s[1][TX / 32] = warp_sum(t);
  SYNC;
  t = s[1][0] + s[1][1] + s[1][2] + s[1][3];
  l[BX] = m + logf(t);
  for (int i = TX; i < n; i += 128) o[BX * n + i] = expf(x[i] - m) / t;
}
KERNEL row_statistic(float *o, float *m, const float *x, int n) {
  float t = 0;
  for (int i = 0; i < n; i++) t += x[BY * n + i];
  m[BY] = t;
  o[BY * n + GX] = x[BY * n + GX] - t;
}
KERNEL every_block_sums(float *o, float *m, const float *x) {
  __shared__ float s[128];
  float t = 0;
  for (int i = TX; i < 512; i += 128) t += x[i];
  s[TX] = t;
  SYNC;
  for (int d = 64; d; d /= 2) {
    if (TX < d) s[TX] += s[TX + d];
    SYNC;
  }
  if (!TX) *m = s[0];
  o[GX] = x[GX] / s[0];
}
KERNEL clear_then_add(float *o, const float *x) {
  if (!TX) o[BX] = 0;
  SYNC;
  atomicAdd(o + BX, x[GX]);
}
KERNEL turns_in_buffer(float *o, const float *x) {
  for (int t = 0; t < 64; t++) {
    if (TX == t) o[BX] += x[GX];
    SYNC;
  }
}
KERNEL lanes_take_turns(float *o, const float *x) {
  for (int t = 0; t < 32; t++) {
    if (TX == t) o[BX] += x[GX];
    __syncwarp();
  }
}
KERNEL lanes_count_in_turns(int *o) {
  for (int t = 0; t < 32; t++) {
    if (TX == t) o[BX]++;
    __syncwarp();
  }
}
KERNEL warp_overlap_add(float *o, const float *x) {
  for (int k = 0; k < 4; k++) {
    o[BX * 64 + TX + k] += x[GX] * (k + 1);
    __syncwarp();
  }
}
KERNEL buffer_tree(float *y) {
  y += BX * 128;
  for (int d = 64; d; d /= 2) {
    if (TX < d) y[TX] += y[TX + d];
    SYNC;
  }
}
KERNEL fill_then_patch(float *o, const float *x) {
  o[GX] = 0;
  SYNC;
  if (TX < 4) o[BX * 128 + TX * 33] = x[GX];
}
KERNEL warp_fill_then_patch(float *o, const float *x) {
  o[GX] = 0;
  __syncwarp();
  if (TX % 32 == 5) o[GX - 5] = 1;
}
KERNEL segment_starts(int *o, const int *k, int n) {
  int i = GX;
  if (i < n && (!i || k[i] != k[i - 1])) o[k[i]] = i;
  if (i == n - 1) o[n] = n;
}
KERNEL starts_and_ends(int *o, const int *len, int n) {
  int i = GX;
  if (i < n) {
    o[i] = i * 7;
    o[i + 1] = (i + 1) * 7;
  }
}
KERNEL chroma(unsigned char *y, unsigned char *u, const unsigned char *x, int n) {
  int i = GX, j = GY;
  if (i < n && j < n) {
    y[j * n + i] = x[j * n + i];
    u[j / 2 * (n / 2) + i / 2] = x[(j & ~1) * n + (i & ~1)];
  }
}
KERNEL back_substitute(float *y, const float *a) {
  __shared__ float s[64];
  float v = y[TX];
  for (int k = 0; k < 64; k++) {
    if (TX == k) s[k] = v /= a[k * 65];
    SYNC;
    if (TX > k) v -= a[TX * 64 + k] * s[k];
  }
  y[TX] = v;
}
KERNEL cholesky(float *a) {
  __shared__ float s[16][17];
  s[TY][TX] = a[TY * 16 + TX];
  for (int k = 0; k < 16; k++) {
    SYNC;
    if (TX == k && TY == k) s[k][k] = sqrtf(s[k][k]);
    SYNC;
    if (TX == k && TY > k) s[TY][k] /= s[k][k];
    SYNC;
    if (TX > k && TY >= TX) s[TY][TX] -= s[TY][k] * s[TX][k];
  }
  a[TY * 16 + TX] = s[TY][TX];
}
KERNEL floyd_min(int *a) {
  __shared__ int s[16][16];
  s[TY][TX] = a[TY * 16 + TX];
  SYNC;
  for (int k = 0; k < 16; k++) {
    s[TY][TX] = min(s[TY][TX], s[TY][k] + s[k][TX]);
    SYNC;
  }
  a[TY * 16 + TX] = s[TY][TX];
}
KERNEL early_exit(float *o, const float *x, int n) {
  __shared__ float s[128];
  if (GX >= n) return;
  s[TX] = x[GX];
  SYNC;
  o[GX] = s[TX] + (TX ? s[TX - 1] : 0);
}
KERNEL carved(float *o, const float *x) {
  extern __shared__ double raw[];
  float *f = (float *)(raw + blockDim.x);
  raw[TX] = x[GX];
  f[TX] = TX;
  SYNC;
  o[GX] = raw[127 - TX] * f[TX ^ 32];
}
KERNEL halves(half2 *o, const half *x) {
  __shared__ __align__(4) half s[256];
  s[TX] = x[BX * 256 + TX];
  s[TX + 128] = x[BX * 256 + 128 + TX];
  SYNC;
  o[GX] = ((half2 *)s)[127 - TX];
}
KERNEL constant_warp_stride(float *o, const float *x, int n) {
  for (int i = TX; i < n; i += 32) o[BX * n + i] = x[BX * n + i];
}
KERNEL four_each(float *o, int n) {
  for (int k = 0; k < 4; k++) {
    int i = BX * 256 + k * 64 + TX;
    if (i < n) o[i] = k;
  }
}
KERNEL flat_block(float *o, int n) {
  int i = BX * 128 + TY * 32 + TX;
  if (i < n) o[i] = i;
}
KERNEL block_each(float *o, int n) {
  int i = BX + TX;
  if (i < n) o[i] = i;
}
KERNEL column_major_blocks(float *o, int w, int h) {
  int i = BX * 32 + TX;
  if (i < w && BY < h) o[i * h + BY] = i;
}
KERNEL two_lengths(float *a, float *b, int n, int m) {
  if (GX < n) a[GX] = 0;
  for (int i = GX; i < m; i += blockDim.x * gridDim.x) b[i] = 0;
}
KERNEL folded_grid(float *o, int n) {
  int i = (BY * gridDim.x + BX) * blockDim.x + TX;
  if (i < n) o[i] = i;
}
KERNEL grouped_order(float *o, int n) {
  int t = (n + 15) / 16, g = BX / (4 * t), f = g * 4, s = min(t - f, 4), r = f + BX % s, c = BX % (4 * t) / s,
      i = r * 16 + TX / 16, j = c * 16 + TX % 16;
  if (i < n && j < n) o[i * n + j] = i;
}
KERNEL pad_to_grid(float *o, const float *x, int n) { o[GX] = GX < n ? x[GX] : 0; }
KERNEL ring(float *o, const float *x, int n, int head, int cap) {
  if (GX < n) o[(head + GX) % cap] = x[GX];
}
KERNEL step_counter(int *o, int *c, int n) {
  if (GX < n) o[GX] = 0;
  if (GX == 0) ++*c;
}
KERNEL odd_warps_idle(float *o, const float *x) {
  __shared__ float s[2][128];
  s[0][TX] = x[GX];
  s[1][TX] = 0;
  SYNC;
  for (int t = 0; t < 6; t++) {
    if (TX < 64)
      s[~t & 1][TX] = x[t * 64 + TX];
    else
      o[GX] += s[t & 1][TX - 64];
    SYNC;
  }
}
KERNEL radix_split(int *o, const int *x) {
  __shared__ int s[128], c[4];
  int v = x[GX];
  for (int b = 0; b < 4; b++) {
    int f = v >> b & 1;
    unsigned m = __ballot_sync(ALL, f);
    c[TX / 32] = __popc(m);
    SYNC;
    int p = __popc(m & ((1u << TX % 32) - 1)), t = 0;
    for (int w = 0; w < 4; w++) {
      t += c[w];
      if (w < TX / 32) p += c[w];
    }
    s[f ? 128 - t + p : TX - p] = v;
    SYNC;
    v = s[TX];
  }
  o[GX] = v;
}
KERNEL same_value_again(float *o, const float *x) {
  __shared__ float s[128];
  s[TX] = x[GX];
  SYNC;
  float p = s[0];
  s[TX] = TX ? s[TX] / p : s[TX];
  SYNC;
  o[GX] = s[127 - TX];
}
KERNEL ragged_max(float *o, const float *x, int n) {
  __shared__ float s[128];
  int m = min(128, n - (int)BX * 128);
  if (TX < m) s[TX] = x[GX];
  SYNC;
  for (int d = 64; d; d /= 2) {
    if (TX < d && TX + d < m) s[TX] = fmaxf(s[TX], s[TX + d]);
    SYNC;
  }
  if (!TX) o[BX] = s[0];
}
KERNEL shared_or(int *o, const int *x) {
  __shared__ int f;
  f = 0;
  SYNC;
  atomicOr(&f, x[GX]);
  SYNC;
  o[BX] = f;
}
struct Mixed {
  char k;
  float v;
};
struct __align__(8) Small {
  int v;
  short k;
};
struct __align__(16) Five {
  float a[5];
};
struct __align__(16) Lead {
  int k;
  double v;
};
struct __align__(4) Rgb {
  unsigned char r, g, b;
};
struct Wide {
  char k;
  double v;
};
struct Tail {
  double v;
  char k;
};
KERNEL padded_mixed(Mixed *o, const float *x) {
  __shared__ Mixed s[128];
  s[TX].k = 1;
  s[TX].v = x[GX];
  SYNC;
  o[GX] = s[127 - TX];
}
KERNEL padded_small(Small *o, const int *x) {
  __shared__ Small s[128];
  s[TX].k = 1;
  s[TX].v = x[GX];
  SYNC;
  o[GX] = s[127 - TX];
}
KERNEL padded_five(Five *o, const float *x) {
  __shared__ Five s[128];
  for (int k = 0; k < 5; k++) s[TX].a[k] = x[GX] + k;
  SYNC;
  o[GX] = s[127 - TX];
}
KERNEL padded_lead(Lead *o, const float *x) {
  __shared__ Lead s[128];
  s[TX].k = 1;
  s[TX].v = x[GX];
  SYNC;
  o[GX] = s[127 - TX];
}
KERNEL padded_wide(Wide *o, const float *x) {
  __shared__ Wide s[128];
  s[TX].k = 1;
  s[TX].v = x[GX];
  SYNC;
  o[GX] = s[127 - TX];
}
KERNEL padded_tail(Tail *o, const float *x) {
  __shared__ Tail s[128];
  s[TX].k = 1;
  s[TX].v = x[GX];
  SYNC;
  o[GX] = s[127 - TX];
}
KERNEL padded_rgb(Rgb *o, const int *x) {
  __shared__ Rgb s[128];
  s[TX].r = x[GX];
  s[TX].g = 2;
  s[TX].b = 3;
  SYNC;
  o[GX] = s[127 - TX];
}
KERNEL padded_tree(Point *o, const float *x) {
  __shared__ Point s[128];
  s[TX].x = x[GX];
  s[TX].y = 1;
  s[TX].z = 2;
  SYNC;
  for (int d = 64; d; d /= 2) {
    if (TX < d) {
      Point p = s[TX], q = s[TX + d];
      p.x += q.x;
      p.y += q.y;
      p.z += q.z;
      s[TX] = p;
    }
    SYNC;
  }
  if (!TX) o[BX] = s[0];
}
KERNEL padded_best(Point *o, const float *x) {
  __shared__ Point s[128];
  s[TX].x = x[GX];
  s[TX].y = 1;
  s[TX].z = 2;
  SYNC;
  for (int d = 64; d; d /= 2) {
    if (TX < d && s[TX + d].x > s[TX].x) s[TX] = s[TX + d];
    SYNC;
  }
  if (!TX) o[BX] = s[0];
}
KERNEL all_store_row(float *o, const float *x, const int *r) {
  __shared__ int b;
  b = r[BX];
  SYNC;
  o[GX] = x[GX] * b;
}
KERNEL all_store_base(float *o, const float *x) {
  __shared__ int b;
  b = GX - TX;
  SYNC;
  o[GX] = x[b + 127 - TX];
}
KERNEL all_store_total(float *o, const float *x) {
  __shared__ float s[4], t;
  s[TX / 32] = warp_sum(x[GX]);
  SYNC;
  t = warp_sum(TX % 32 < 4 ? s[TX % 32] : 0);
  SYNC;
  o[GX] = x[GX] / t;
}
KERNEL each_warp_totals(float *o, const float *x) {
  __shared__ float t;
  float v = 0;
  for (int i = TX % 32; i < 128; i += 32) v += x[BX * 128 + i];
  t = warp_sum(v);
  SYNC;
  o[GX] = x[GX] / t;
}
KERNEL edges_by_all(float *o, const float *a, const float *b) {
  __shared__ float p[16], q[16];
  p[TX] = a[BX * 16 + TX];
  q[TY] = b[BX * 16 + TY];
  SYNC;
  o[BX * 256 + TY * 16 + TX] = p[TY] * q[TX];
}
KERNEL spare_slot(float *o, const float *x) {
  __shared__ float s[65];
  s[TX % 2 ? 64 : TX / 2] = x[GX];
  SYNC;
  o[GX] = s[TX % 64];
}
KERNEL nearest(float *o, const float *q, const float *p, int n) {
  __shared__ float s[128];
  float m = 1e30f;
  for (int t = 0; t < n; t += 128) {
    if (t + TX < n) s[TX] = p[t + TX];
    SYNC;
    for (int k = 0; k < min(128, n - t); k++) m = fminf(m, fabsf(s[k] - q[GX]));
    SYNC;
  }
  o[GX] = m;
}
KERNEL chunk_interior(float *y, int s, int n) {
  int i = s + GX;
  if (i > 0 && i < n - 1) y[i] = i;
}
KERNEL chunk_triples(float *y, int s, int n) {
  int i = s + GX;
  if (i < n)
    for (int k = 0; k < 3; k++) y[3 * i + k] = i;
}
KERNEL chunk_transposed(float *y, int s, int w, int h) {
  int i = s + GX;
  if (i < w * h) y[i % w * h + i / w] = i;
}
KERNEL chunk_pitched(float *y, int s, int w, int h) {
  int i = s + GX;
  if (i < w * h) y[i / w * 128 + i % w] = i;
}
KERNEL chunk_reversed(float *y, int s, int n) {
  int i = s + GX;
  if (i < n) y[n - 1 - i] = i;
}
KERNEL chunk_warp_rows(float *y, const float *x, int s, int n) {
  int r = s + GX / 32;
  if (r < n) {
    float v = warp_sum(x[r * 32 + TX % 32]);
    if (TX % 32 == 0) y[r] = v;
  }
}
KERNEL chunk_bits(unsigned *o, const float *x, int s, int n) {
  int i = s + GX;
  unsigned m = __ballot_sync(ALL, i < n && x[i] > 0);
  if (i < n && TX % 32 == 0) o[i / 32] = m;
}
KERNEL image_tile(float *y, int a, int b, int w, int h) {
  int i = a + GX, j = b + GY;
  if (i < w && j < h) y[j * w + i] = i;
}
KERNEL image_tile_number(float *y, int a, int b, int w, int h) {
  int i = a * 32 + GX, j = b * 32 + GY;
  if (i < w && j < h) y[j * w + i] = i;
}
KERNEL every_third_block(float *y, int r, int w, int n) {
  int i = (BX * w + r) * 256 + TX;
  if (i < n) y[i] = i;
}
KERNEL chunk_rows(float *y, int s, int n) {
  int r = s + BX;
  if (r < n && TX < 10) y[r * 10 + TX] = r;
}
KERNEL warp_broadcast_slot(float *o, const float *x) {
  __shared__ float s[4];
  float v = x[GX];
  for (int k = 0; k < 32; k++) {
    if (TX % 32 == k) s[TX / 32] = v;
    __syncwarp();
    v += s[TX / 32];
    __syncwarp();
  }
  o[GX] = v;
}
KERNEL warps_share_slot_in_turn(float *o, const float *x) {
  __shared__ float s[32];
  for (int w = 0; w < 4; w++) {
    if (TX / 32 == w) {
      s[TX % 32] = x[GX];
      __syncwarp();
      o[GX] = s[31 - TX % 32];
    }
    SYNC;
  }
}
