// With -G, nvcc keeps the arms that a template's parameter or a constant argument turns off.
template <bool STAGED> __global__ void fill(float *out, float *copy) {
  extern __shared__ float stage[];
  if (STAGED) {
    stage[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = copy[threadIdx.x] = stage[0];
  } else {
    out[threadIdx.x] = copy[threadIdx.x] + 1;
  }
}
template __global__ void fill<false>(float *, float *);
template __global__ void fill<true>(float *, float *);

__device__ float staged(float *stage, float value, bool is_on) {
  if (!is_on) return value;
  stage[threadIdx.x] = value;
  __syncthreads();
  return stage[0];
}

extern "C" __global__ void never_staged(float *out) {
  extern __shared__ float stage[];
  out[threadIdx.x] = staged(stage, 1, false);
}
