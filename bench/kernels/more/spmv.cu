// y = A x for a matrix in compressed sparse rows. Launch: 1-D, one thread per row.

extern "C" __global__ void spmv(const int* __restrict__ starts, const int* __restrict__ cols,
                                const float* __restrict__ values, const float* __restrict__ x,
                                float* __restrict__ y, int rows) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows) {
        float sum = 0.0f;
        for (int j = starts[row]; j < starts[row + 1]; ++j) {
            sum += values[j] * x[cols[j]];
        }
        y[row] = sum;
    }
}
