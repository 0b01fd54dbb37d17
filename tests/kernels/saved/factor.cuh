__device__ inline float times_factor(float x) { return x * 3.0f; }
