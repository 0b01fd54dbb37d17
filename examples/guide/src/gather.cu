extern "C" __global__ void gather(float *out, const float *table, const unsigned *ids, float scale, size_t n) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < n) out[i] = scale * table[ids[i]];
}
