// y = A x, row-major. Launch: 1-D, one thread per row.

extern "C" __global__ void matvec(const float* __restrict__ a, const float* __restrict__ x,
                                  int cols, float* __restrict__ y, int rows) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows) {
        float sum = 0.0f;
        for (int j = 0; j < cols; ++j) {
            sum += a[row * cols + j] * x[j];
        }
        y[row] = sum;
    }
}
