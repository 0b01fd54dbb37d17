namespace image {

__global__ void invert(unsigned char *pixels, unsigned width, unsigned height) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) pixels[(size_t)y * width + x] ^= 0xff;
}

}  // namespace image
