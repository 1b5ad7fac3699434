// Transposes a row-major matrix with no tiles. Launch: 1-D, one thread per element.

extern "C" __global__ void flip(int rows, int cols, const float* __restrict__ src,
                                float* __restrict__ dst) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < rows * cols) {
        dst[i] = src[(i % rows) * cols + i / rows];
    }
}
