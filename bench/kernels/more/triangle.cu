// y = L x for a lower triangular matrix. Launch: 1-D, one thread per row.

extern "C" __global__ void triangle(const float* __restrict__ lower, const float* __restrict__ x,
                                    float* __restrict__ y, int n) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < n) {
        float sum = 0.0f;
        for (int col = 0; col <= row; ++col) {
            sum += lower[row * n + col] * x[col];
        }
        y[row] = sum;
    }
}
