// Adds each column's bias and applies GELU. Launch: 1-D, one thread per element.

extern "C" __global__ void gelu(const float* __restrict__ input, const float* __restrict__ bias,
                                int cols, float* __restrict__ output, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float x = input[i] + bias[i % cols];
        output[i] = 0.5f * x * (1.0f + tanhf(0.7978846f * (x + 0.044715f * x * x * x)));
    }
}
