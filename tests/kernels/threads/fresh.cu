// Slips that were written to measure the finished check. fresh.csv has their launches. A language model wrote them.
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
KERNEL discount(double *o, const double *x, int n) {
  if (GX < n) o[GX] = x[GX] * exp(-x[GX]);
}
KERNEL conjugate(float2 *o, const float2 *x, int n) {
  if (GX < n) o[GX] = make_float2(x[GX].x, -x[GX].y);
}
KERNEL brighten_bytes(unsigned char *o, const unsigned char *x, int w, int h) {
  if (GX < 3 * w && GY < h) o[GY * 3 * w + GX] = min(255, x[GY * 3 * w + GX] + 9);
}
KERNEL flip(float *o, const float *x, int w, int h) {
  if (GX < w && GY < h) o[GY * w + GX] = x[(h - 1 - GY) * w + GX];
}
KERNEL flat_fill(float *o, int n) {
  if (GX < n) o[GX] = GX;
}
KERNEL flat_double(float *o, int n) {
  if (GX < n) o[GX] *= 2;
}
KERNEL batch_forgotten(float *o, const float *x, int n) {
  if (GX < n) o[GX] = tanhf(x[GX]);
}
KERNEL interior(float *o, const float *x, int lo, int hi) {
  int i = lo + GX;
  if (i < hi) o[i] = x[i + 1] - x[i - 1];
}
KERNEL fence_posts(float *o, int n) {
  if (GX <= n) o[GX] = GX / (float)n;
}
KERNEL nibble_counts(int *o, const unsigned char *x, int n) {
  if (GX < n) atomicAdd(o + (x[GX] & 15), 1);
}
KERNEL block_max(float *o, const float *x, int n) {
  __shared__ float s[256];
  s[TX] = GX < n ? x[GX] : -1e30f;
  SYNC;
  for (int d = 128; d; d /= 2) {
    if (TX < d) s[TX] = fmaxf(s[TX], s[TX + d]);
    SYNC;
  }
  if (!TX) o[BX] = s[0];
}
KERNEL halving_sum(float *o, const float *x) {
  extern __shared__ float e[];
  e[TX] = x[GX];
  SYNC;
  for (int d = blockDim.x / 2; d; d /= 2) {
    if (TX < d) e[TX] += e[TX + d];
    SYNC;
  }
  if (!TX) o[BX] = e[0];
}
KERNEL thread_per_column(float *o, const float *x, int c) {
  if (TX < c) o[BX * c + TX] = x[BX * c + TX] * 2;
}
KERNEL rotate_tile(float *o, const float *x, int n) {
  __shared__ float s[32][33];
  for (int k = 0; k < 32; k += 8) s[TY + k][TX] = x[(BY * 32 + TY + k) * n + BX * 32 + TX];
  SYNC;
  for (int k = 0; k < 32; k += 8) o[(BX * 32 + TY + k) * n + BY * 32 + TX] = s[31 - TX][TY + k];
}
KERNEL four_warps(float *o, const float *x, int n) {
  __shared__ float s[4];
  float v = 0;
  for (int i = TX; i < n; i += blockDim.x) v += x[BX * n + i];
  v = warp_sum(v);
  if (TX % 32 == 0) s[TX / 32] = v;
  SYNC;
  if (!TX) o[BX] = s[0] + s[1] + s[2] + s[3];
}
KERNEL one_warp_kernel(float *o, const float *x) {
  float v = 0;
  for (int i = TX; i < 128; i += blockDim.x) v += x[BX * 128 + i];
  v = warp_sum(v);
  if (TX % 32 == 0) o[BX] = v;
}
KERNEL few_weights_loaded(float *o, const float *x, const float *w) {
  __shared__ float s[64];
  if (TX < 32) s[TX] = w[TX];
  SYNC;
  float v = 0;
  for (int k = 0; k < 64; k++) v = v * x[GX] + s[k];
  o[GX] = v;
}
KERNEL no_corners(float *o, const float *x) {
  __shared__ float s[18][18];
  int c = (GY + 1) * 66 + GX + 1;
  s[TY + 1][TX + 1] = x[c];
  if (!TX) {
    s[TY + 1][0] = x[c - 1];
    s[TY + 1][17] = x[c + 16];
  }
  if (!TY) {
    s[0][TX + 1] = x[c - 66];
    s[17][TX + 1] = x[c + 16 * 66];
  }
  SYNC;
  float v = 0;
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 3; b++) v += s[TY + a][TX + b];
  o[GY * 64 + GX] = v;
}
KERNEL idle_threads_return(float *o, const float *x, int n) {
  __shared__ float s[256];
  if (GX >= n) return;
  s[TX] = x[GX];
  SYNC;
  for (int d = 128; d; d /= 2) {
    if (TX < d) s[TX] += s[TX + d];
    SYNC;
  }
  if (!TX) atomicAdd(o, s[0]);
}
KERNEL accumulator_not_cleared(float *o, const float *x) {
  __shared__ float s[128];
  for (int k = 0; k < 8; k++) s[TX] += x[k * 512 + GX];
  SYNC;
  o[GX] = s[127 - TX];
}
KERNEL counter_not_cleared(int *o, const float *x) {
  __shared__ int c;
  if (x[GX] > 0) atomicAdd(&c, 1);
  SYNC;
  if (!TX) o[BX] = c;
}
KERNEL flag_not_cleared(int *o, const float *x) {
  __shared__ int f;
  if (x[GX] < 0) f = 1;
  SYNC;
  if (!TX) o[BX] = f;
}
KERNEL half_cleared_bins(int *o, const unsigned char *x) {
  __shared__ int s[256];
  s[TX] = 0;
  SYNC;
  atomicAdd(s + x[GX], 1);
  SYNC;
  for (int i = TX; i < 256; i += blockDim.x) o[BX * 256 + i] = s[i];
}
KERNEL all_lanes_read(float *o, const float *x) {
  __shared__ float s[32];
  float v = warp_sum(x[GX]);
  if (TX % 32 == 0) s[TX / 32] = v;
  SYNC;
  if (TX < 32) {
    v = warp_sum(s[TX]);
    if (!TX) o[BX] = v;
  }
}
KERNEL neighbour_difference(float *o, const float *x) {
  __shared__ float s[128];
  s[TX] = x[GX];
  o[GX] = TX ? s[TX] - s[TX - 1] : 0;
}
KERNEL shift_in_place(float *o, const float *x) {
  __shared__ float s[128];
  s[TX] = x[GX];
  SYNC;
  s[TX] = s[(TX + 1) % 128];
  SYNC;
  o[GX] = s[TX];
}
KERNEL ticket_not_awaited(float *o, int *c, const float *x) {
  __shared__ int b;
  if (!TX) b = atomicAdd(c, 128);
  o[b + TX] = x[GX];
}
KERNEL next_tile_too_soon(float *o, const float *q, const float *p, int n) {
  __shared__ float s[128];
  float m = 1e30f;
  for (int t = 0; t < n; t += 128) {
    s[TX] = p[t + TX];
    SYNC;
    for (int k = 0; k < 128; k++) m = fminf(m, fabsf(s[k] - q[GX]));
  }
  o[GX] = m;
}
KERNEL scratch_reused(float *o, const float *x) {
  __shared__ float s[4];
  float v = x[GX], t = warp_sum(v);
  if (TX % 32 == 0) s[TX / 32] = t;
  SYNC;
  v -= (s[0] + s[1] + s[2] + s[3]) / 128;
  t = warp_sum(v * v);
  if (TX % 32 == 0) s[TX / 32] = t;
  SYNC;
  o[GX] = v * rsqrtf(s[0] + s[1] + s[2] + s[3]);
}
KERNEL barrier_after_loop(float *o, const float *x) {
  __shared__ float s[256];
  s[TX] = x[GX];
  SYNC;
  for (int d = 1; d < 256; d *= 2)
    if (TX % (2 * d) == 0) s[TX] += s[TX + d];
  SYNC;
  if (!TX) o[BX] = s[0];
}
KERNEL same_buffer_twice(float *o, const float *x) {
  __shared__ float s[2][128];
  s[0][TX] = x[GX];
  SYNC;
  float v = 0;
  for (int t = 0; t < 3; t++) {
    s[t & 1][TX] = x[(t + 1) * 512 + GX];
    v += s[t & 1][127 - TX];
    SYNC;
  }
  o[GX] = v;
}
KERNEL count_read_early(int *o, const float *x) {
  __shared__ int c;
  if (!TX) c = 0;
  SYNC;
  if (x[GX] > 0) atomicAdd(&c, 1);
  if (!TX) o[BX] = c;
}
KERNEL private_made_shared(float *o, const float *x) {
  __shared__ float t;
  t = x[GX];
  SYNC;
  o[GX] = t * t;
}
KERNEL plain_maximum(float *o, const float *x, int n) {
  if (GX < n) *o = fmaxf(*o, x[GX]);
}
KERNEL warps_add_plainly(float *o, const float *x) {
  float v = warp_sum(x[GX]);
  if (TX % 32 == 0) *o += v;
}
KERNEL height_for_width(float *o, const float *x, int w, int h) {
  if (GX < w && GY < h) o[GY * h + GX] = x[GY * w + GX];
}
KERNEL sum_for_product(float *o, const float *x, int n) {
  int i = BX + blockDim.x + TX;
  if (i < n) o[i] = x[i];
}
KERNEL grid_for_block(float *o, const float *x, int n) {
  int i = BX * gridDim.x + TX;
  if (i < n) o[i] = x[i];
}
KERNEL x_twice(float *o, const float *x, int n) {
  int i = GX, j = BX * blockDim.y + TY;
  if (i < n && j < n) o[j * n + i] = x[j * n + i] + 1;
}
KERNEL stride_of_grid_only(float *y, int n) {
  for (int i = GX; i < n; i += gridDim.x) y[i] += 1;
}
KERNEL smooth_in_place(float *y, int n) {
  int i = GX;
  if (i > 0 && i < n - 1) y[i] = (y[i - 1] + y[i + 1]) / 2;
}
KERNEL whole_loop_each(float *y, int n) {
  for (int i = TX; i < n; i += blockDim.x) y[i] = sqrtf(y[i]);
}
KERNEL row_shared_by_threads(float *y, const float *a, const float *x, int n) {
  if (GX < n && GY < n) y[GY] += a[GY * n + GX] * x[GX];
}
