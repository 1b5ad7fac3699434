// A 5 x 5 convolution without padding. Launch: 2-D, one thread per output.

constexpr int SIDE = 5;

extern "C" __global__ void conv2d(int width, int height, const float* __restrict__ src,
                                  const float* __restrict__ weights, float* __restrict__ dst) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x + SIDE > width || y + SIDE > height) {
        return;
    }
    float sum = 0.0f;
    for (int dy = 0; dy < SIDE; ++dy) {
        for (int dx = 0; dx < SIDE; ++dx) {
            sum += weights[dy * SIDE + dx] * src[(y + dy) * width + x + dx];
        }
    }
    dst[y * width + x] = sum;
}
