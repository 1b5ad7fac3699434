// A polynomial's value at each point. Launch: 1-D, one thread per point.

extern "C" __global__ void horner(const float* __restrict__ coefficients, int count,
                                  const float* __restrict__ points, float* __restrict__ values,
                                  int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float x = points[i], value = 0.0f;
        for (int k = count - 1; k >= 0; --k) {
            value = value * x + coefficients[k];
        }
        values[i] = value;
    }
}
