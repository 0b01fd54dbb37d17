// Kernels that take their buffers inside structs. A language model wrote them.
#include <assert.h>
#define KERNEL extern "C" __global__ void
#define GID (blockIdx.x * blockDim.x + threadIdx.x)

struct Plane { double *data; long long columns, rows; };
template <bool IS_GUARDED> __device__ void increment(Plane p) {
  int column = GID, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (!IS_GUARDED || (column < p.columns && row < p.rows)) p.data[row * p.columns + column] += 1;
}
KERNEL increment_unguarded(Plane p) { increment<false>(p); }
KERNEL increment_guarded(Plane p) { increment<true>(p); }

template <typename T> struct Slice { T *data; int length; };
struct Gather { unsigned char shift; Slice<float> out; Slice<const float> in; const int *at; };
KERNEL gather(Gather g, float scale) {
  if (GID < g.out.length) g.out.data[GID] = scale * g.in.data[g.at ? g.at[GID] : GID >> g.shift];
}

// It waits long enough for the host to drop its module.
__device__ int countdown;
KERNEL count_slowly(int *out) {
  for (long long start = clock64(); clock64() - start < 400000000;) atomicAdd(&countdown, 1);
  *out = 1;
}

KERNEL asserted(float *out, const int *at) {
  assert(at[GID] >= 0);
  out[GID] = 1;
}
