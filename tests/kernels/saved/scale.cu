// Leave this file and its header as they are: tests/saved-kernels has their saved copies in version 1 of the format.
#include "factor.cuh"

extern "C" __global__ void __launch_bounds__(THREADS) scale(float *y, size_t n) {
    size_t i = blockIdx.x * (size_t)THREADS + threadIdx.x;
    if (i < n) y[i] = times_factor(y[i]);
}
