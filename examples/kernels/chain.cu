// One link of a chain. Its first half needs nothing of the link before, and so overlaps that.
extern "C" __global__ void advance(unsigned *values, unsigned rounds, size_t n) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    asm volatile("griddepcontrol.launch_dependents;");
    unsigned salt = i;
    for (unsigned round = 0; round < rounds; round++) salt = salt * 1664525 + (salt >> 7);

    asm volatile("griddepcontrol.wait;" : "+r"(salt)::"memory");
    if (i >= n) return;
    unsigned value = values[i] + salt;
    for (unsigned round = 0; round < rounds; round++) value = value * 1664525 + (value >> 7);
    values[i] = value;
}
