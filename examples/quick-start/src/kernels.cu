#include "formula.cuh"

extern "C" __global__ void apply(float *y, const float *x, size_t n) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < n) y[i] = formula(x[i]);
}
