// Kernels in the idioms that kernels.cu lacks. Each is right for the launch that its author had in mind.
#include <cuda_fp16.h>
#define KERNEL extern "C" __global__ void
#define GX (blockIdx.x * blockDim.x + threadIdx.x)
#define GY (blockIdx.y * blockDim.y + threadIdx.y)
#define GZ (blockIdx.z * blockDim.z + threadIdx.z)

// Indexes computed in floats.

KERNEL resize_nearest(float *out, const float *in, int ow, int oh, int iw, int ih) {
  int x = GX, y = GY;
  if (x >= ow || y >= oh) return;
  int sx = min((int)floorf((x + 0.5f) * ((float)iw / ow)), iw - 1);
  int sy = min((int)floorf((y + 0.5f) * ((float)ih / oh)), ih - 1);
  out[y * ow + x] = in[sy * iw + sx];
}
KERNEL resize_bilinear(float *out, const unsigned char *in, int ow, int oh, int iw, int ih) {
  int x = GX, y = GY;
  if (x >= ow || y >= oh) return;
  float fx = fmaxf((x + 0.5f) * iw / ow - 0.5f, 0.f), fy = fmaxf((y + 0.5f) * ih / oh - 0.5f, 0.f);
  int x0 = fx, y0 = fy, x1 = x0 + (x0 < iw - 1), y1 = y0 + (y0 < ih - 1);
  float u = fx - x0, v = fy - y0;
  out[y * ow + x] = (1 - v) * ((1 - u) * in[y0 * iw + x0] + u * in[y0 * iw + x1]) + v * ((1 - u) * in[y1 * iw + x0] + u * in[y1 * iw + x1]);
}
KERNEL resample(float *out, const float *in, double step, int n) {
  int i = GX;
  if (i >= n) return;
  double at = i * step;
  long long j = (long long)at;
  out[i] = in[j] + (float)(at - j) * (in[j + 1] - in[j]);
}
KERNEL unpack_triangle(float *full, const float *packed, int n) {
  int k = GX;
  if (k >= n * (n + 1) / 2) return;
  int row = (int)((sqrtf(8.f * k + 1.f) - 1.f) * 0.5f), col = k - row * (row + 1) / 2;
  full[row * n + col] = full[col * n + row] = packed[k];
}

// Last elements that only an inner thread touches.

KERNEL roll(float *out, const float *in, int n, int shift) { int i = GX; if (i < n) out[(i + shift) % n] = in[i]; }
KERNEL warp_sums(float *sums, const float *in, int n) {
  int i = GX;
  float v = i < n ? in[i] : 0.f;
  for (int d = 1; d < 32; d *= 2) v += __shfl_xor_sync(~0u, v, d);
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  if (lane == 0 && i < n) sums[i / 32] = v;
}
KERNEL dot_strided(float *total, const float *__restrict__ a, const float *__restrict__ b, long long n) {
  float sum = 0;
#pragma unroll 4
  for (long long i = GX; i < n; i += blockDim.x * gridDim.x) sum += a[i] * b[i];
  for (int d = warpSize / 2; d > 0; d /= 2) sum += __shfl_down_sync(~0u, sum, d);
  if (threadIdx.x % warpSize == 0) atomicAdd(total, sum);
}
KERNEL bitonic_step(float *keys, unsigned j, unsigned k) {
  unsigned i = GX, partner = i ^ j;
  if (partner <= i) return;
  float a = keys[i], b = keys[partner];
  if ((a > b) == ((i & k) == 0)) keys[i] = b, keys[partner] = a;
}
KERNEL bit_reverse(float2 *out, const float2 *in, int bits) {
  unsigned i = GX;
  if (i < 1u << bits) out[__brev(i) >> (32 - bits)] = in[i];
}
KERNEL take_diagonal(float *diagonal, const float *a, int rows, int cols) {
  int c = GX, r = GY;
  if (r < rows && c < cols && r == c) diagonal[r] = a[r * cols + c];
}
KERNEL pack_triangle(double *packed, const double *full, int n) {
  int c = GX, r = GY;
  if (r < n && c <= r) packed[r * (r + 1) / 2 + c] = full[r * n + c];
}
KERNEL pack_signs(unsigned *words, const float *in, int n) {
  int i = GX;
  unsigned word = __ballot_sync(~0u, i < n && in[i] < 0.f);
  if ((i & 31) == 0 && i < n) words[i >> 5] = word;
}

// Three and more dimensions.

