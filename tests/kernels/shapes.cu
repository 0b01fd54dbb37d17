// Kernels that work with any block of powers of two, and prefer different ones. And one for a tensor map.
#define KERNEL extern "C" __global__ void
#define X (blockIdx.x * blockDim.x + threadIdx.x)
#define Y (blockIdx.y * blockDim.y + threadIdx.y)
#define Z (blockIdx.z * blockDim.z + threadIdx.z)

KERNEL transpose(float *out, const float *in, unsigned side) {
    if (X < side && Y < side) out[X * side + Y] = in[Y * side + X];
}

KERNEL row_sums(float *out, const float *in, unsigned side) {
    if (X >= side) return;
    float sum = 0;
    for (unsigned column = 0; column < side; column++) sum += in[X * side + column];
    out[X] = sum;
}

KERNEL column_sums(float *out, const float *in, unsigned side) {
    if (X >= side) return;
    float sum = 0;
    for (unsigned row = 0; row < side; row++) sum += in[row * side + X];
    out[X] = sum;
}

// A thread has 4 x 4 results of the square of a matrix.
KERNEL tiled_product(float *out, const float *in, unsigned side) {
    unsigned row = 4 * Y, column = 4 * X;
    if (row >= side || column >= side) return;
    float sums[4][4] = {};
    for (unsigned k = 0; k < side; k++) {
#pragma unroll
        for (int at = 0; at < 16; at++) sums[at / 4][at % 4] += in[(row + at / 4) * side + k] * in[k * side + column + at % 4];
    }
#pragma unroll
    for (int at = 0; at < 16; at++) out[(row + at / 4) * side + column + at % 4] = sums[at / 4][at % 4];
}

KERNEL pack_triangle(float *out, const float *in, unsigned side) {
    if (X <= Y && Y < side) out[Y * (Y + 1) / 2 + X] = in[Y * side + X];
}

KERNEL laplace_3d(float *out, const float *in, unsigned side) {
    if (X < 1 || Y < 1 || Z < 1 || X >= side - 1 || Y >= side - 1 || Z >= side - 1) return;
    unsigned plane = side * side, i = Z * plane + Y * side + X;
    out[i] = in[i - 1] + in[i + 1] + in[i - side] + in[i + side] + in[i - plane] + in[i + plane] - 6 * in[i];
}

KERNEL total(float *out, const float *in, unsigned n) {
    extern __shared__ float partial[];
    float sum = 0;
    for (unsigned i = X; i < n; i += gridDim.x * blockDim.x) sum += in[i];
    partial[threadIdx.x] = sum;
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) atomicAdd(out, partial[0]);
}

struct alignas(64) TensorMap {
    unsigned long long opaque[16];
};

// One block of 256 threads copies out the tile of 16 x 16 that starts at (x, y).
KERNEL load_tile(float *out, const __grid_constant__ TensorMap map, int x, int y) {
    __shared__ alignas(128) float tile[256];
    __shared__ unsigned long long barrier;
    unsigned to = __cvta_generic_to_shared(tile), at = __cvta_generic_to_shared(&barrier), is_done = 0;
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(at) : "memory");
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 1024;" ::"r"(at) : "memory");
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                     :
                     : "r"(to), "l"(&map), "r"(x), "r"(y), "r"(at)
                     : "memory");
    }
    __syncthreads();
    while (!is_done) {
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                     : "=r"(is_done)
                     : "r"(at)
                     : "memory");
    }
    out[threadIdx.x] = tile[threadIdx.x];
}
