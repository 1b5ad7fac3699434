// A filter of any length over a signal. Launch: 1-D, one thread per output.

extern "C" __global__ void fir(const float* __restrict__ signal, const float* __restrict__ taps,
                               int count, float* __restrict__ out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float sum = 0.0f;
        for (int k = 0; k < count; ++k) {
            sum += taps[k] * signal[i + k];
        }
        out[i] = sum;
    }
}