KERNEL laplace_3d(float *out, const float *in, int nx, int ny, int nz) {
  int x = GX, y = GY, z = GZ;
  if (x >= nx || y >= ny || z >= nz) return;
  auto at = [=](int i, int j, int k) { return in[((size_t)((k + nz) % nz) * ny + (j + ny) % ny) * nx + (i + nx) % nx]; };
  out[((size_t)z * ny + y) * nx + x] =
      at(x - 1, y, z) + at(x + 1, y, z) + at(x, y - 1, z) + at(x, y + 1, z) + at(x, y, z - 1) + at(x, y, z + 1) - 6 * at(x, y, z);
}
struct Layout { int rank, shape[4], stride[4]; };
KERNEL copy_strided(float *out, const float *in, Layout layout, unsigned n) {
  unsigned i = GX, rest = i, at = 0;
  if (i >= n) return;
  for (int d = layout.rank - 1; d >= 0; d--) at += rest % layout.shape[d] * layout.stride[d], rest /= layout.shape[d];
  out[i] = in[at];
}
KERNEL im2col(float *columns, const float *image, int channels, int h, int w, int size, int pad) {
  int i = GX, oh = h + 2 * pad - size + 1, ow = w + 2 * pad - size + 1;
  if (i >= channels * oh * ow) return;
  int ox = i % ow, oy = i / ow % oh, c = i / ow / oh;
  columns += (c * size * size * oh + oy) * ow + ox;
  image += (c * h + oy - pad) * w + ox - pad;
  for (int ky = 0; ky < size; ky++)
    for (int kx = 0; kx < size; kx++, columns += oh * ow) {
      int y = oy - pad + ky, x = ox - pad + kx;
      *columns = y >= 0 && x >= 0 && y < h && x < w ? image[ky * w + kx] : 0.f;
    }
}
KERNEL max_pool(float *out, const float *in, int w, int h, int size) {
  int x = GX, y = GY, ow = (w + size - 1) / size, oh = (h + size - 1) / size;
  if (x >= ow || y >= oh) return;
  float most = -INFINITY;
  for (int j = y * size; j < min(y * size + size, h); j++)
    for (int i = x * size; i < min(x * size + size, w); i++) most = fmaxf(most, in[(blockIdx.z * h + j) * w + i]);
  out[(blockIdx.z * oh + y) * ow + x] = most;
}

// Vectors.

KERNEL add_half2(__half *out, const __half *a, const __half *b, int n) {
  int i = GX;
  if (2 * i + 1 < n) ((__half2 *)out)[i] = __hadd2(((const __half2 *)a)[i], ((const __half2 *)b)[i]);
  else if (2 * i < n) out[2 * i] = __hadd(a[2 * i], b[2 * i]);
}
KERNEL move_particles(float4 *position, const float4 *__restrict__ velocity, float dt, int n) {
  int i = GX;
  if (i >= n) return;
  float4 p = position[i], v = __ldg(velocity + i);
  position[i] = make_float4(p.x + dt * v.x, p.y + dt * v.y, p.z + dt * v.z, p.w + dt * v.w);
}
KERNEL multiply_complex(double2 *out, const double2 *a, const double2 *b, size_t n) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  double2 x = a[i], y = b[i];
  out[i] = make_double2(x.x * y.x - x.y * y.y, x.x * y.y + x.y * y.x);
}
KERNEL copy_if_aligned(float *out, const float *in, int n) {
  int i = 4 * GX;
  if ((((size_t)out | (size_t)in) & 15) == 0 && i + 4 <= n) *(float4 *)(out + i) = *(const float4 *)(in + i);
  else for (int j = i; j < min(i + 4, n); j++) out[j] = in[j];
}
KERNEL clear_bytes(unsigned char *bytes, int n) {
  unsigned *words = (unsigned *)(((size_t)bytes + 3) & ~(size_t)3);
  int i = GX, head = (unsigned char *)words - bytes, count = (n - head) / 4, tail = head + 4 * count;
  if (i < head) bytes[i] = 0;
  if (i < count) words[i] = 0;
  if (i < n - tail) bytes[tail + i] = 0;
}

// Atomics and inline assembly.

