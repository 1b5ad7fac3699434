// A weighted mean over a window of any radius, with zeros outside. Launch: 1-D, one thread per element.

extern "C" __global__ void smooth(int radius, const float* __restrict__ src,
                                  const float* __restrict__ weights, float* __restrict__ dst, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) {
        return;
    }
    float sum = 0.0f;
    for (int offset = -radius; offset <= radius; ++offset) {
        int j = i + offset;
        if (j >= 0 && j < n) {
            sum += src[j] * weights[offset + radius];
        }
    }
    dst[i] = sum;
}
