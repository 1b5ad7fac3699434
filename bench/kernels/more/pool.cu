// The greatest of each 2 x 2 square of an image. Launch: 2-D, one thread per output.

extern "C" __global__ void pool(int width, int height, const float* __restrict__ src,
                                float* __restrict__ dst) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) {
        auto at = [&](int dx, int dy) { return src[(2 * y + dy) * 2 * width + 2 * x + dx]; };
        dst[y * width + x] = fmaxf(fmaxf(fmaxf(at(0, 0), at(1, 0)), at(0, 1)), at(1, 1));
    }
}