KERNEL histogram(unsigned *bins, const unsigned char *in, int n) {
  __shared__ unsigned counts[256];
  for (int b = threadIdx.x; b < 256; b += blockDim.x) counts[b] = 0;
  __syncthreads();
  for (int i = GX; i < n; i += gridDim.x * blockDim.x) atomicAdd(&counts[in[i]], 1);
  __syncthreads();
  for (int b = threadIdx.x; b < 256; b += blockDim.x) atomicAdd(&bins[b], counts[b]);
}
KERNEL column_max(float *most, const float *in, int rows, int cols) {
  int i = GX;
  if (i >= rows * cols) return;
  int *slot = (int *)&most[i % cols], seen = *slot, expected;
  float v = in[i];
  do {
    expected = seen;
    seen = atomicCAS(slot, expected, __float_as_int(fmaxf(v, __int_as_float(expected))));
  } while (seen != expected);
}
KERNEL reverse_tiles_async(float *out, const float *in, int n) {
  extern __shared__ float4 staged[];
  int i = 4 * GX, bytes = max(0, min(16, 4 * (n - i)));
  unsigned to = __cvta_generic_to_shared(&staged[threadIdx.x]);
  // Past the end no byte is read, and the tile is filled with zeros.
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(in + i), "r"(bytes) : "memory");
  asm volatile("cp.async.commit_group;\n\tcp.async.wait_group 0;" ::: "memory");
  __syncthreads();
  ((float4 *)out)[GX] = staged[blockDim.x - 1 - threadIdx.x];
}
__device__ __forceinline__ float load_or_zero(const float *from, bool wanted) {
  float v;
  asm volatile("{\n\t.reg .pred p;\n\tmov.f32 %0, 0f00000000;\n\tsetp.eq.s32 p, %2, 0;\n\t@p bra DONE;\n\t"
               "ld.global.f32 %0, [%1];\nDONE:\n\t}" : "=&f"(v) : "l"(from), "r"((int)wanted));
  return v;
}
KERNEL difference_by_asm(float *out, const float *in, int n) {
  int i = GX;
  float v = load_or_zero(in + i + 1, i + 1 < n) - load_or_zero(in + i - 1, i > 0 && i <= n);
  asm volatile("{\n\t.reg .pred p;\n\tsetp.lt.s32 p, %2, %3;\n\t@p st.global.f32 [%0], %1;\n\t}" ::"l"(out + i), "f"(v), "r"(i), "r"(n) : "memory");
}

// Calls, the stack and control flow.

__device__ __noinline__ void share_of(int part, int parts, int n, int *first, int *last) {
  int each = (n + parts - 1) / parts;
  *first = min(part * each, n), *last = min(*first + each, n);
}
KERNEL chunk_sums(float *sums, const float *in, int n, int parts) {
  int part = GX, first, last;
  if (part >= parts) return;
  share_of(part, parts, n, &first, &last);
  float sum = 0;
  for (int i = first; i < last; i++) sum += in[i];
  sums[part] = sum;
}
KERNEL pad_by_mode(float *out, const float *in, int n, int pad, int mode) {
  int i = GX, j = i - pad;
  if (i >= n + 2 * pad) return;
  switch (mode) {
    case 0: j = max(0, min(j, n - 1)); break;
    case 1: j = (j + n) % n; break;
    case 2: j = j < 0 ? -j : j >= n ? 2 * n - 2 - j : j; break;
    case 3: j = j < 0 ? -j - 1 : j >= n ? 2 * n - 1 - j : j; break;
    default: if (j < 0 || j >= n) { out[i] = 0; return; }
  }
  out[i] = in[j];
}
KERNEL median_of_five(float *out, const float *in, int n) {
  int i = GX;
  if (i >= n) return;
  float window[5];
  for (int k = 0; k < 5; k++) window[k] = in[min(max(i + k - 2, 0), n - 1)];
  for (int k = 1; k < 5; k++) {
    float v = window[k];
    int j = k;
    for (; j > 0 && window[j - 1] > v; j--) window[j] = window[j - 1];
    window[j] = v;
  }
  out[i] = window[2];
}
KERNEL swap_axes(float *out, const float *in, int a, int b, int c, int axis) {
  int i = GX;
  if (i >= a * b * c) return;
  int shape[3] = {a, b, c}, at[3] = {i / c / b, i / c % b, i % c};
  int extent = shape[axis], place = at[axis];
  shape[axis] = shape[2], at[axis] = at[2], shape[2] = extent, at[2] = place;
  out[(at[0] * shape[1] + at[1]) * shape[2] + at[2]] = in[i];
}
KERNEL running_sums(float *out, const float *in, int rows, int cols) {
  int r = GX;
  if (r >= rows) return;
  float sum = 0, *to = out + r * cols;
  for (const float *p = in + r * cols, *end = p + cols; p != end;) *to++ = sum += *p++;
}
KERNEL horner(double *y, const double *x, const double *coefficients, unsigned terms, int n) {
  int i = GX;
  if (i >= n) return;
  double sum = 0;
  for (unsigned k = terms; k-- > 0;) sum = sum * x[i] + coefficients[k];
  y[i] = sum;
}
KERNEL softplus(float *out, const float *in, int n) {
  int i = GX;
  if (i >= n) return;
  if (in[i] > 20.f) out[i] = in[i];
  else out[i] = log1pf(expf(in[i]));
}

