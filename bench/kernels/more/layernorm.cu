// Normalises each row of a row-major matrix. Launch: one block of 32 threads per row.

static __device__ float warp_sum(float value) {
    for (int mask = 16; mask > 0; mask /= 2) {
        value += __shfl_xor_sync(0xffffffffu, value, mask);
    }
    return value;
}

extern "C" __global__ void layernorm(int cols, const float* __restrict__ input,
                                     const float* __restrict__ gain, const float* __restrict__ bias,
                                     float* __restrict__ output) {
    size_t start = (size_t)blockIdx.x * cols;

    float sum = 0.0f, squares = 0.0f;
    for (int j = threadIdx.x; j < cols; j += blockDim.x) {
        float value = input[start + j];
        sum += value;
        squares += value * value;
    }
    float mean = warp_sum(sum) / cols;
    float scale = 1.0f / sqrtf(warp_sum(squares) / cols - mean * mean + 1e-5f);
    for (int j = threadIdx.x; j < cols; j += blockDim.x) {
        output[start + j] = (input[start + j] - mean) * scale * gain[j] + bias[j];
    }
}
