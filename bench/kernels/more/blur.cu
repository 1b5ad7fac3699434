// A 3 x 3 box blur that repeats the image's edge. Launch: 2-D, one thread per pixel.

extern "C" __global__ void blur(int width, int height, const float* __restrict__ src,
                                float* __restrict__ dst) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) {
        return;
    }
    float sum = 0.0f;
    for (int dy = -1; dy <= 1; ++dy) {
        for (int dx = -1; dx <= 1; ++dx) {
            int col = min(max(x + dx, 0), width - 1), row = min(max(y + dy, 0), height - 1);
            sum += src[row * width + col];
        }
    }
    dst[y * width + x] = sum * (1.0f / 9.0f);
}