// Shared memory.

KERNEL scan_blocks(int *out, int *totals, const int *in, int n) {
  extern __shared__ int halves[];
  int i = GX, t = threadIdx.x, *now = halves, *next = halves + blockDim.x;
  now[t] = i < n ? in[i] : 0;
  __syncthreads();
  for (int d = 1; d < blockDim.x; d *= 2) {
    next[t] = t >= d ? now[t] + now[t - d] : now[t];
    __syncthreads();
    int *was = now;
    now = next, next = was;
  }
  if (i < n) out[i] = now[t];
  if (totals && t == blockDim.x - 1) totals[blockIdx.x] = now[t];
}
KERNEL scan_by_tree(float *data) {
  extern __shared__ float tree[];
  int t = threadIdx.x, n = 2 * blockDim.x, step = 1;
  data += blockIdx.x * n;
  tree[2 * t] = data[2 * t], tree[2 * t + 1] = data[2 * t + 1];
  for (int d = n >> 1; d > 0; d >>= 1, step *= 2) {
    __syncthreads();
    if (t < d) tree[step * (2 * t + 2) - 1] += tree[step * (2 * t + 1) - 1];
  }
  if (t == 0) tree[n - 1] = 0;
  for (int d = 1; d < n; d *= 2) {
    step >>= 1;
    __syncthreads();
    if (t < d) {
      int left = step * (2 * t + 1) - 1, right = left + step;
      float v = tree[left];
      tree[left] = tree[right], tree[right] += v;
    }
  }
  __syncthreads();
  data[2 * t] = tree[2 * t], data[2 * t + 1] = tree[2 * t + 1];
}
KERNEL argmin_blocks(int *where, const double *in, int n) {
  extern __shared__ __align__(8) unsigned char arena[];
  double *values = (double *)arena;
  int *places = (int *)(values + blockDim.x), i = GX, t = threadIdx.x;
  values[t] = i < n ? in[i] : INFINITY, places[t] = i;
  for (int d = blockDim.x / 2; d > 0; d /= 2) {
    __syncthreads();
    if (t < d && values[t + d] < values[t]) values[t] = values[t + d], places[t] = places[t + d];
  }
  if (t == 0) where[blockIdx.x] = places[0];
}
KERNEL blur_with_halo(float *out, const float *in, int w, int h) {
  __shared__ float tile[18][18];
  for (int j = threadIdx.y; j < 18; j += blockDim.y)
    for (int i = threadIdx.x; i < 18; i += blockDim.x) {
      int x = blockIdx.x * 16 + i - 1, y = blockIdx.y * 16 + j - 1;
      tile[j][i] = in[min(max(y, 0), h - 1) * w + min(max(x, 0), w - 1)];
    }
  __syncthreads();
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  float sum = 0;
  for (int j = 0; j < 3; j++) for (int i = 0; i < 3; i++) sum += tile[threadIdx.y + j][threadIdx.x + i];
  if (x < w && y < h) out[y * w + x] = sum / 9;
}

// Neural networks.

