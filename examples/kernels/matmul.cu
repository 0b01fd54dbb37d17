namespace tiled {

constexpr unsigned TILE = 16;

struct Dims {
    unsigned m, n, k;
};

// c (m x n) = a (m x k) * b (k x n), all row-major. A block of TILE x TILE computes one tile of c.
__global__ void __launch_bounds__(TILE * TILE) matmul(float *c, const float *a, const float *b, Dims dims) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    unsigned x = threadIdx.x, y = threadIdx.y;
    size_t column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sum = 0;
    for (size_t start = 0; start < dims.k; start += TILE) {
        a_tile[y][x] = row < dims.m && start + x < dims.k ? a[row * dims.k + start + x] : 0;
        b_tile[y][x] = column < dims.n && start + y < dims.k ? b[(start + y) * dims.n + column] : 0;
        __syncthreads();
        for (unsigned i = 0; i < TILE; i++) sum += a_tile[y][i] * b_tile[i][x];
        __syncthreads();
    }
    if (row < dims.m && column < dims.n) c[row * dims.n + column] = sum;
}

}  // namespace tiled
