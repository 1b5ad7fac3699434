// One partial dot product per block, by a tree in shared memory. Launch: 1-D, blocks of 256.

constexpr int BLOCK = 256;

extern "C" __global__ void dot(const float* __restrict__ a, const float* __restrict__ b, int n,
                               float* __restrict__ sums) {
    __shared__ float partial[BLOCK];

    int own = threadIdx.x;
    int stride = gridDim.x * blockDim.x;
    float sum = 0.0f;
    for (int i = blockIdx.x * blockDim.x + own; i < n; i += stride) {
        sum += a[i] * b[i];
    }
    partial[own] = sum;
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (own < half) {
            partial[own] += partial[own + half];
        }
    }
    if (own == 0) {
        sums[blockIdx.x] = partial[0];
    }
}