__device__ float sum_of_block(float v) {
  __shared__ float of_warp[32];
  for (int d = 16; d; d >>= 1) v += __shfl_xor_sync(~0u, v, d);
  __syncthreads();
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = v;
  __syncthreads();
  v = threadIdx.x % 32 < blockDim.x / 32 ? of_warp[threadIdx.x % 32] : 0.f;
  for (int d = 16; d; d >>= 1) v += __shfl_xor_sync(~0u, v, d);
  return v;
}
KERNEL layer_norm(float *out, const float *in, const float *gain, const float *bias, int cols, float epsilon) {
  const float *row = in + (size_t)blockIdx.x * cols;
  float sum = 0, squares = 0;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) sum += row[c], squares += row[c] * row[c];
  float mean = sum_of_block(sum) / cols, scale = rsqrtf(sum_of_block(squares) / cols - mean * mean + epsilon);
  for (int c = threadIdx.x; c < cols; c += blockDim.x) {
    float v = (row[c] - mean) * scale * gain[c];
    if (bias != nullptr) v += bias[c];
    out[(size_t)blockIdx.x * cols + c] = v;
  }
}
KERNEL rope_interleaved(__half *x, const int *positions, int heads, int dim, float base) {
  int token = blockIdx.x, head = blockIdx.y, pair = threadIdx.x;
  if (2 * pair >= dim) return;
  float sine, cosine;
  sincosf(positions[token] * powf(base, -2.f * pair / dim), &sine, &cosine);
  __half *p = x + (token * heads + head) * dim + 2 * pair;
  float a = p[0], b = p[1];
  p[0] = a * cosine - b * sine, p[1] = a * sine + b * cosine;
}
struct Nibbles { __half scale; unsigned char pairs[16]; };
KERNEL dequantize(float *out, const Nibbles *blocks, int n) {
  int i = GX, b = i / 16, j = i % 16;
  if (b >= n / 32) return;
  float scale = blocks[b].scale;
  out[32 * b + j] = scale * ((blocks[b].pairs[j] & 15) - 8), out[32 * b + j + 16] = scale * ((blocks[b].pairs[j] >> 4) - 8);
}
KERNEL matvec_int8(int *y, const signed char *a, const signed char *x, int rows, int cols) {
  int row = blockIdx.x * blockDim.y + threadIdx.y, sum = 0;
  if (row >= rows) return;
  for (int c = threadIdx.x; c < cols / 4; c += blockDim.x) sum = __dp4a(((const int *)(a + row * cols))[c], ((const int *)x)[c], sum);
  sum = __reduce_add_sync(~0u, sum);
  if (threadIdx.x == 0) y[row] = sum;
}

// Accesses that the buffers' contents decide.

KERNEL csr_matvec(float *y, const int *starts, const int *columns, const float *values, const float *x, int rows) {
  int r = GX;
  if (r >= rows) return;
  float sum = 0;
  for (int k = starts[r]; k < starts[r + 1]; k++) sum += values[k] * x[columns[k]];
  y[r] = sum;
}
KERNEL keep_unflagged(int *kept, int *count, const unsigned char *flags, int n) {
  int i = GX;
  if (i < n && !flags[i]) kept[atomicAdd(count, 1)] = i;
}

// Kernels that look wrong and are right.

// The pointers count from 1, so each starts outside its buffer.
KERNEL add_one_based(double *a, const double *b, int rows, int cols) {
  a -= rows + 1, b -= rows + 1;
  int i = GX + 1, j = GY + 1;
  if (i <= rows && j <= cols) a[i + j * rows] += b[i + j * rows];
}
// A negative index wraps, and so fails the one test.
KERNEL shift_right(float *out, const float *in, unsigned n, unsigned by) {
  unsigned i = GX;
  if (i < n) out[i] = i - by < n ? in[i - by] : 0.f;
}
// The loop ends when its counter wraps below zero.
KERNEL suffix_sums(float *data, size_t rows, size_t cols) {
  size_t c = GX;
  if (c >= cols) return;
  for (size_t r = rows - 2; r < rows; r--) data[r * cols + c] += data[(r + 1) * cols + c];
}
// Only the zero at the end of the text bounds the loop.
KERNEL word_lengths(int *lengths, const unsigned char *text, int n) {
  int i = GX, length = 0;
  if (i >= n) return;
  while (text[i + length] > ' ') length++;
  lengths[i] = length;
}
// The flags are padded to the grid with zeros, and are the only guard.
KERNEL scale_live(float *values, const unsigned char *live, float by) { int i = GX; if (live[i]) values[i] *= by; }
// The length lies in a buffer, and the grid is an upper bound.
KERNEL fill_counted(int *out, const int *count, int value) {
  __shared__ int n;
  if (threadIdx.x == 0) n = *count;
  __syncthreads();
  if ((int)GX >= n) return;
  out[GX] = value;
}
// The callee replaces an index that is out of range, if the data says so.
__device__ __noinline__ void redirect(int *index, const int *remap) { if (*remap >= 0) *index = *remap; }
KERNEL look_up(float *out, const float *table, const int *remap, int n) {
  int i = GX, index = i;
  if (i >= n) return;
  redirect(&index, remap + i);
  out[i] = table[index];
}
// The address is reached from one buffer, and lies in the other.
KERNEL copy_by_distance(char *out, const char *in, int n) {
  size_t distance = (size_t)out - (size_t)in;
  int i = GX;
  if (i < n) *(char *)((size_t)(in + i) + distance) = in[i];
}
// A prefetch may point anywhere.
KERNEL double_with_prefetch(float *out, const float *in, int n) {
  for (int i = GX, step = gridDim.x * blockDim.x; i < n; i += step) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(in + i + step));
    out[i] = 2 * in[i];
  }
}
