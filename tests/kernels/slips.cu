// Kernels for the strict checks: each shows one thing that a signature must get right.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define KERNEL extern "C" __global__ void
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL scale(float *y, const float *x, float a, int n) {
    int i = INDEX;
    if (i < n) y[i] = a * x[i];
}

KERNEL copy(float *out, const float *in, int n) {
    int i = INDEX;
    if (i < n) out[i] = in[i];
}

KERNEL gather(float *out, const float *table, const int *index) { out[INDEX] = 2 * table[index[INDEX]]; }

// nvcc loads only the low half of each index.
KERNEL gather_narrowed(float *out, const float *table, const long long *index) {
    out[INDEX] = 2 * table[(int)index[INDEX] / 3];
}

KERNEL shift_half(__half *y, __half by) { y[INDEX] = __hadd(y[INDEX], by); }

KERNEL square_pairs(__nv_bfloat162 *y) { y[INDEX] = __hmul2(y[INDEX], y[INDEX]); }

KERNEL signs(int *out, const float *in) { out[INDEX] = signbit(in[INDEX]); }

KERNEL round_to_bf16(unsigned short *out, const float *in) {
    unsigned bits = __float_as_uint(in[INDEX]);
    out[INDEX] = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

KERNEL either_type(void *out, const float *in, bool is_half) {
    if (is_half) {
        ((__half *)out)[INDEX] = 2 * in[INDEX];
    } else {
        ((float *)out)[INDEX] = in[INDEX + 1];
    }
}

// nvcc loads the upper half alone, as a float.
KERNEL unpack_depth(float *out, const unsigned long long *packed) { out[INDEX] = 2 * __uint_as_float(packed[INDEX] >> 32); }

KERNEL at_byte(unsigned char *bytes, size_t offset) { bytes[offset] += 1; }

KERNEL swapping(float *a, float *b, const float *step, int rounds) {
    for (int round = 0; round < rounds; round++) {
        a[INDEX] = b[INDEX] + step[round];
        float *kept = a;
        a = b;
        b = kept;
    }
}

__device__ __noinline__ void add_to(double *to, const double *from) { *to += *from; }

KERNEL by_calls(double *first, double *second, const double *in) {
    add_to(first + INDEX, in + INDEX);
    add_to(second + INDEX, first + INDEX);
}

KERNEL hands_on(const float *in, const float **kept) {
    if (in[INDEX] > 0) *kept = in;
}

// Scores and their owners share one array.
KERNEL carved(float *best, int *winner, const float *scores, const int *owners) {
    extern __shared__ float staged[];
    int *staged_owners = (int *)(staged + blockDim.x);
    staged[threadIdx.x] = 2 * scores[INDEX];
    staged_owners[threadIdx.x] = owners[INDEX];
    __syncthreads();
    int other = (threadIdx.x + 1) % blockDim.x;
    best[INDEX] = staged[other] + 1;
    winner[INDEX] = staged_owners[other];
}

KERNEL by_lanes(float *sums, const float *in) {
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    atomicAdd(sums + blockIdx.x, in[blockIdx.x * 32 + lane]);
}

KERNEL waiting(float *y) {
    asm volatile("griddepcontrol.wait;" ::: "memory");
    y[INDEX] += 1;
}
