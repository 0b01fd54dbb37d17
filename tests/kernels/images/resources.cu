// Kernels for the readers of cubins and fatbins. They are built with -maxrregcount=168.
#define KERNEL extern "C" __global__ void

#if __CUDA_ARCH__ >= 900
#define FROM_SM_90(newer, older) newer
#else
#define FROM_SM_90(newer, older) older
#endif

// Nothing sets the first, so a kernel with no parameters does nothing under any launch.
__device__ volatile float sink[256];

template <int LIVE> __device__ void keep_registers() {
    if (sink[0] == 0) return;
    float kept[LIVE];
#pragma unroll
    for (int i = 0; i < LIVE; i++) kept[i] = sink[i];
#pragma unroll
    for (int i = 0; i < LIVE; i++) sink[i] = kept[LIVE - 1 - i];
}

template <int WORDS> __device__ void keep_shared() {
    __shared__ volatile float tile[WORDS];
    if (sink[0] == 0) return;
    tile[threadIdx.x] = sink[1];
    sink[2] = tile[threadIdx.y];
}

KERNEL axpy(float *y, const float *x, float a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

KERNEL heavy() { keep_registers<170>(); }

KERNEL uneven() { keep_registers<FROM_SM_90(100, 8)>(); }

KERNEL __launch_bounds__(192) bounded() { keep_shared<3>(); }

KERNEL tiled() { keep_shared<FROM_SM_90(10000, 2000)>(); }

KERNEL dynamic() {
    extern __shared__ volatile double rest[];
    if (sink[0] != 0) sink[1] = rest[threadIdx.x];
}

KERNEL both_kinds() {
    extern __shared__ volatile double rest[];
    keep_shared<5>();
    if (sink[0] != 0) sink[1] = rest[threadIdx.x];
}

KERNEL FROM_SM_90(__cluster_dims__(2, 1, 1), ) pairs() {}

#if __CUDA_ARCH__ >= 900
KERNEL newer() {}
#endif

struct Table {
    int values[FROM_SM_90(900, 500)];
};

KERNEL wide(char first, Table table, short last) { sink[1] = table.values[first + last]; }
