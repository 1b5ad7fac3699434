// The brightness of packed RGB pixels. Launch: 1-D, one thread per pixel.

extern "C" __global__ void grey(const unsigned char* __restrict__ rgb,
                                unsigned char* __restrict__ out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        out[i] = 0.299f * rgb[3 * i] + 0.587f * rgb[3 * i + 1] + 0.114f * rgb[3 * i + 2];
    }
}
