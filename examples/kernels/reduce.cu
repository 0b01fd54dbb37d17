// Adds the values to *total. The block is a power of two, with 8 bytes of shared memory a thread.
extern "C" __global__ void sum(unsigned long long *total, const unsigned *values, size_t n) {
    extern __shared__ unsigned long long partial[];
    unsigned long long mine = 0;
    for (size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x; i < n; i += gridDim.x * (size_t)blockDim.x) {
        mine += values[i];
    }
    partial[threadIdx.x] = mine;
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}
