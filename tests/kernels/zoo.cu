// What nvcc can write, for the scanner: built plain, with -lineinfo and with -G.

#include <cstdio>

struct Mixed {
    char tag;
    double weight;
    short counts[3];
};

struct alignas(16) Wide {
    float lanes[4];
};

struct Empty {};

__shared__ float table[100];
__shared__ int never_used[1000];
__constant__ int weights[4] = {1, 2, 3, 4};
__device__ char braces[] = "} .entry fake( { /* // \" .shared";

__device__ __noinline__ float from_table(unsigned i) {
    table[threadIdx.x % 100] = i;
    __syncthreads();
    return table[i % 100];
}

__device__ __noinline__ float with_own_array(unsigned i) {
    __shared__ float own[50];
    own[threadIdx.x % 50] = from_table(i);
    __syncthreads();
    return own[i % 50];
}

__device__ __noinline__ unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ float negated(unsigned i) { return -(float)i; }

extern "C" {

__global__ void no_parameters() {}

__global__ void scalars(bool a, char b, unsigned short c, int d, long long e, float f, double g, double *out) {
    *out = a + b + c + d + e + f + g + weights[d] + braces[d];
}

__global__ void structs(Mixed mixed, Wide wide, Empty, float3 point, double *out) {
    *out = mixed.weight + wide.lanes[1] + point.z;
}

__global__ void prints(int value) { printf("value { %d }; .shared .b8 x[9];\n", value); }

__global__ void own_shared(float *out) {
    __shared__ float tile[16][17];
    __shared__ int unused[64];
    tile[threadIdx.y][threadIdx.x] = *out;
    __syncthreads();
    *out = tile[threadIdx.x][threadIdx.y];
}

__global__ void dynamic_shared(float *out) {
    extern __shared__ float scratch[];
    scratch[threadIdx.x] = *out;
    __syncthreads();
    *out = scratch[0];
}

__global__ void one_call_deep(float *out, unsigned i) { *out = from_table(i); }
__global__ void two_calls_deep(float *out, unsigned i) { *out = with_own_array(i) + from_table(i + 1); }
__global__ void recursive(unsigned *out) { *out = fibonacci(*out); }

__global__ void indirect(float *out, unsigned i) {
    float (*volatile pick)(unsigned) = i ? negated : from_table;
    *out = pick(i);
}

__global__ void __launch_bounds__(192, 2) bounded(float *out) { *out = 1; }
}

namespace image {
namespace filters {
__global__ void blur(float *out) { *out = 2; }
}  // namespace filters
}  // namespace image

namespace {
__global__ void hidden(float *out) { *out = 3; }
}  // namespace
#ifndef __CUDACC_RTC__
void *keep_hidden() { return (void *)hidden; }
#endif

__global__ void fill(float *out, float value) { *out = value; }
__global__ void fill(int *out, int value) { *out = value; }

template <typename T>
__global__ void scale(T *out, T factor) {
    *out *= factor;
}
template __global__ void scale<float>(float *, float);
template __global__ void scale<double>(double *, double);

template <typename T, int N>
__global__ void staged(T *out) {
    __shared__ T stage[N];
    stage[threadIdx.x] = *out;
    __syncthreads();
    *out = stage[N - 1 - threadIdx.x];
}
template __global__ void staged<short, 300>(short *);
